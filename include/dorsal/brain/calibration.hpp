#pragma once

#include "dorsal/brain/group.hpp"
#include "dorsal/brain/rsa_searchlight.hpp"
#include "dorsal/stats/calibration.hpp"

// Measures the error rates of the multiple-comparison corrections for maps and time courses on simulated studies.

namespace dorsal {

struct MapSimulationDesign {
    Index subjects = 10;
    Index rounds = 200;
    double effect = 1;  ///< In noise standard deviations. Added in the smoothing neighbourhood of the central point.
};

/// Returns `row_count` rows of standard normal noise, with each point averaged over its neighbourhood in `smoothing`.
inline Matrix<double> draw_smooth_noise(Index row_count, const Neighbourhoods& smoothing, Random& random) {
    const Matrix<double> white_noise =
        Matrix<double>::NullaryExpr(smoothing.channels, row_count, [&] { return random.normal(); });
    Matrix<double> smoothed_noise = Matrix<double>::Zero(smoothing.centres, row_count);
    for (Index centre = 0; centre < smoothing.centres; ++centre) {
        const std::vector<Index> channel_indices = smoothing[centre];
        for (const Index channel : channel_indices)
            smoothed_noise.row(centre) +=
                white_noise.row(channel) / std::sqrt(static_cast<double>(channel_indices.size()));
    }
    return smoothed_noise.transpose();
}

/// Returns each correction's family-wise error rate, and its power to detect at least one point.
inline std::vector<stats::ErrorRates> calibrate_maps(const MapSimulationDesign& design,
                                                     const ResamplingOptions& options = {.rounds = 1000}) {
    const auto find_min_p = [](std::span<const double> p) {
        return std::accumulate(p.begin(), p.end(), 1.0, [](double a, double b) { return std::fmin(a, b); });
    };
    std::vector<stats::ErrorRates> rates;
    const auto append_rates = [&](const std::vector<stats::ErrorRates>& new_rates) {
        rates.insert(rates.end(), new_rates.begin(), new_rates.end());
    };
    const Mask cube = Mask::whole(Geometry::make_regular({9, 9, 9}));
    for (const auto& [map_kind, mask, smoothing_radius] :
         {std::tuple{"Volumes", cube, 2.0}, {"Time courses", Mask::whole(Geometry::make_regular({101, 1, 1})), 5.0}}) {
        const Neighbourhoods smoothing = spheres(mask, {smoothing_radius});
        const Neighbourhoods adjacency = make_voxel_adjacency(mask);
        const auto simulate_group = [&](Random& random, bool with_effect) {
            Matrix<double> maps = draw_smooth_noise(design.subjects, smoothing, random);
            for (const Index point : smoothing[smoothing.centres / 2])
                maps.col(point).array() += with_effect ? design.effect : 0;
            std::vector<double> p;
            for (const auto correction :
                 {MapCorrection::fdr, MapCorrection::maximum, MapCorrection::cluster_mass, MapCorrection::tfce})
                p.push_back(find_min_p(
                    group_test(maps, adjacency,
                               {.correction = correction, .rounds = {design.rounds, Seed{random.generate_bits()}, 1}})
                        .corrected_p));
            return p;
        };
        const std::string prefix = map_kind;
        append_rates(stats::estimate_error_rates(
            {prefix + ", FDR", prefix + ", maximum t", prefix + ", cluster mass", prefix + ", TFCE"}, simulate_group,
            options));
    }

    const Neighbourhoods searchlight_spheres = spheres(cube, {2});
    const auto simulate_subject = [&](Random& random, bool with_effect) {
        constexpr Index stimulus_count = 16;
        Matrix<double> channels_by_trials =
            draw_smooth_noise(stimulus_count, make_voxel_adjacency(cube), random).transpose();
        for (const Index voxel : searchlight_spheres[searchlight_spheres.centres / 2])
            channels_by_trials.row(voxel).head(stimulus_count / 2).array() +=
                with_effect ? design.effect * random.normal() : 0;
        const Rdm two_class_model = Rdm::from_pairs(stimulus_count, [](Index a, Index b) {
            return (2 * a < stimulus_count) == (2 * b < stimulus_count) ? 0 : 1;
        });
        const SearchlightMaps maps = rsa_searchlight(
            channels_by_trials, searchlight_spheres, two_class_model,
            {.permutations = design.rounds, .seed = Seed{random.generate_bits()}, .backend = Cpu{.threads = 1}});
        return std::vector{find_min_p({maps.corrected_p.data(), static_cast<std::size_t>(maps.corrected_p.size())})};
    };
    append_rates(
        stats::estimate_error_rates({"One subject's RSA searchlight, maximum score"}, simulate_subject, options));
    return rates;
}

}  // namespace dorsal
