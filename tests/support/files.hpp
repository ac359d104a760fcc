#pragma once

#include <sys/wait.h>

#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>

#include "dorsal/store/files.hpp"
#include "support/catch.hpp"

namespace dorsal::test {

/// Returns `path` in double quotes, with quotes and backslashes escaped, for a shell command.
inline std::string quote_path(const Path& path) {
    std::ostringstream stream;
    stream << std::quoted(path.string());
    return stream.str();
}

inline std::string read_file(const Path& path) {
    std::ostringstream stream;
    stream << std::ifstream(path, std::ios::binary).rdbuf();
    return stream.str();
}

inline nlohmann::json read_json(const Path& path) {
    return nlohmann::json::parse(read_file(path));
}

/// The environment variable DORSAL_FIXTURES overrides the build's path, for a test program copied to another machine.
inline Path get_fixtures_directory() {
    const char* override_path = std::getenv("DORSAL_FIXTURES");
    return override_path != nullptr ? override_path : FIXTURES;
}

/// Returns DORSAL_DATA_DIR. If it is unset or empty, prints the line that CTest reports as a skip and returns nullopt.
inline std::optional<Path> find_data_directory() {
    const char* directory = std::getenv("DORSAL_DATA_DIR");
    if (directory != nullptr && *directory != '\0') return std::filesystem::absolute(directory);
    std::cout << "SKIPPED: DORSAL_DATA_DIR is not set\n";
    return std::nullopt;
}

struct CommandResult {
    int exit_code;
    std::string standard_output;
    std::string standard_error;
};

/// A unique temporary directory, which the destructor removes recursively.
class TemporaryDirectory {
public:
    TemporaryDirectory() {
        std::string pattern = (std::filesystem::temp_directory_path() / "dorsal-test-XXXXXX").string();
        REQUIRE(mkdtemp(pattern.data()) != nullptr);
        path_ = pattern;
    }
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory() {
        std::error_code ignored_error;
        std::filesystem::remove_all(path_, ignored_error);
    }

    Path operator/(const Path& name) const { return path_ / name; }
    long count_entries() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

    Path write_file(const Path& name, const std::string& content) const {
        std::ofstream(path_ / name, std::ios::binary) << content;
        return path_ / name;
    }

    /// Runs the shell command `command` with this directory as its working directory.
    CommandResult run_command(const std::string& command) const {
        const TemporaryDirectory log_directory;
        const Path output_path = log_directory / "out";
        const Path error_path = log_directory / "errors";
        const std::string command_line = format_text("cd {} && {} >{} 2>{}", quote_path(path_), command,
                                                     quote_path(output_path), quote_path(error_path));
        // NOLINTNEXTLINE(bugprone-command-processor): the tests pass shell commands.
        const int status = std::system(command_line.c_str());
        return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(output_path), read_file(error_path)};
    }

#ifdef FFMPEG_PROGRAM
    /// Runs ffmpeg with `arguments` to create the file `name`, and returns its path.
    Path run_ffmpeg(const std::string& arguments, const std::string& name) const {
        const CommandResult result = run_command(format_text("{} -nostdin -v error {} {}", quote_path(FFMPEG_PROGRAM),
                                                             arguments, quote_path("file:" + name)));
        INFO(result.standard_error);
        REQUIRE(result.exit_code == 0);
        return path_ / name;
    }
#endif

private:
    Path path_;
};

}  // namespace dorsal::test
