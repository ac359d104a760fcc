#include "dorsal/data/default_folds.hpp"

#include "support/files.hpp"

namespace dorsal::test {
namespace {

/// Returns the default groups for a table with a column `label`, whose rows `make_row` generates.
HeldOutGroups choose_groups_for_table(const std::string& header, Index row_count,
                                      const std::function<std::string(Index)>& make_row) {
    const TemporaryDirectory directory;
    std::string text = header + "\n";
    for (Index row = 0; row < row_count; ++row) text += make_row(row) + "\n";
    const Table table(directory.write_file("table.csv", text), "label");
    return choose_groups(table, "", table.labels("label"));
}

/// Whether rows that `get_unit` maps to one unit are in one group.
bool are_units_nested_in_groups(const Labels& groups, const std::function<Index(Index)>& get_unit) {
    std::vector<Index> unit_indices = make_indices(groups.size());
    std::ranges::transform(unit_indices, unit_indices.begin(), get_unit);
    const Labels units(unit_indices);
    return units.crossed_with(groups).categories() == units.categories();
}

TEST_CASE("Default folds hold out a column of runs or actors") {
    const std::string column = GENERATE("run", "chunks", "Actor", "subject");
    const HeldOutGroups held_out = choose_groups_for_table(
        "label," + column, 24, [](Index row) { return format_text("{},{}", row % 2, row / 8); });
    CHECK(held_out.groups.categories() == 3);
    CHECK(are_units_nested_in_groups(held_out.groups, [](Index row) { return row / 8; }));
}

TEST_CASE("Default folds ignore a column of actors that is the class itself") {
    const HeldOutGroups held_out =
        choose_groups_for_table("label,actor", 20, [](Index row) { return format_text("{},a{}", row % 2, row % 2); });
    CHECK(held_out.column.empty());
    CHECK(held_out.groups.categories() == 5);
}

TEST_CASE("Default folds do not split a block of consecutive volumes") {
    const HeldOutGroups held_out =
        choose_groups_for_table("label", 120, [](Index row) { return std::to_string(row / 5 % 4); });
    CHECK(held_out.groups.categories() == 5);
    CHECK(are_units_nested_in_groups(held_out.groups, [](Index row) { return row / 5; }));
}

TEST_CASE("Default folds do not split the values of a column that is nested in the classes") {
    const HeldOutGroups held_out =
        choose_groups_for_table("label,scene", 48, [](Index row) { return format_text("{},{}", row % 2, row % 12); });
    CHECK(held_out.groups.categories() == 5);
    CHECK(are_units_nested_in_groups(held_out.groups, [](Index row) { return row % 12; }));
}

TEST_CASE("Default folds partition a table that is sorted by class into consecutive fifths") {
    const HeldOutGroups held_out =
        choose_groups_for_table("label", 40, [](Index row) { return std::to_string(row / 20); });
    CHECK(held_out.groups.categories() == 5);
    CHECK(are_units_nested_in_groups(held_out.groups, [](Index row) { return row / 4; }));
}

}  // namespace
}  // namespace dorsal::test
