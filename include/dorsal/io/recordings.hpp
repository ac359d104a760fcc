#pragma once

#include <optional>
#include <ranges>

#include "dorsal/brain/epochs.hpp"
#include "dorsal/io/arrays.hpp"
#include "dorsal/io/neighbour_files.hpp"

// Epochs, as plain arrays or as the structures of FieldTrip and EEGLAB.

namespace dorsal {

/// Sample times for a file that does not store them.
struct SampleTiming {
    double rate = 0;   ///< In Hz.
    double start = 0;  ///< The first sample's time, in seconds.
};

inline bool are_times_equal(const std::vector<double>& a, const std::vector<double>& b) {
    return std::ranges::equal(a, b, [](double x, double y) { return std::abs(x - y) < 1e-6; });
}

/// Returns the vector named `prefix` followed by `times` or `time`, or an empty vector. FieldTrip stores one per trial,
/// and they must be equal.
inline std::vector<double> find_times(const std::vector<Variable>& variables, const std::string& prefix = "") {
    const Variable* first_match = nullptr;
    for (const Variable& variable : variables) {
        const std::string name = detail::strip_subscripts(variable.name);
        if (!variable.is_numeric() || (name != prefix + "times" && name != prefix + "time")) continue;
        if (first_match != nullptr && !are_times_equal(variable.numbers.values, first_match->numbers.values))
            fail("{} differs from {}; all trials must have the same times", variable.name, first_match->name);
        if (first_match == nullptr) first_match = &variable;
    }
    return first_match == nullptr ? std::vector<double>{} : first_match->numbers.values;
}

namespace detail {

/// The variables in the same structure or group as an array.
class SiblingVariables {
public:
    SiblingVariables(const std::vector<Variable>& variables, const std::string& array_name)
        : variables_(&variables), prefix_(get_container_prefix(array_name)) {}

    const std::string& get_prefix() const { return prefix_; }

    std::optional<double> find_scalar(const std::string& field) const {
        const Variable* variable = find_field(field);
        if (variable == nullptr || variable->numbers.values.size() != 1) return std::nullopt;
        return variable->numbers.values[0];
    }

    std::vector<std::string> find_strings(const std::string& field) const {
        const Variable* variable = find_field(field);
        return variable == nullptr ? std::vector<std::string>{} : variable->texts;
    }

    bool is_eeglab_structure() const { return find_scalar("nbchan") && find_scalar("pnts") && find_scalar("srate"); }

private:
    const Variable* find_field(const std::string& field) const {
        const auto match = std::ranges::find(*variables_, prefix_ + field, &Variable::name);
        return match == variables_->end() ? nullptr : &*match;
    }

