#pragma once

#include "dorsal/brain/neighbourhoods.hpp"
#include "dorsal/io/arrays.hpp"

// Lists of neighbouring channels.

namespace dorsal {
namespace detail {

using NeighbourLists = std::vector<std::vector<Index>>;

inline NeighbourLists convert_neighbour_array(const Array& array, Index channel_count) {
    const auto rows = array.rows();
    const bool is_matrix =
        rows.rows() == channel_count && rows.cols() == channel_count && (rows.array() == 0 || rows.array() == 1).all();
    NeighbourLists neighbour_lists(rows.rows());
    for (Index centre = 0; centre < rows.rows(); ++centre) {
        for (Index column = 0; column < rows.cols(); ++column) {
            if (is_matrix && rows(centre, column) == 0 && column != centre) continue;
            const double value = is_matrix ? static_cast<double>(column) : rows(centre, column);
            if (std::isnan(value) || value == -1) continue;
            if (value != std::floor(value) || value < 0 || value >= static_cast<double>(channel_count))
                fail("row {} contains {:g}, but channel indices must be integers from 0 to {}", centre + 1, value,
                     channel_count - 1);
            neighbour_lists[centre].push_back(static_cast<Index>(value));
        }
    }
    return neighbour_lists;
}

inline bool is_fieldtrip_neighbours_group(const VariableGroup& group) {
    return group[0]->name.ends_with(".neighblabel") && !group[0]->name.contains(".cfg.");
}

/// `group` has the field `neighblabel` of each structure. Neighbours that are not in `channel_names` are omitted.
inline NeighbourLists convert_fieldtrip_neighbours(const std::vector<Variable>& variables, const VariableGroup& group,
                                                   Index channel_count, std::vector<std::string> channel_names) {
    std::vector<std::string> centre_names;
    centre_names.reserve(group.size());
    for (const Variable* neighbours : group)
        centre_names.push_back(texts_in(variables, get_container_prefix(neighbours->name) + "label")[0]);
    if (channel_names.empty()) channel_names = centre_names;
    if (std::ssize(channel_names) != channel_count)
        fail("FieldTrip's neighbours are matched to {} channel names, but the data have {} channels",
             channel_names.size(), channel_count);
    NeighbourLists neighbour_lists(channel_count);
    for (Index centre = 0; centre < channel_count; ++centre) {
        const auto match = std::ranges::find(centre_names, channel_names[centre]);
        if (match == centre_names.end())
            fail("FieldTrip's neighbours have no entry for the channel \"{}\"", channel_names[centre]);
        const std::vector<std::string>& neighbour_names = group[match - centre_names.begin()]->texts;
        for (Index channel = 0; channel < channel_count; ++channel) {
            if (channel == centre || std::ranges::contains(neighbour_names, channel_names[channel]))
                neighbour_lists[centre].push_back(channel);
        }
    }
    return neighbour_lists;
}

}  // namespace detail

/// Reads one row per centre, of 0-based channel indices padded with NaN or -1; a square binary adjacency matrix; or
/// FieldTrip's neighbours structure. In the last two, each channel also counts as its own neighbour. The structure is
/// matched to `channel_names`; if that is empty, it must list every channel in the order of the data.
inline Neighbourhoods read_neighbours(const ArraySource& source, Index channel_count,
                                      const std::vector<std::string>& channel_names = {}) {
    std::vector<Variable> variables = read_variables(source);
    const std::string context = source.path.string();
    const auto groups =
        with_error_context(context, [&] { return detail::group_variables(variables, source.variable); });
    if (std::ranges::none_of(groups, detail::is_fieldtrip_neighbours_group)) {
        const Array array = array_in(variables, source);
        return with_error_context(
            context, [&] { return from_lists(detail::convert_neighbour_array(array, channel_count), channel_count); });
    }
    return with_error_context(context, [&] {
        const detail::VariableGroup group = detail::select_variable_group(variables, source, "FieldTrip's neighbours",
                                                                          detail::is_fieldtrip_neighbours_group);
        return from_lists(detail::convert_fieldtrip_neighbours(variables, group, channel_count, channel_names),
                          channel_count);
    });
}

}  // namespace dorsal
