// The searchlight workloads of peers.py, and variants at other sizes.

#include "dorsal/brain.hpp"

#include "support.hpp"

namespace dorsal::bench {
namespace {

/// The mask has 59,601 voxels at `scale` 1.
Mask make_ellipsoid_mask(double scale = 1) {
    const auto scale_extent = [&](double extent) { return static_cast<Index>(scale * extent); };
    const Geometry grid = Geometry::make_regular({scale_extent(50), scale_extent(56), scale_extent(46)});
    std::vector<Index> voxels = make_indices(grid.get_voxel_count());
    std::erase_if(voxels, [&](Index voxel) {
        return ((grid.position(grid.get_cell(voxel)).array() / scale - Eigen::Array3d(25, 28, 23)) /
                Eigen::Array3d(24, 27, 22))
                   .square()
                   .sum() >= 1;
    });
    return {grid, voxels};
}

struct RsaWorkload {
    Index stimulus_count = 36;
    Index run_count = 1;
    Index model_count = 18;
    double scale = 1;
    Index permutation_count = 0;
};

template <Backend B = Cpu>
auto make_rsa_searchlight_benchmark(RsaWorkload workload) {
    return [workload](benchmark::State& state) {
        const Mask mask = make_ellipsoid_mask(workload.scale);
        const Matrix<double> betas = make_normal_noise(mask.size(), workload.stimulus_count * workload.run_count);
        const std::vector<Rdm> models = make_noise_rdms(workload.model_count, workload.stimulus_count);
        RsaSearchlightOptions options{.permutations = workload.permutation_count, .backend = B{}};
        if (workload.run_count > 1) {
            options.labels = {make_cyclic_labels(betas.cols(), 1, workload.stimulus_count),
                              make_cyclic_labels(betas.cols(), workload.stimulus_count, workload.run_count)};
            options.distance.kind = rsa::DistanceKind::crossnobis;
        }
        measure_median_seconds(state, [&] { return rsa_searchlight(betas, spheres(mask, {3}), models, options); });
    };
}

/// The reference implementation in peers.py does not standardise.
auto make_decoding_searchlight_benchmark(const Decoder& decoder, double scale = 1) {
    return [=](benchmark::State& state) {
        const Mask mask = make_ellipsoid_mask(scale);
        const Matrix<double> betas = make_normal_noise(mask.size(), 36);
        const Labels classes = make_cyclic_labels(36, 4, 9);
        measure_median_seconds(state, [&] {
            return decoding_searchlight(betas, spheres(mask, {3}), classes, hold_out(classes.instances()), decoder);
        });
    };
}

auto make_group_test_benchmark(MapCorrection correction) {
    return [correction](benchmark::State& state) {
        const Mask mask = make_ellipsoid_mask();
        Random random(Seed{});
        const Matrix<double> maps = draw_smooth_noise(20, spheres(mask, {3}), random);
        measure_median_seconds(state, [&] {
            return group_test(maps, make_voxel_adjacency(mask), {.correction = correction, .rounds = {.rounds = 1000}});
        });
    };
}

[[maybe_unused]] const std::array brain_benchmarks{
    register_benchmark("target/searchlight", make_rsa_searchlight_benchmark({}))->Iterations(5),
    register_benchmark("target/searchlight_crossnobis", make_rsa_searchlight_benchmark({.run_count = 8}))
        ->Iterations(1),
    register_benchmark("target/searchlight_svm", make_decoding_searchlight_benchmark({.standardise = false}))
        ->Iterations(1),
    register_benchmark("brain/searchlight_10000_permutations",
                       make_rsa_searchlight_benchmark({.model_count = 1, .permutation_count = 10'000}))
        ->Iterations(1),
    register_benchmark("brain/searchlight_92_stimuli", make_rsa_searchlight_benchmark({.stimulus_count = 92}))
        ->Iterations(1),
    register_benchmark("brain/searchlight_svm_standardised", make_decoding_searchlight_benchmark({}))->Iterations(1),
    register_benchmark("brain/searchlight_lda_eighth", make_decoding_searchlight_benchmark({.classifier = Lda{}}, 0.5))
        ->Iterations(1),
    register_benchmark("brain/group_maximum", make_group_test_benchmark(MapCorrection::maximum))->Iterations(1),
    register_benchmark("brain/group_cluster_mass", make_group_test_benchmark(MapCorrection::cluster_mass))
        ->Iterations(1),
    register_benchmark("brain/group_tfce", make_group_test_benchmark(MapCorrection::tfce))->Iterations(1),
#ifdef DORSAL_HAS_CUDA
    register_benchmark("cuda/brain/searchlight_10000_permutations",
                       make_rsa_searchlight_benchmark<Cuda>({.model_count = 1, .permutation_count = 10'000}))
        ->Iterations(3),
#endif
};

}  // namespace
}  // namespace dorsal::bench