    const std::vector<Variable>* variables_;
    std::string prefix_;
};

/// FieldTrip's processing history, header and sensor definitions are not data.
inline bool is_epochs_group(const VariableGroup& group) {
    const std::string name = "." + strip_subscripts(group[0]->name);
    const std::vector<Index>& extents = group[0]->numbers.extents;
    return (group.size() > 1 ? extents.size() == 2 && extents[0] > 1 : extents.size() == 3) &&
           std::ranges::none_of(std::array{".cfg.", ".hdr.", ".grad.", ".elec."},
                                [&](const char* field) { return name.contains(field); });
}

/// FieldTrip's `trial` and EEGLAB's `data` take precedence over the other arrays of their structure.
inline VariableGroup select_epochs_group(std::vector<Variable>& variables, const ArraySource& source) {
    std::map<std::string, std::string> data_name_by_prefix;
    for (const VariableGroup& group : group_variables(variables, source.variable)) {
        if (!is_epochs_group(group)) continue;
        const std::string name = strip_subscripts(group[0]->name);
        const std::string prefix = get_container_prefix(name);
        if (name == prefix + (SiblingVariables(variables, group[0]->name).is_eeglab_structure() ? "data" : "trial"))
            data_name_by_prefix[prefix] = name;
    }
    return select_variable_group(variables, source, "trials x channels x time", [&](const VariableGroup& group) {
        const std::string name = strip_subscripts(group[0]->name);
        const auto data_name = data_name_by_prefix.find(get_container_prefix(name));
        return is_epochs_group(group) && (data_name == data_name_by_prefix.end() || data_name->second == name);
    });
}

/// Returns the axes of trials, channels and time in an array whose axes FieldTrip's `dimord` names.
inline std::vector<Index> parse_dimord(const std::string& dimord) {
    auto axis_names = dimord | std::views::split('_') | std::ranges::to<std::vector<std::string>>();
    std::ranges::replace(axis_names, std::string("subj"), std::string("rpt"));
    const std::vector<std::string> expected_names{"rpt", "chan", "time"};
    if (!std::ranges::is_permutation(axis_names, expected_names))
        fail("dimord is \"{}\", but epochs must be trials x channels x time (rpt_chan_time)", dimord);
    std::vector<Index> axes;
    axes.reserve(expected_names.size());
    for (const std::string& name : expected_names)
        axes.push_back(std::ranges::find(axis_names, name) - axis_names.begin());
    return axes;
}

/// Returns the data of `group` as trials x channels x time.
inline Array stack_epochs(const VariableGroup& group, const SiblingVariables& siblings) {
    Array data = stack_arrays(group);
    if (group.size() > 1) return data;
    if (siblings.is_eeglab_structure()) return data.transposed({2, 0, 1});
    const std::vector<std::string> dimord = siblings.find_strings("dimord");
    if (dimord.empty()) return data;
    const std::vector<Index> axes = parse_dimord(dimord[0]);
    if (std::ranges::is_sorted(axes)) return data;
    return data.transposed(axes);
}

/// Returns `times` in seconds. A sampling rate among `siblings` determines their unit. Without one, they must be
/// plausible as seconds.
inline std::vector<double> convert_times_to_seconds(std::vector<double> times, const SiblingVariables& siblings) {
    if (times.size() < 2) return times;
    const double duration = times.back() - times.front();
    const double interval = duration / static_cast<double>(times.size() - 1);
    for (const char* field : {"srate", "fsample", "sfreq", "fs", "Fs"}) {
        const double units_per_second = interval * siblings.find_scalar(field).value_or(0);
        if (std::abs(units_per_second - 1) < 0.01) return times;
        if (std::abs(units_per_second - 1000) < 10) {
            for (double& time : times) time /= 1000;
            return times;
        }
    }
    constexpr double max_interval = 5;
    constexpr double max_duration = 60;
    constexpr double min_millisecond_interval = 0.05;  // 20 kHz.
    if (interval >= max_interval || (duration > max_duration && interval >= min_millisecond_interval)) {
        fail(
            "the times run from {:g} to {:g} in steps of {:g}, which suggests milliseconds or sample indices; save "
            "them "
            "in seconds, or give the sampling rate and the first sample's time (--rate, --start)",
            times.front(), times.back(), interval);
    }
    return times;
}

}  // namespace detail

inline bool has_epochs(std::vector<Variable>& variables, const ArraySource& source) {
    const auto groups =
        with_error_context(source.path.string(), [&] { return detail::group_variables(variables, source.variable); });
    return std::ranges::any_of(groups, detail::is_epochs_group);
}

/// Returns the source's trials x channels x time array, its cell array of channels x time, or its EEGLAB structure.
/// Unless `sampling.rate` is set, the times come from the sibling variable `times` or `time`.
inline Epochs extract_epochs(std::vector<Variable>& variables, const ArraySource& source,
                             const SampleTiming& sampling = {}) {
    return with_error_context(source.path.string(), [&] {
        const detail::VariableGroup group = detail::select_epochs_group(variables, source);
        const detail::SiblingVariables siblings(variables, group[0]->name);
        const Array data = detail::stack_epochs(group, siblings);
        const std::vector<double> times =
            sampling.rate != 0 ? Epochs::times_from(sampling.start, sampling.rate, data.extents[2])
                               : detail::convert_times_to_seconds(
                                     find_times(variables, detail::strip_subscripts(siblings.get_prefix())), siblings);
        if (times.empty()) fail("the file has no variable `times`; give the sampling rate and the first sample's time");
        std::vector<std::string> channel_names = siblings.find_strings("label");
        if (std::ssize(channel_names) != data.extents[1]) channel_names.clear();
        return Epochs(data, times, std::move(channel_names));
    });
}

inline Epochs read_epochs(const ArraySource& source, const SampleTiming& sampling = {}) {
    std::vector<Variable> variables = read_variables(source);
    return extract_epochs(variables, source, sampling);
}

}  // namespace dorsal
