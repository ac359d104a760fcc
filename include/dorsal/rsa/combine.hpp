#pragma once

#include "dorsal/rsa/compare.hpp"

namespace dorsal::rsa {

/// Expands labelled RDMs to the union of their conditions. Pairs that an RDM does not have are NaN.
inline std::vector<Rdm> on_all_conditions(RdmSpan rdms) {
    std::vector<std::string> labels;
    std::map<std::string, Index> label_indices;
    for (const Rdm& rdm : rdms) {
        if (rdm.labels().empty()) fail("combining RDMs with different conditions requires labels on every RDM");
        for (const std::string& label : rdm.labels()) {
            if (label_indices.contains(label)) continue;
            label_indices.emplace(label, std::ssize(labels));
            labels.push_back(label);
        }
    }
    std::vector<Rdm> expanded;
    for (const Rdm& rdm : rdms) {
        std::vector<Index> source_indices(labels.size(), -1);
        for (Index condition = 0; condition < rdm.size(); ++condition)
            source_indices[label_indices.at(rdm.labels()[condition])] = condition;
        std::vector<double> values;
        Rdm::for_each_pair(std::ssize(labels), [&](Index, Index a, Index b) {
            values.push_back(source_indices[a] < 0 || source_indices[b] < 0
                                 ? not_a_number
                                 : rdm(source_indices[a], source_indices[b]));
        });
        expanded.emplace_back(std::move(values), labels);
    }
    return expanded;
}

/// Returns each pair's mean over the RDMs in which it is not missing.
inline Rdm mean_rdm(RdmSpan rdms) {
    const std::vector<Rdm> aligned = detail::AlignedRdms({}, rdms).subjects;
    std::vector<double> means(aligned[0].values().size());
    ResamplingDistribution pair_values{std::vector<double>(aligned.size())};
    for (std::size_t pair = 0; pair < means.size(); ++pair) {
        for (std::size_t rdm_index = 0; rdm_index < aligned.size(); ++rdm_index)
            pair_values.values[rdm_index] = aligned[rdm_index].values()[pair];
        means[pair] = pair_values.mean();
    }
    const auto first_labelled = std::ranges::find_if(aligned, [](const Rdm& rdm) { return !rdm.labels().empty(); });
    return Rdm(std::move(means),
               first_labelled == aligned.end() ? std::vector<std::string>{} : first_labelled->labels());
}

}  // namespace dorsal::rsa
