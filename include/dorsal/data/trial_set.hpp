#pragma once

#include <nlohmann/json.hpp>

#include "dorsal/data/dataset.hpp"
#include "dorsal/io/table.hpp"
#include "dorsal/rsa/distance_registry.hpp"

namespace dorsal {

/// A table with a row for each trial, in the order of the data, and the names of its columns.
struct TrialSource {
    std::string table{};
    std::string condition = "condition";
    std::string run = "run";
};

/// The trials of a recording that have a condition.
struct TrialSet {
    std::vector<Index> rows{};  ///< Their indices in the recording.
    rsa::TrialLabels labels{};  ///< Empty if neither a table nor the file gives any.
    Index unlabelled_count = 0;
    std::string table{};  ///< The table that was read, if any.
};

/// Requires one row for each trial of the recording `name`.
inline Table read_trial_table(const Path& path, const std::string& key_column, const std::string& name,
                              const DatasetHeader& header) {
    Table table(path, key_column);
    if (table.size() == header.trial_count) return table;
    fail("{}: the table has {} rows, but {} has {} trials{}", path.string(), table.size(), name, header.trial_count,
         header.extents.empty() ? "" : format_text(", on the first axis of {}", join(header.extents, " x ")));
}

/// Returns the rows of `table` that have a value in `column`. Throws if none has.
inline std::vector<Index> find_labelled_trials(const Table& table, const std::string& column) {
    std::vector<Index> rows = table.find_labelled_rows(column);
    if (rows.empty()) fail("{}: every cell of column \"{}\" is empty or n/a", table.get_path().string(), column);
    return rows;
}

namespace detail {

/// Returns the table that `dorsal glm` wrote beside `image`, or an empty string.
inline std::string find_glm_table(const Path& image) {
    const char* table_name = image.filename() == "conditions.nii.gz" ? "conditions.csv"
                             : image.filename() == "betas.nii.gz"    ? "trials.csv"
                                                                     : nullptr;
    if (table_name == nullptr) return "";
    const auto result = nlohmann::json::parse(std::ifstream(image.parent_path() / "result.json"), nullptr, false);
    return result.contains("others_by_condition") ? (image.parent_path() / table_name).string() : "";
}

/// If any condition repeats, sorts the categories by name, so that their order is independent of a subject's trial
/// order.
inline Labels sort_repeated_conditions(const Labels& conditions) {
    return conditions.categories() < conditions.size() ? conditions.sorted() : conditions;
}

inline TrialSet get_file_trials(const std::string& name, const DatasetHeader& header) {
    if (!header.label_error.empty()) fail("{}: {}", name, header.label_error);
    std::vector<Index> rows = make_indices(header.trial_count);
    if (header.labels.empty()) return {rows};
    if (std::ssize(header.labels) != header.trial_count)
        fail("{}: the file has {} trials but {} labels", name, header.trial_count, header.labels.size());
    std::erase_if(rows, [&](Index row) { return header.labels[row].empty() || header.labels[row] == "n/a"; });
    if (rows.empty()) fail("{}: every label is empty or n/a", name);
    const Labels conditions = Labels(header.labels).select(rows).drop_unused_categories();
    return {rows, {sort_repeated_conditions(conditions)}, header.trial_count - conditions.size()};
}

/// For the automatic distance, the default column `run` is optional.
inline bool uses_runs(const Table& table, const std::string& run_column, const rsa::DistanceSpec& distance) {
    if (distance.kind != rsa::DistanceKind::automatic) return distance.is_cross_validated();
    return run_column != "run" || table.has_column(run_column);
}

}  // namespace detail

/// Labels the trials of the recording `name` by `source.table`; or else by the table that `dorsal glm` wrote beside it;
/// or else by the file's own labels. Runs are read only if `distance` uses them. A trial whose condition or run is
/// empty or n/a is left out.
inline TrialSet read_trial_set(TrialSource source, const std::string& name, const DatasetHeader& header,
                               const rsa::DistanceSpec& distance = {}) {
    if (source.table.empty()) source = {detail::find_glm_table(name)};
    if (source.table.empty()) return detail::get_file_trials(name, header);
    const Table all_trials = read_trial_table(source.table, source.condition, name, header);
    const bool uses_runs = detail::uses_runs(all_trials, source.run, distance);
    std::vector<Index> rows = find_labelled_trials(all_trials, source.condition);
    if (uses_runs) {
        const std::vector<Index> rows_with_run = find_labelled_trials(all_trials, source.run);
        std::erase_if(rows, [&](Index row) { return !std::ranges::binary_search(rows_with_run, row); });
    }
    const Table table = all_trials.select_rows(rows);
    return {rows,
            {detail::sort_repeated_conditions(table.labels(source.condition)),
             uses_runs ? table.labels(source.run) : Labels()},
            all_trials.size() - table.size(),
            source.table};
}

/// A recording, reduced to its labelled trials.
struct LabelledDataset {
    Dataset dataset;
    TrialSet trials;
};

inline LabelledDataset read_labelled_dataset(const DatasetSource& source, const TrialSource& trial_source,
                                             const rsa::DistanceSpec& distance = {}) {
    Dataset dataset = read_dataset(source);
    TrialSet trials = read_trial_set(trial_source, dataset.name, dataset.header, distance);
    dataset.retain_trials(trials.rows);
    return {std::move(dataset), std::move(trials)};
}

}  // namespace dorsal
