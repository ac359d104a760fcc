#pragma once

#include "dorsal/analysis/command.hpp"
#include "dorsal/io/arrays.hpp"
#include "dorsal/study/file_patterns.hpp"
#include "dorsal/study/toml_table_reader.hpp"

// A study's [[steps]]: any command, with its options as keys.

namespace dorsal::study {

/// At the start of an input path, the study's output directory.
inline constexpr std::string_view output_placeholder = "{out}/";

struct Step {
    std::string source_location;
    Command command;
};

namespace detail {

inline void read_option(TomlTableReader& reader, const Option& option) {
    const auto read_value = [&]<class T>(T* value) {
        if constexpr (std::same_as<T, std::optional<double>>) {
            *value = reader.get_value(option.name, 0.0);
        } else {
            *value = reader.get_value(option.name, *value);
        }
    };
    std::visit(read_value, option.value);
}

/// Returns the paths in the value of `option`, if any.
inline std::vector<std::string> get_paths(const Option& option) {
    if (option.role == OptionRole::setting) return {};
    if (const auto* paths = std::get_if<std::vector<std::string>*>(&option.value)) return **paths;
    const std::string& path = *std::get<std::string*>(option.value);
    const bool is_name = option.role == OptionRole::name_or_input_path && path.find_first_of("./") == std::string::npos;
    return path.empty() || is_name ? std::vector<std::string>() : std::vector{path};
}

/// Returns the files that `pattern` matches.
inline std::vector<std::string> expand_input(const std::string& pattern, const Path& study_directory,
                                             const Path& output_directory) {
    const std::vector<GlobMatch> matches = pattern.starts_with(output_placeholder)
                                               ? find_files(output_directory, pattern.substr(output_placeholder.size()))
                                               : find_files(study_directory, pattern);
    return {std::from_range, std::views::transform(matches, &GlobMatch::source)};
}

inline void validate_step_output(const std::string& name, const Path& path) {
    const Path normal_path = (path / "").lexically_normal();
    if (path.is_absolute() || *normal_path.begin() == ".." || *normal_path.begin() == ".")
        fail("{} must be a path within the output directory; got \"{}\"", name, path.string());
}

}  // namespace detail

/// Reads one [[steps]] table, whose key `command` selects from `commands`.
inline Step read_step(detail::TomlTableReader& reader, const std::vector<CommandFactory>& commands) {
    std::vector<std::string> names;
    names.reserve(commands.size());
    for (const CommandFactory factory : commands) names.push_back(factory().description.name);
    const Index command_index = find_index(reader.get_string("command"), names, "command");
    Step step{reader.format_location(), commands[command_index]()};
    std::vector<std::string> given_names;
    for (const Option& option : step.command.options) {
        if (!reader.has_key(option.name)) continue;
        given_names.push_back(option.name);
        detail::read_option(reader, option);
        if (option.role != OptionRole::output_path) continue;
        for (const std::string& path : detail::get_paths(option)) detail::validate_step_output(option.name, path);
    }
    validate_options(step.command.options, given_names, [](std::string name) { return name; });
    return step;
}

/// Requires the inputs of `step` to exist, except those that the study itself writes.
inline void validate_step_inputs(const Step& step, const Path& study_directory) {
    for (const Option& option : step.command.options) {
        if (option.role == OptionRole::output_path) continue;
        for (const std::string& pattern : detail::get_paths(option)) {
            if (pattern.starts_with(output_placeholder)) continue;
            for (const ArraySource source : detail::expand_input(pattern, study_directory, {}))
                with_error_context(source.name, [&] { open_input(source.path); });
        }
    }
}

/// Resolves the paths of `step`, and runs it. Call it once for each step.
inline void run_step(const Step& step, const Path& study_directory, const Path& output_directory,
                     ExecutionOptions execution_options) {
    for (const Option& option : step.command.options) {
        if (option.role == OptionRole::setting) continue;
        std::vector<std::string> paths;
        for (const std::string& pattern : detail::get_paths(option)) {
            paths.append_range(option.role != OptionRole::output_path
                                   ? detail::expand_input(pattern, study_directory, output_directory)
                                   : std::vector{(output_directory / pattern).string()});
        }
        if (const auto* list = std::get_if<std::vector<std::string>*>(&option.value)) {
            **list = paths;
        } else if (paths.size() > 1) {
            fail("{} takes one file, but its pattern matches {}", option.name, join(paths));
        } else if (paths.size() == 1) {
            *std::get<std::string*>(option.value) = paths[0];
        }
    }
    if (step.command.description.devices == Devices::cpu)
        execution_options = {.threads = execution_options.threads, .quiet = execution_options.quiet};
    step.command.run(execution_options);
}

}  // namespace dorsal::study
