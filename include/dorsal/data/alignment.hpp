#pragma once

#include <charconv>
#include <optional>
#include <set>

#include "dorsal/core/labels.hpp"
#include "dorsal/io/arrays.hpp"
#include "dorsal/rsa/rdm.hpp"
#include "dorsal/stats/resampling.hpp"

// The one rule by which the labels of two inputs are matched.

namespace dorsal {

/// The index of a label that has no match.
inline constexpr Index no_match = -1;

namespace detail {

inline std::optional<double> parse_numeric_label(const std::string& label) {
    double value = 0;
    const auto [end, error] = std::from_chars(label.data(), label.data() + label.size(), value);
    const bool is_number = error == std::errc() && end == label.data() + label.size() && std::isfinite(value);
    return is_number ? std::optional(value) : std::nullopt;
}

/// Returns the spellings in `labels` of each number.
inline std::map<double, std::set<std::string>> group_numeric_labels(const std::vector<std::string>& labels) {
    std::map<double, std::set<std::string>> spellings;
    for (const std::string& label : labels) {
        if (const std::optional<double> value = parse_numeric_label(label)) spellings[*value].insert(label);
    }
    return spellings;
}

}  // namespace detail

/// Returns the index in `reference_labels` of each of `labels`, or `no_match`. Numbers match by value, so that `1`,
/// `01` and `1.0` are one label, unless either list spells that number in more than one way.
inline std::vector<Index> align_labels(const std::vector<std::string>& labels,
                                       const std::vector<std::string>& reference_labels) {
    std::map<std::string, Index> index_by_label;
    for (Index index = 0; index < std::ssize(reference_labels); ++index)
        index_by_label.try_emplace(reference_labels[index], index);
    const auto reference_spellings = detail::group_numeric_labels(reference_labels);
    for (const auto& [value, spellings] : detail::group_numeric_labels(labels)) {
        const auto match = reference_spellings.find(value);
        if (match == reference_spellings.end() || match->second.size() > 1 || spellings.size() > 1) continue;
        index_by_label.try_emplace(*spellings.begin(), index_by_label.at(*match->second.begin()));
    }
    std::vector<Index> indices;
    indices.reserve(labels.size());
    for (const std::string& label : labels) {
        const auto match = index_by_label.find(label);
        indices.push_back(match == index_by_label.end() ? no_match : match->second);
    }
    return indices;
}

/// Whether `labels` run in order from 0 or from 1.
inline bool are_row_numbers(const std::vector<std::string>& labels) {
    const Index first_number = !labels.empty() && labels[0] == "0" ? 0 : 1;
    for (Index index = 0; index < std::ssize(labels); ++index) {
        if (labels[index] != std::to_string(first_number + index)) return false;
    }
    return true;
}

/// Whether `source` has to be matched with `reference_labels` by position: it has no `labels`, or it has row numbers of
/// which none is in `reference_labels`. Only pandas, R and rsatoolbox write those unasked, so elsewhere they are
/// labels.
inline bool is_matched_by_position(const ArraySource& source, const std::vector<std::string>& labels,
                                   const std::vector<std::string>& reference_labels) {
    if (labels.empty()) return true;
    const ArrayFormat format = get_array_format(source.path);
    if (format != ArrayFormat::text && (format != ArrayFormat::hdf5 || labels[0] != "0")) return false;
    return are_row_numbers(labels) &&
           std::ranges::count(align_labels(labels, reference_labels), no_match) == std::ssize(labels);
}

/// Returns the same values under other `labels`, or under none.
inline Rdm replace_labels(const Rdm& rdm, std::vector<std::string> labels = {}) {
    return Rdm({rdm.values().begin(), rdm.values().end()}, std::move(labels));
}

/// Returns the RDM over `labels`, whose condition i is condition `indices[i]` of `rdm`. The pairs of a condition with
/// `no_match` are missing.
inline Rdm gather_conditions(const Rdm& rdm, const std::vector<Index>& indices, std::vector<std::string> labels) {
    std::vector<double> values;
    Rdm::for_each_pair(std::ssize(indices), [&](Index, Index a, Index b) {
        values.push_back(indices[a] == no_match || indices[b] == no_match ? not_a_number : rdm(indices[a], indices[b]));
    });
    return Rdm(std::move(values), std::move(labels));
}

/// Returns the labelled `rdm` over `labels`. Its other conditions are dropped, and those that it lacks are missing.
inline Rdm gather_conditions(const Rdm& rdm, const std::vector<std::string>& labels) {
    return rdm.labels() == labels ? rdm : gather_conditions(rdm, align_labels(labels, rdm.labels()), labels);
}

}  // namespace dorsal
