#pragma once

#include "dorsal/brain/glm.hpp"
#include "dorsal/io/numeric_table.hpp"
#include "dorsal/io/table.hpp"

// The events and confounds of an fMRI run.

namespace dorsal {

struct Events {
    std::vector<Event> timing;        ///< The events that have a condition.
    Labels conditions;                ///< One per element of `timing`.
    std::vector<Event> unlabelled{};  ///< The events whose condition is empty or `n/a`.
};

struct Confounds {
    Matrix<double> values{};           ///< Volumes x confounds.
    std::vector<std::string> names{};  ///< The columns' names, or their 1-based numbers if the table has no header.
};

namespace detail {

/// Returns column `name` of `table`, with NaN for each missing value.
inline std::vector<double> read_optional_numbers(const Table& table, const std::string& name) {
    std::vector<Index> rows = make_indices(table.size());
    std::erase_if(rows,
                  [&](Index row) { return std::isnan(parse_numeric_cell(table.get_cell(row, name)).value_or(0)); });
    std::vector<double> values(table.size(), std::nan(""));
    for (const auto& [row, value] : std::views::zip(rows, table.select_rows(rows).numbers(name))) values[row] = value;
    return values;
}

/// Returns an event for each row. A missing duration or modulation is NaN.
inline std::vector<Event> read_event_rows(const Table& table) {
    const std::vector<double> onsets = table.numbers("onset");
    const std::vector<double> durations = read_optional_numbers(table, "duration");
    const std::vector<double> amplitudes = table.has_column("modulation") ? read_optional_numbers(table, "modulation")
                                                                          : std::vector<double>(onsets.size(), 1);
    std::vector<Event> events(onsets.size());
    for (std::size_t row = 0; row < events.size(); ++row) events[row] = {onsets[row], durations[row], amplitudes[row]};
    return events;
}

/// Throws if a missing duration or a modulation would put a trial's beta on another scale than its condition's.
inline void validate_trials(const Events& events) {
    for (const std::vector<Index>& trials : events.conditions.members()) {
        const bool has_duration =
            std::ranges::any_of(trials, [&](Index trial) { return events.timing[trial].duration > 0; });
        for (const Index trial : trials) {
            const Event& event = events.timing[trial];
            if (has_duration && std::isnan(event.duration))
                fail(
                    "the event at {:g} s has no duration, but other events of \"{}\" have one; specify its duration, "
                    "or set its condition to n/a",
                    event.onset, events.conditions.name_of(trial));
            if (!(event.amplitude > 0))
                fail(
                    "the event at {:g} s has a modulation of {:g}, but a beta is per unit of modulation, which must "
                    "be > 0; set its condition to n/a, or remove the column",
                    event.onset, event.amplitude);
        }
    }
}

inline void fill_missing_values(Event& event) {
    if (std::isnan(event.duration)) event.duration = 0;
    if (std::isnan(event.amplitude)) event.amplitude = 1;
}

/// Returns the head-motion columns of fMRIPrep, or of its versions before 1.2; none if `names` has neither.
inline std::vector<std::string> list_motion_columns(const std::vector<std::string>& names) {
    const auto has_column = [&](const std::string& name) { return !find_column_indices(names, name).empty(); };
    if (has_column("trans_x")) return {"trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"};
    if (has_column("X") && has_column("RotX")) return {"X", "Y", "Z", "RotX", "RotY", "RotZ"};
    return {};
}

inline Confounds select_confounds(const NumericTable& table, const std::vector<std::string>& requested_names) {
    const auto values = table.numbers.rows();
    Confounds confounds;
    std::vector<Index> columns = make_indices(requested_names.empty() ? values.cols() : 0);
    columns.reserve(requested_names.size());
    for (const std::string& name : requested_names) {
        const std::vector<Index> matches = find_column_indices(table.column_names, name);
        if (matches.empty()) fail("there is no column named \"{}\"", name);
        if (matches.size() > 1) fail("{} columns are named \"{}\"", matches.size(), name);
        columns.push_back(matches[0]);
    }
    confounds.values = select_rows<double>(values.transpose(), columns).transpose();
    confounds.names.reserve(columns.size());
    for (const Index column : columns)
        confounds.names.push_back(table.column_names.empty() ? std::to_string(column + 1) : table.column_names[column]);
    return confounds;
}

}  // namespace detail

/// Reads a BIDS events.tsv, or any table with `onset` and `duration` in seconds. A missing duration is an impulse. The
/// column `modulation`, if there is one, has the amplitudes.
inline Events read_events(const Path& path, const std::string& condition_column = "trial_type") {
    const Table table(path, "onset");
    const std::vector<Index> labelled_rows = table.find_labelled_rows(condition_column);
    if (labelled_rows.empty()) fail("{}: column \"{}\" is empty or n/a in every row", path.string(), condition_column);
    const std::vector<Event> rows = detail::read_event_rows(table);
    Events events{{}, table.select_rows(labelled_rows).labels(condition_column)};
    for (const auto& [row, event] : std::views::enumerate(rows))
        (std::ranges::binary_search(labelled_rows, row) ? events.timing : events.unlabelled).push_back(event);
    with_error_context(path.string(), [&] { detail::validate_trials(events); });
    std::ranges::for_each(events.timing, detail::fill_missing_values);
    std::ranges::for_each(events.unlabelled, detail::fill_missing_values);
    return events;
}

/// If `columns` is empty, selects fMRIPrep's six head-motion columns if present, and otherwise all columns. A
/// derivative is undefined for the first volume, so missing values in row 0 become 0.
inline Confounds read_confounds(const Path& path, const std::vector<std::string>& columns = {}) {
    const NumericTable table = read_numeric_table(path);
    return with_error_context(path.string(), [&] {
        Confounds confounds = detail::select_confounds(
            table, columns.empty() ? detail::list_motion_columns(table.column_names) : columns);
        for (double& value : confounds.values.row(0)) value = std::isnan(value) ? 0 : value;
        for (const auto& [column, name] : std::views::enumerate(confounds.names)) {
            for (Index volume = 0; volume < confounds.values.rows(); ++volume) {
                if (!std::isfinite(confounds.values(volume, column)))
                    fail("column \"{}\" has no finite value for volume {}; correct it, or specify --confound-columns",
                         name, volume + 1);
            }
        }
        return confounds;
    });
}

}  // namespace dorsal
