#pragma once

#include "support/program.hpp"

namespace dorsal::test {

/// Checks that `dorsal ARGUMENTS` exits with code 1, prints one error line that contains each of `expected_values`,
/// and creates no entry in `directory`.
inline void check_cli_error(const TemporaryDirectory& directory, const std::string& arguments,
                            const std::vector<std::string>& expected_values) {
    INFO(arguments);
    const long initial_entry_count = directory.count_entries();
    const CommandResult result = run_cli(directory, arguments + " --quiet");
    CHECK(result.exit_code == 1);
    for (const std::string& value : expected_values) CHECK_THAT(result.standard_error, contains_substring(value));
    CHECK(std::ranges::count(result.standard_error, '\n') == 1);
    CHECK(directory.count_entries() == initial_entry_count);
}

}  // namespace dorsal::test
