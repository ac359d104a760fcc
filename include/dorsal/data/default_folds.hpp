#pragma once

#include "dorsal/decode/folds.hpp"
#include "dorsal/io/table.hpp"

// The default cross-validation folds of the commands, used when no hold-out column is specified.

namespace dorsal {

struct HeldOutGroups {
    std::string column;  ///< Empty if the groups are random folds.
    Labels groups;
};

namespace detail {

/// Columns whose values mark independent parts of a data set, in order of preference.
inline constexpr std::array group_column_names{"run",    "chunks",    "chunk",   "actor", "subject",  "participant",
                                               "person", "performer", "session", "block", "recording"};

/// Returns labels with a category for each block of consecutive items of one class.
inline Labels find_blocks(const Labels& classes) {
    std::vector<Index> blocks(classes.size());
    for (Index item = 1; item < classes.size(); ++item)
        blocks[item] = blocks[item - 1] + (classes[item] != classes[item - 1] ? 1 : 0);
    return Labels(blocks);
}

/// Partitions each class's items, in order, into up to `part_count` contiguous parts.
inline Labels split_classes(const Labels& classes, Index part_count) {
    std::vector<Index> parts(classes.size());
    for (const std::vector<Index>& item_indices : classes.members()) {
        for (Index rank = 0; rank < std::ssize(item_indices); ++rank)
            parts[item_indices[rank]] = rank * part_count / std::ssize(item_indices);
    }
    return classes.crossed_with(Labels(parts));
}

/// Returns the class of each category of `units`. Each unit must be nested in one class.
inline Labels get_unit_classes(const Labels& units, const Labels& classes) {
    std::vector<Index> first_items;
    for (const std::vector<Index>& item_indices : units.members()) first_items.push_back(item_indices[0]);
    return classes.select(first_items).drop_unused_categories();
}

/// Returns the minimum number of units in a class; 0 if a unit has items of several classes.
inline Index count_units_per_class(const Labels& units, const Labels& classes) {
    if (units.crossed_with(classes).categories() != units.categories()) return 0;
    Index min_count = units.categories();
    for (const std::vector<Index>& item_indices : get_unit_classes(units, classes).members())
        min_count = std::min(min_count, std::ssize(item_indices));
    return min_count;
}

inline Labels read_cells(const Table& table, const std::string& column, const std::vector<Index>& rows) {
    std::vector<std::string> cells;
    cells.reserve(rows.size());
    for (const Index row : rows) cells.push_back(table.get_cell(row, column));
    return Labels(cells);
}

}  // namespace detail

/// Returns the groups to hold out among `rows` of `table`, whose classes are `classes`.
///
/// They are the values of a column such as `run` or `actor`, if there is one that does not define the classes.
/// Otherwise they are up to five random folds, stratified by class, that keep related rows together: the blocks of
/// consecutive rows of one class, or the values of a column nested in the classes, whichever are fewest. If neither
/// gives each class two units, the units are consecutive fifths of each class.
inline HeldOutGroups choose_default_groups(const Table& table, const std::vector<Index>& rows, const Labels& classes,
                                           Seed seed = {}) {
    constexpr Index max_fold_count = 5;
    for (const char* column : detail::group_column_names) {
        if (!table.has_column(column)) continue;
        const Labels groups = table.labels(column).select(rows).drop_unused_categories();
        const bool is_determined_by_class =
            groups.crossed_with(classes).categories() == classes.count_present_categories();
        if (!is_determined_by_class && groups.categories() < groups.size()) return {column, groups};
    }
    std::vector<Labels> candidates{detail::find_blocks(classes)};
    for (const std::string& column : table.get_column_names()) {
        // A column of unique values groups no rows.
        Labels values = detail::read_cells(table, column, rows);
        if (values.categories() < values.size()) candidates.push_back(std::move(values));
    }
    std::erase_if(candidates, [&](const Labels& units) { return detail::count_units_per_class(units, classes) < 2; });
    const Labels units = candidates.empty() ? detail::split_classes(classes, max_fold_count)
                                            : *std::ranges::min_element(candidates, {}, &Labels::categories);
    const Index fold_count = std::clamp<Index>(detail::count_units_per_class(units, classes), 2, max_fold_count);
    const Labels unit_folds = make_stratified_groups(detail::get_unit_classes(units, classes), fold_count, seed);
    std::vector<Index> unit_of_row(rows.size());
    for (Index item = 0; item < units.size(); ++item) unit_of_row[item] = units[item];
    return {"", unit_folds.select(unit_of_row)};
}

/// Returns groups for all rows of `table`: the values of `column` or, if that is empty, the default groups.
inline HeldOutGroups choose_groups(const Table& table, const std::string& column, const Labels& classes,
                                   Seed seed = {}) {
    if (column.empty()) return choose_default_groups(table, make_indices(table.size()), classes, seed);
    return {column, table.labels(column)};
}

}  // namespace dorsal
