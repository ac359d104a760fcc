#pragma once

#include "dorsal/io/rdm_layouts.hpp"
#include "dorsal/io/recordings.hpp"

namespace dorsal {

/// Precomputed RDMs over time.
struct RdmMovies {
    std::vector<std::vector<Rdm>> subjects;
    std::vector<double> times;  ///< In seconds.
};

/// Reads the variable `rdms`, as times x conditions x conditions, or with a first axis of subjects. Returns nothing if
/// the file has no such variable, or `source` selects another.
inline std::optional<RdmMovies> read_rdm_movies(ArraySource source, const SampleTiming& timing) {
    if (!source.variable.empty() && source.variable != "rdms") return std::nullopt;
    if (get_array_format(source.path) == ArrayFormat::npy) return std::nullopt;
    source.variable = "rdms";
    std::vector<Variable> variables = read_variables(source);
    if (!std::ranges::contains(variables, "rdms", &Variable::name)) return std::nullopt;
    const Array array = array_in(variables, source);
    return with_error_context(source.name, [&] {
        const std::vector<Index>& extents = array.extents;
        const std::size_t rank = extents.size();
        if ((rank != 3 && rank != 4) || extents[rank - 1] != extents[rank - 2] || array.values.empty())
            fail("rdms has shape {}; expected times x conditions x conditions, after any axis of subjects",
                 array.shape());
        const Index time_count = extents[rank - 3];
        const Index condition_count = extents[rank - 1];
        RdmMovies movies{
            {}, timing.rate != 0 ? Epochs::times_from(timing.start, timing.rate, time_count) : find_times(variables)};
        if (std::ssize(movies.times) != time_count)
            fail("rdms has {} times, but the variable `times` has {}; specify --rate", time_count, movies.times.size());
        const std::vector<std::string> labels = find_labels(variables);
        for (const auto square : std::views::chunk(std::span(array.values), condition_count * condition_count)) {
            if (movies.subjects.empty() || std::ssize(movies.subjects.back()) == time_count)
                movies.subjects.emplace_back();
            movies.subjects.back().push_back(
                Rdm::from_square(matrix_view(&square.front(), condition_count, condition_count), labels));
        }
        return std::optional(std::move(movies));
    });
}

}  // namespace dorsal
