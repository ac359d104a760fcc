#pragma once

#include "common/program.hpp"

namespace dorsal::cli {

inline CLI::Option* bind_option(CLI::App& parser, const Option& option) {
    const std::string name = option.is_positional ? option.name : format_flag(option.name);
    std::string help = option.help;
    if (!option.needs.empty())
        help += format_text(". Needs {}", join(std::views::transform(option.needs, format_flag)));
    const auto bind_value = [&]<class T>(T* value) {
        if constexpr (std::same_as<T, bool>) {
            return parser.add_flag(name, *value, help);
        } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
            return parser.add_option(name, *value, help)->default_str(join(*value, " "));
        } else if constexpr (std::same_as<T, std::optional<double>>) {
            return parser.add_option(name, *value, help);
        } else {
            return parser.add_option(name, *value, help)->capture_default_str();
        }
    };
    CLI::Option* flag = std::visit(bind_value, option.value);
    flag->required(option.is_required);
    if (option.value_count > 0) flag->expected(static_cast<int>(option.value_count));
    if (!option.choices.empty()) flag->type_name(format_text("{{{}}}", join(option.choices, ",")));
    if (!option.group.empty()) flag->group(option.group);
    return flag;
}

/// Adds `command` to `app`. It runs once its options are parsed and validated.
inline void bind_command(CLI::App& app, const Command& command, ExecutionOptions& execution_options) {
    const auto& [name, summary, example, devices] = command.description;
    CLI::App& parser = *app.add_subcommand(name, summary);
    parser.footer(format_text("Example:\n  dorsal {} {}", name, example));
    std::vector<const CLI::Option*> flags;
    flags.reserve(command.options.size());
    for (const Option& option : command.options) flags.push_back(bind_option(parser, option));
    parser.option_defaults()->always_capture_default();
    add_execution_options(parser, execution_options, devices);
    parser.callback([command, flags, &execution_options] {
        std::vector<std::string> given_names;
        for (const auto& [option, flag] : std::views::zip(command.options, flags)) {
            if (flag->count() > 0) given_names.push_back(option.name);
        }
        try {
            validate_options(command.options, given_names, format_flag);
        } catch (const InputError& error) {
            throw CLI::ValidationError(error.what());
        }
        command.run(execution_options);
    });
}

}  // namespace dorsal::cli
