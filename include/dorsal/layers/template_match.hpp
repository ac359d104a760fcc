#pragma once

#include "dorsal/layers/filters.hpp"

namespace dorsal {

/// Compares stored patches with the input at every position where they fit.
///
/// Normalised: max(0, w.x / sqrt((|w|^2 + e) (|x|^2 + e))) with e = norm_epsilon. Plain: w.x.
/// The parameter `templates`, count x time x rows x columns x channels, must be set before the network runs.
template <Index Count, Window WindowSize, Match MatchRule = Match::normalised>
struct TemplateMatch {
    static constexpr std::string_view kind = "TemplateMatch";

    Index count = Count;
    Window window = WindowSize;
    Match match = MatchRule;

    constexpr FilterDescriptor get_filter_descriptor() const {
        constexpr ResponseOptions normalised{true, Rectifier::positive, norm_epsilon, norm_epsilon};
        return {.filter_count = count,
                .window = window,
                .response = match == Match::normalised ? normalised : ResponseOptions{}};
    }

    constexpr ShapeResult output(const Shapes& input) const {
        return infer_filter_shapes({Count, WindowSize}, get_filter_descriptor(), input);
    }
    constexpr Reach reach() const { return get_filter_reach(get_filter_descriptor()); }

    std::vector<ParameterSpec> parameters(const Shapes& input) const {
        return make_filter_parameters("templates", get_filter_descriptor(), input);
    }
};

}  // namespace dorsal
