#pragma once

#include "dorsal/layers/filters.hpp"

namespace dorsal {

enum class Envelope { adelson_bergen, printed, gaussian };

inline constexpr std::array<std::string_view, 3> envelope_names{"adelson-bergen", "printed", "gaussian"};

/// Filter d * speed_count + s drifts in direction 2 pi d / direction_count, at (s + 1) * min_speed pixels per frame.
/// Direction 0 is rightward, and a quarter turn is downward. The defaults are Tacchetti 2017's.
struct GaborTuning {
    Index direction_count = 8;
    Index speed_count = 3;
    double min_speed = 4.0 / 3;
    double sigma_per_side = 0.6;
    double wavelength_per_sigma = std::numbers::sqrt2 / 2;
    Envelope envelope = Envelope::adelson_bergen;

    constexpr Index count() const { return direction_count * speed_count; }

    /// Returns the index of the left-right mirror image of `filter`. Requires an even `direction_count`.
    constexpr Index get_mirrored_index(Index filter) const {
        return (direction_count * 3 / 2 - filter / speed_count) % direction_count * speed_count + filter % speed_count;
    }
};

/// Returns the envelope at t = `age` frames, from 1 to `length`. Adelson and Bergen's is t^3 exp(-t) (1/3! - t^2/5!),
/// and Tacchetti 2017 prints t^2 exp(-t^2) (1/3! - t^2/5!). The Gaussian is centred, with sigma = `length` / 3.
inline double compute_temporal_envelope(double age, Envelope envelope = Envelope::adelson_bergen, double length = 0) {
    if (envelope == Envelope::gaussian) return std::exp(-std::pow(3 * (age - (length + 1) / 2) / length, 2) / 2);
    return age * age * (envelope == Envelope::printed ? std::exp(-age * age) : age * std::exp(-age)) *
           (1.0 / 6 - age * age / 120);
}

/// Writes one filter, time x rows x columns with the oldest frame first, with zero mean and unit norm:
/// envelope(T - j) exp(-(a^2 + b^2) / (2 sigma^2)) cos(2 pi b / wavelength), where b runs along the drift.
inline void fill_moving_gabor(std::span<double> values, Window window, const GaborTuning& tuning, Index filter) {
    const auto to_double = [](Index value) { return static_cast<double>(value); };
    const auto centre_coordinate = [&](Index index, Index extent) {
        return to_double(index) - to_double(extent - 1) / 2;
    };
    const Index side = window.space;
    const double angle =
        2 * std::numbers::pi * to_double(filter / tuning.speed_count) / to_double(tuning.direction_count);
    const double speed = tuning.min_speed * to_double(filter % tuning.speed_count + 1);
    const double sigma = tuning.sigma_per_side * to_double(side);
    const double wavenumber = 2 * std::numbers::pi / (tuning.wavelength_per_sigma * sigma);
    for (Index index = 0; index < window.count_cells(); ++index) {
        const Index frame = index / (side * side);
        const double x = centre_coordinate(index % side, side);
        const double y = centre_coordinate(index / side % side, side);
        const double a = -x * std::sin(angle) + y * std::cos(angle);
        const double b = x * std::cos(angle) + y * std::sin(angle) - speed * centre_coordinate(frame, window.time);
        values[index] =
            compute_temporal_envelope(to_double(window.time - frame), tuning.envelope, to_double(window.time)) *
            std::exp(-(a * a + b * b) / (2 * sigma * sigma)) * std::cos(wavenumber * b);
    }
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / to_double(window.count_cells());
    for (double& value : values) value -= mean;
    const double norm = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
    if (!(norm > 0))
        fail("Gabor filter {} is constant with this tuning and window.space={}, window.time={}", filter, window.space,
             window.time);
    for (double& value : values) value /= norm;
}

inline Initialiser make_gabor_initialiser(Window window, const GaborTuning& tuning) {
    return [=](std::span<double> values, Random&) {
        for (Index filter = 0; filter < tuning.count(); ++filter)
            fill_moving_gabor(values.subspan(filter * window.count_cells(), window.count_cells()), window, tuning,
                              filter);
    };
}

/// Moving Gabor filters on a greyscale input. Edges are replicated, so the output has the input's size.
///
/// Normalised: |w.x| / sqrt(|x|^2 + norm_epsilon). Plain: w.x.
template <Window WindowSize, Match MatchRule = Match::normalised>
struct GaborBank {
    static constexpr std::string_view kind = "GaborBank";

    Window window = WindowSize;
    Match match = MatchRule;
    GaborTuning tuning{};

    constexpr FilterDescriptor get_filter_descriptor() const {
        constexpr ResponseOptions normalised{true, Rectifier::absolute, 0, norm_epsilon};
        return {
            tuning.count(), window, {}, Pad::replicate, match == Match::normalised ? normalised : ResponseOptions{}};
    }

    constexpr ShapeResult output(const Shapes& input) const {
        if (!are_extents_compatible(input[0].shape.channels, 1)) return {Fault::invalid_channel_count, input[0].shape};
        if (tuning.direction_count < 1 || tuning.speed_count < 1) return {Fault::not_positive, input[0].shape};
        return infer_filter_shapes({dynamic, WindowSize}, get_filter_descriptor(), input);
    }

    constexpr Reach reach() const { return get_filter_reach(get_filter_descriptor()); }

    std::vector<ParameterSpec> parameters(const Shapes& input) const {
        return make_filter_parameters("weight", get_filter_descriptor(), input, make_gabor_initialiser(window, tuning));
    }
};

}  // namespace dorsal
