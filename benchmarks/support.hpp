#pragma once

#include <benchmark/benchmark.h>

#include <chrono>

#ifdef DORSAL_HAS_CUDA
#include "dorsal/cuda.hpp"
#endif
#include "dorsal/layers.hpp"
#include "dorsal/models/tacchetti.hpp"
#include "dorsal/rsa/rdm.hpp"

// Inputs are seeded noise: none of these timings depends on the values.

namespace dorsal::bench {

template <class T = float>
std::vector<T> make_uniform_noise(Index size, Index stream = 0) {
    Random random(Seed{}, stream);
    std::vector<T> values(size);
    for (T& value : values) value = static_cast<T>(random.uniform());
    return values;
}

inline Matrix<double> make_normal_noise(Index row_count, Index column_count) {
    Random random(Seed{});
    return Matrix<double>::NullaryExpr(row_count, column_count, [&] { return random.normal(); });
}

/// The label of item i is i / divisor % label_count.
inline Labels make_cyclic_labels(Index item_count, Index divisor, Index label_count) {
    std::vector<Index> values = make_indices(item_count);
    for (Index& value : values) value = value / divisor % label_count;
    return Labels(values);
}

inline std::vector<Rdm> make_noise_rdms(Index rdm_count, Index stimulus_count = 92) {
    std::vector<Rdm> rdms;
    rdms.reserve(rdm_count);
    for (Index index = 0; index < rdm_count; ++index)
        rdms.emplace_back(
            make_uniform_noise<double>(stimulus_count * (stimulus_count - 1) / 2, 100 * rdm_count + index));
    return rdms;
}

inline std::vector<Clip> make_noise_clips(Index clip_count, const Shape& shape) {
    std::vector<Clip> clips;
    clips.reserve(clip_count);
    for (Index clip = 0; clip < clip_count; ++clip)
        clips.push_back(make_clip("noise", shape, make_uniform_noise(shape.size(), clip)));
    return clips;
}

template <Backend B>
Maps<B, float> make_noise_batch(const B& backend, const Shape& shape) {
    FeatureMap<BufferOf<B, float>> map{BatchLayout::from_clip_shape(shape),
                                       backend.template allocate<float>(shape.size())};
    backend.template upload<float>(make_uniform_noise(shape.size()), map.values, 0);
    return {map};
}

template <Backend B>
Network<B> make_model1_network(const B& backend, Index template_count) {
    const tacchetti::Conv2 conv2{{(template_count + 2) / 3}, {(template_count + 1) / 3}, {template_count / 3}};
    auto network = make_network(backend, tacchetti::Model1{{}, conv2, {}});
    for (const auto& parameter : network.parameters()) {
        if (!parameter->is_set) network.set_parameter(parameter->name, make_uniform_noise(parameter->size));
    }
    return network;
}

/// Runs a batch that is already on the backend, `repeat_count` times, and waits for the result.
template <Backend B>
float run_and_wait(const Network<B>& network, const Maps<B, float>& input, Index repeat_count = 1) {
    for (Index repeat = 1; repeat < repeat_count; ++repeat) network.run(input);
    float first_value = 0;
    network.backend().download(network.run(input).output[0].values, 0, std::span(&first_value, 1));
    return first_value;
}

template <class Workload>
double measure_seconds(const Workload& run_workload) {
    const auto start = std::chrono::steady_clock::now();
    auto result = run_workload();
    benchmark::DoNotOptimize(result);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// As in peers.py: one warm-up run, then the median wall time. Sets the counter `seconds` to that median divided by
/// `unit_count`, and returns it.
template <class Workload>
double measure_median_seconds(benchmark::State& state, const Workload& run_workload, Index unit_count = 1) {
    measure_seconds(run_workload);
    std::vector<double> durations;
    while (state.KeepRunning()) {
        durations.push_back(measure_seconds(run_workload));
        state.SetIterationTime(durations.back());
    }
    std::ranges::sort(durations);
    const double median = durations[durations.size() / 2] / static_cast<double>(unit_count);
    state.counters["seconds"] = median;
    return median;
}

/// Registers a benchmark with manual timing.
template <class Function>
auto* register_benchmark(const std::string& name, const Function& function) {
    const auto run_guarded = [function = std::decay_t<Function>(function)](benchmark::State& state) {
        try {
            function(state);
        } catch (const Error& error) {  // Such as a missing GPU or instruction set.
            state.SkipWithError(error.what());
        }
    };
    return benchmark::RegisterBenchmark(name.c_str(), run_guarded)->UseManualTime()->Unit(benchmark::kMillisecond);
}

}  // namespace dorsal::bench
