#pragma once

#include "dorsal/cuda/kernels/common.hpp"

// The RSA searchlight's RDMs, ranks and permutations.

namespace dorsal::gpu {

struct DeviceSpheres {
    const double* channels_by_conditions;
    int condition_count;
    const std::int32_t* starts;  ///< Sphere s has the channels indices[starts[s]] to indices[starts[s + 1] - 1].
    const std::int32_t* indices;

    DORSAL_DEVICE double get_value(int position, int condition) const {
        return channels_by_conditions[Index{indices[position]} * condition_count + condition];
    }
};

/// The two conditions of a pair.
using ConditionPair = Lanes<std::int32_t, 2>;

struct PatternMoments {
    double mean;          ///< 0 unless patterns are centred.
    double inverse_norm;  ///< Of the centred pattern; NaN if it is constant.
};

/// The grid is centres x conditions.
struct ComputePatternMoments {
    plan::Grid grid;
    DeviceSpheres spheres;
    bool is_centred;
    PatternMoments* moments;

    DORSAL_DEVICE void operator()(Index centre, int condition) const {
        const int first = spheres.starts[centre];
        const int end = spheres.starts[centre + 1];
        double mean = 0;
        if (is_centred && end > first) {
            // Relative to the first value, so that a constant pattern's mean is exact.
            const double origin = spheres.get_value(first, condition);
            for (int position = first; position < end; ++position)
                mean += spheres.get_value(position, condition) - origin;
            mean = origin + mean / (end - first);
        }
        double squared_norm = 0;
        for (int position = first; position < end; ++position) {
            const double value = spheres.get_value(position, condition) - mean;
            squared_norm += value * value;
        }
        moments[centre * grid.inner + condition] = {mean, squared_norm > 0 ? 1 / std::sqrt(squared_norm) : NAN};
    }
};

/// A block computes one sphere's RDM, from a few channels at a time in shared memory.
struct SphereRdmKernel : LaunchBounds<128> {
    static constexpr int max_condition_count = max_shared_bytes / sizeof(double);

    DeviceSpheres spheres;
    Index centre_count;
    int pair_count;
    const ConditionPair* pairs;
    const PatternMoments* moments;  ///< For one minus the cosine, or else null for squared differences.
    bool applies_sqrt;
    int min_channel_count;
    double* rdms;

    constexpr int get_staged_channel_count() const { return maximum(2560 / spheres.condition_count, 1); }
    LaunchShape get_launch_shape() const {
        return {centre_count, max_threads,
                Index{sizeof(double)} * get_staged_channel_count() * spheres.condition_count};
    }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const int condition_count = spheres.condition_count;
        const int begin = spheres.starts[thread.block_index];
        const int end = spheres.starts[thread.block_index + 1];
        const PatternMoments* sphere_moments =
            moments != nullptr ? moments + Index{thread.block_index} * condition_count : nullptr;
        double* rdm = rdms + Index{thread.block_index} * pair_count;
        double* staged = thread.template get_shared<double>();
        if (end - begin < min_channel_count) {
            for (int pair = thread.index; pair < pair_count; pair += max_threads) rdm[pair] = NAN;
            return;
        }
        for (int first = begin; first < end; first += get_staged_channel_count()) {
            const int value_count = minimum(get_staged_channel_count(), end - first) * condition_count;
            thread.synchronize();
            for (int i = thread.index; i < value_count; i += max_threads) {
                staged[i] = spheres.get_value(first + i / condition_count, i % condition_count) -
                            (moments != nullptr ? sphere_moments[i % condition_count].mean : 0);
            }
            thread.synchronize();
            for (int pair = thread.index; pair < pair_count; pair += max_threads) {
                const int a = pairs[pair][0];
                const int b = pairs[pair][1];
                double sum = first == begin ? 0 : rdm[pair];
                for (int row = 0; row < value_count; row += condition_count) {
                    const double difference = staged[row + a] - staged[row + b];
                    sum += moments != nullptr ? staged[row + a] * staged[row + b] : difference * difference;
                }
                if (first + get_staged_channel_count() >= end) {
                    if (moments != nullptr)
                        sum = 1 - sum * sphere_moments[a].inverse_norm * sphere_moments[b].inverse_norm;
                    if (applies_sqrt) sum = std::sqrt(sum);
                }
                rdm[pair] = sum;
            }
        }
    }
};

/// A warp ranks, centres and scales one RDM in place, so that a dot product with a model gives its score.
struct PrepareRdmsKernel : LaunchBounds<> {
    Index centre_count;
    int pair_count;
    const double* sorted;  ///< Each RDM's sorted values, for mean ranks; or null to keep the values.
    bool is_centred;
    double fixed_squared_norm;  ///< The squared norm that normalises every RDM, or 0 to compute it for each.
    double* rdms;
    float* float_rdms;

