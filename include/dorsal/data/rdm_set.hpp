#pragma once

#include <cstring>

#include "dorsal/data/alignment.hpp"
#include "dorsal/io/distinct_inputs.hpp"
#include "dorsal/io/rdm_files.hpp"

namespace dorsal {

/// RDMs from several files, each with a name and its source.
struct RdmSet : NamedRdms {
    std::vector<std::string> sources{};

    void append_rdm(const Rdm& rdm, const std::string& name, const std::string& source) {
        rdms.push_back(rdm);
        names.push_back(name);
        sources.push_back(source);
    }
};

/// An unnamed RDM is named after its file, with its position from 1 if the file holds a stack. `names`, if not empty,
/// replaces all names.
inline RdmSet read_model_set(const std::vector<std::string>& sources, const std::vector<std::string>& names = {}) {
    RdmSet models;
    for (const ArraySource source : sources) {
        const auto has_same_stem = [&](const ArraySource& other) { return other.path.stem() == source.path.stem(); };
        const bool is_stem_unique = std::ranges::count_if(sources, has_same_stem) == 1;
        const std::string stem = is_stem_unique ? source.path.stem().string() : source.name;
        const NamedRdms stack = read_named_rdms(source);
        for (std::size_t index = 0; index < stack.rdms.size(); ++index) {
            const std::string default_name = stack.rdms.size() > 1 ? format_text("{} {}", stem, index + 1) : stem;
            models.append_rdm(stack.rdms[index], stack.names[index].empty() ? default_name : stack.names[index],
                              source.name);
        }
    }
    if (!names.empty() && names.size() != models.rdms.size())
        fail("--names requires one name for each of the {} models, got {}", models.rdms.size(), names.size());
    if (!names.empty()) models.names = names;
    return models;
}

/// Reads one RDM for each subject.
inline RdmSet read_subject_set(const std::vector<std::string>& sources) {
    RdmSet subjects;
    for (const std::string& source : sources) {
        const NamedRdms stack = read_subject_rdms(source);
        for (std::size_t index = 0; index < stack.rdms.size(); ++index) {
            if (stack.rdms[index].is_constant())
                fail<UndefinedStatisticError>("{}: data RDM {} is constant, so no model can be compared with it",
                                              source, subjects.rdms.size() + 1);
            subjects.append_rdm(stack.rdms[index], stack.names[index], source);
        }
    }
    require_distinct_subjects(subjects.rdms, subjects.sources);
    return subjects;
}

/// Returns `region` with its subjects in the order of those of `reference`.
inline RdmSet align_subjects(const RdmSet& region, const RdmSet& reference) {
    const std::vector<Index> order =
        with_error_context(format_text("{} against {}", reference.sources[0], region.sources[0]),
                           [&] { return match_subjects(region.names, reference.names); });
    RdmSet aligned;
    for (const Index index : order) aligned.append_rdm(region.rdms[index], region.names[index], region.sources[index]);
    return aligned;
}

struct ConditionAlignment {
    std::vector<std::string> labels{};              ///< The common order. Empty if no RDM has labels.
    std::vector<std::string> unlabelled_sources{};  ///< The sources that were matched by position.
};

namespace detail {

struct SourcedRdm {
    Rdm* rdm;
    std::string source;
};

/// Returns the first labelled RDM, unless its labels only count the rows of a later one. Without labels, the first.
inline SourcedRdm find_reference_rdm(const std::vector<SourcedRdm>& entries) {
    SourcedRdm reference = entries.at(0);
    for (const SourcedRdm& entry : entries) {
        if (!entry.rdm->labels().empty() &&
            is_matched_by_position(reference.source, reference.rdm->labels(), entry.rdm->labels()))
            reference = entry;
    }
    return reference;
}

}  // namespace detail

/// Brings every RDM of `sets` to the order and spelling of the first labelled one. With `allows_missing_conditions`,
/// they are instead expanded to the union of their conditions.
inline ConditionAlignment align_conditions(const std::vector<RdmSet*>& sets, bool allows_missing_conditions = false) {
    std::vector<detail::SourcedRdm> entries;
    for (RdmSet* set : sets) {
        for (std::size_t index = 0; index < set->rdms.size(); ++index)
            entries.push_back({&set->rdms[index], set->sources[index]});
    }
    const detail::SourcedRdm reference = detail::find_reference_rdm(entries);
    const Index condition_count = reference.rdm->size();
    ConditionAlignment alignment{reference.rdm->labels()};
    std::string reordered_source;
    for (const auto& [rdm, source] : entries) {
        if (!allows_missing_conditions && rdm->size() != condition_count)
            fail("{}: the RDMs have {} conditions, but those of {} have {}", source, rdm->size(), reference.source,
                 condition_count);
        if (is_matched_by_position(source, rdm->labels(), alignment.labels)) {
            if (allows_missing_conditions) fail("{}: --intersect-conditions requires labels on every RDM", source);
            if (!std::ranges::contains(alignment.unlabelled_sources, source))
                alignment.unlabelled_sources.push_back(source);
            *rdm = replace_labels(*rdm, alignment.labels);
            continue;
        }
        if (are_row_numbers(rdm->labels()) && are_row_numbers(reference.rdm->labels()) &&
            rdm->labels()[0] != reference.rdm->labels()[0])
            fail("{}: the conditions are counted from {}, but those of {} from {}; give both the same labels", source,
                 rdm->labels()[0], reference.source, reference.rdm->labels()[0]);
        const std::vector<Index> indices = align_labels(rdm->labels(), alignment.labels);
        if (indices != make_indices(condition_count)) reordered_source = source;
        for (Index index = 0; index < rdm->size(); ++index) {
            if (indices[index] != no_match) continue;
            if (!allows_missing_conditions)
                fail("{}: condition \"{}\" is missing from {}", source, rdm->labels()[index], reference.source);
            alignment.labels.push_back(rdm->labels()[index]);
        }
    }
    if (!alignment.unlabelled_sources.empty() && !reordered_source.empty())
        fail("{}: the RDMs have no labels, and {} and {} order their conditions differently",
             alignment.unlabelled_sources[0], reference.source, reordered_source);
    for (const detail::SourcedRdm& entry : entries) *entry.rdm = gather_conditions(*entry.rdm, alignment.labels);
    return alignment;
}

/// Returns the order that unlabelled `models` follow: that of the categories of `conditions`. If conditions repeat,
/// they are sorted by name, which is ambiguous for names such as img2 and img10: `order` must then be "alphabetical" or
/// "natural".
inline std::vector<std::string> get_unlabelled_order(const RdmSet& models, const Labels& conditions,
                                                     const std::string& order) {
    std::vector<std::string> names = conditions.names();
    if (conditions.categories() == conditions.size() || order == "alphabetical") return names;
    std::ranges::sort(names, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
    const auto [natural, alphabetical] = std::ranges::mismatch(names, conditions.names());
    if (natural != names.end() && order != "natural")
        fail(
            "{}: the RDMs have no labels, and either \"{}\" or \"{}\" may come first in their order; give them labels, "
            "or specify --model-order natural or alphabetical",
            models.sources[0], *natural, *alphabetical);
    return names;
}

/// Aligns `models` with each other, and requires that they have the `conditions` of the recording `source`. Returns the
/// order that unlabelled models were taken to follow, or nothing if they have labels.
inline std::vector<std::string> align_models_to_conditions(RdmSet& models, const Labels& conditions,
                                                           const std::string& source, const std::string& order = "") {
    const ConditionAlignment alignment = align_conditions({&models});
    if (conditions.size() == 0) return {};
    if (models.rdms[0].size() != conditions.categories())
        fail("{} against {}: the models have {} conditions, but the data have {}", source, models.sources[0],
             models.rdms[0].size(), conditions.categories());
    const bool is_unlabelled = std::ranges::all_of(models.sources, [&](const std::string& model_source) {
        return std::ranges::contains(alignment.unlabelled_sources, model_source) ||
               is_matched_by_position(model_source, alignment.labels, conditions.names());
    });
    const std::vector<std::string> labels =
        is_unlabelled ? get_unlabelled_order(models, conditions, order) : alignment.labels;
    const std::vector<Index> indices = align_labels(conditions.names(), labels);
    if (const auto missing = std::ranges::find(indices, no_match); missing != indices.end())
        fail("{}: condition \"{}\" is missing from {}", source, conditions.names()[missing - indices.begin()],
             models.sources[0]);
    for (Rdm& model : models.rdms) model = gather_conditions(model, indices, conditions.names());
    return is_unlabelled ? labels : std::vector<std::string>();
}

}  // namespace dorsal
