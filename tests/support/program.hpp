#pragma once

#include "support/files.hpp"

namespace dorsal::test {

inline CommandResult run_program(const TemporaryDirectory& directory, const std::string& name,
                                 const std::string& arguments) {
    return directory.run_command(quote_path(Path(PROGRAMS) / name) + " " + arguments);
}

inline CommandResult run_cli(const TemporaryDirectory& directory, const std::string& arguments) {
    return run_program(directory, "dorsal", arguments);
}

inline void require_cli_success(const TemporaryDirectory& directory, const std::string& arguments) {
    const CommandResult result = run_cli(directory, arguments);
    INFO(result.standard_error);
    REQUIRE(result.exit_code == 0);
}

/// Each of `cases` is a pair of arguments and an expected substring. The command must exit with code 1, print one error
/// line that contains the substring, and create no entry in `directory`.
inline void check_cli_errors(const TemporaryDirectory& directory,
                             const std::vector<std::pair<std::string, std::string>>& cases) {
    const long initial_entry_count = directory.count_entries();
    for (const auto& [arguments, expected_substring] : cases) {
        INFO(arguments);
        const CommandResult result = run_cli(directory, arguments + " --quiet");
        CHECK(result.exit_code == 1);
        CHECK_THAT(result.standard_error, contains_substring(expected_substring));
        CHECK(std::count(result.standard_error.begin(), result.standard_error.end(), '\n') == 1);
        CHECK(directory.count_entries() == initial_entry_count);
    }
}

}  // namespace dorsal::test