    LaunchShape get_launch_shape() const { return cover_threads(centre_count * warp_size); }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        const Index offset = get_global_index(thread) / warp_size * pair_count;
        if (offset >= centre_count * pair_count) return;
        const int lane = thread.index % warp_size;
        double* rdm = rdms + offset;
        for (int pair = lane; sorted != nullptr && pair < pair_count; pair += warp_size) {
            if (std::isnan(rdm[pair])) continue;
            const Range ties = thread.find_equal_range(sorted + offset, pair_count, rdm[pair]);
            rdm[pair] = static_cast<double>(ties.begin + ties.end + 1) / 2;
        }
        const auto sum_terms = [&](const auto& get_term) {
            double sum = 0;
            for (int pair = lane; pair < pair_count; pair += warp_size) sum += get_term(rdm[pair]);
            return thread.broadcast_first_lane(thread.template reduce_lanes<warp_size>(sum, plan::Sum{}));
        };
        // Relative to the first value, so that a constant RDM's mean is exact.
        const double origin = thread.broadcast_first_lane(lane == 0 ? rdm[0] : 0);
        const double mean =
            is_centred ? origin + sum_terms([&](double value) { return value - origin; }) / pair_count : 0;
        const double squared_norm = fixed_squared_norm != 0
                                        ? fixed_squared_norm
                                        : sum_terms([&](double value) { return (value - mean) * (value - mean); });
        const double scale = squared_norm > 0 ? 1 / std::sqrt(squared_norm) : NAN;
        for (int pair = lane; pair < pair_count; pair += warp_size) {
            rdm[pair] = (rdm[pair] - mean) * scale;
            float_rdms[offset + pair] = static_cast<float>(rdm[pair]);
        }
    }
};

/// The grid is permutations x pairs.
struct PermuteModel {
    plan::Grid grid;
    const float* square_model;
    Index condition_count;
    const std::int32_t* orders;
    const ConditionPair* pairs;
    float* permuted;

    DORSAL_DEVICE void operator()(Index permutation, int pair) const {
        const std::int32_t* order = orders + permutation * condition_count;
        permuted[permutation * grid.inner + pair] =
            square_model[order[pairs[pair][0]] * condition_count + order[pairs[pair][1]]];
    }
};

/// In one pass over `scores` (permutations x centres), adds to `counts` each centre's number of scores >= its
/// threshold, and merges each permutation's maximum into `maxima`. NaN is ignored.
struct SummarisePermutationsKernel : LaunchBounds<> {
    static constexpr int centres_per_thread = 8;
    static constexpr int centres_per_warp = centres_per_thread * warp_size;
    static constexpr int permutations_per_warp = 64;

    const float* scores;
    Index permutation_count;
    int centre_count;
    const float* thresholds;
    std::int32_t* counts;
    float* maxima;

    constexpr Index get_warps_per_permutation() const { return ceil_div(centre_count, centres_per_warp); }
    LaunchShape get_launch_shape() const {
        return cover_threads(ceil_div(permutation_count, permutations_per_warp) * get_warps_per_permutation() *
                             warp_size);
    }

    template <class Thread>
    DORSAL_DEVICE void operator()(const Thread& thread) const {
        constexpr float infinity = std::numeric_limits<float>::infinity();
        const Index warp = get_global_index(thread) / warp_size;
        const int lane = thread.index % warp_size;
        const int first_centre = static_cast<int>(warp % get_warps_per_permutation()) * centres_per_warp + lane;
        const Index first_permutation = warp / get_warps_per_permutation() * permutations_per_warp;
        int centres[centres_per_thread];
        float thread_thresholds[centres_per_thread];
        int exceedance_counts[centres_per_thread] = {};
        DORSAL_GPU_UNROLL
        for (int i = 0; i < centres_per_thread; ++i) {
            centres[i] = minimum(first_centre + i * warp_size, centre_count - 1);
            thread_thresholds[i] = first_centre + i * warp_size < centre_count ? thresholds[centres[i]] : infinity;
        }
        for (Index permutation = first_permutation;
             permutation < minimum(first_permutation + permutations_per_warp, permutation_count); ++permutation) {
            float max_score = -infinity;
            DORSAL_GPU_UNROLL
            for (int i = 0; i < centres_per_thread; ++i) {
                const float score = scores[permutation * centre_count + centres[i]];
                exceedance_counts[i] += score >= thread_thresholds[i] ? 1 : 0;
                max_score = maximum(score, max_score);
            }
            max_score = thread.template reduce_lanes<warp_size>(max_score, Maximum{});
            if (lane == 0) merge_maximum(thread, maxima + permutation, max_score);
        }
        DORSAL_GPU_UNROLL
        for (int i = 0; i < centres_per_thread; ++i) {
            if (exceedance_counts[i] > 0) thread.atomic_add(counts + centres[i], exceedance_counts[i]);
        }
    }
};

}  // namespace dorsal::gpu
