// The workloads that peers.py times, at the same sizes.

#include "dorsal/decode/rls.hpp"
#include "dorsal/rsa.hpp"
#include "support.hpp"

namespace dorsal::bench {
namespace {

template <Backend B>
void measure_stcnn(benchmark::State& state, const B& backend, Index batch_size) {
    const auto network = make_model1_network(backend, 512);
    const auto clips = make_noise_clips(batch_size, tacchetti::paper_clip);
    measure_median_seconds(state, [&] { return extract(network, clips); }, std::ssize(clips));
}

template <Backend B>
void measure_max_pool(benchmark::State& state) {
    const B backend;
    const Shape shape{.channels = 72, .time = 60, .height = 128, .width = 76};
    const auto network = make_network<MaxPool<Region{.space = 4}, Stride{.space = 2}>>(backend, shape);
    const auto input = make_noise_batch(backend, shape);
    measure_median_seconds(state, [&] { return run_and_wait(network, input); });
}

template <Backend B>
void measure_rls_search(benchmark::State& state) {
    constexpr Index clip_count = 520;
    constexpr Index feature_count = 3240;
    const std::vector<double> values = make_uniform_noise<double>(clip_count * feature_count);
    Random random(Seed{});
    std::vector<Index> classes(clip_count);
    for (Index& label : classes) label = random.generate_index(5);
    const Labels labels(classes);
    const rls::SearchOptions options{.backend = B{}};
    measure_median_seconds(state, [&] {
        return rls::leave_one_out(matrix_view(values.data(), clip_count, feature_count), labels, rls::GaussianFamily{},
                                  options);
    });
}

void measure_bootstrap(benchmark::State& state) {
    const auto models = make_noise_rdms(8);
    const auto subjects = make_noise_rdms(12);
    measure_median_seconds(
        state, [&] { return rsa::bootstrap_with_ceiling(models, subjects, rsa::Spearman{}, {.rounds = 1000}); });
}

void measure_permutation_test(benchmark::State& state) {
    const auto models = make_noise_rdms(8);
    const auto subjects = make_noise_rdms(12);
    measure_median_seconds(state, [&] { return rsa::permutation_test(models, subjects); });
}

[[maybe_unused]] const std::array target_benchmarks{
    register_benchmark("target/stcnn", [](benchmark::State& state) { measure_stcnn(state, Cpu{}, 32); })->Iterations(3),
    register_benchmark("target/max_pool", measure_max_pool<Cpu>),
    register_benchmark("target/rls_search", measure_rls_search<Cpu>),
    register_benchmark("target/bootstrap", measure_bootstrap),
    register_benchmark("target/permutation", measure_permutation_test),
#ifdef DORSAL_HAS_CUDA
    // These include the upload of the clips, which the timings of peers.py exclude.
    register_benchmark("cuda/target/stcnn", [](benchmark::State& state) { measure_stcnn(state, Cuda{}, 256); })
        ->Iterations(3),
    register_benchmark("cuda/target/stcnn_tf32",
                       [](benchmark::State& state) { measure_stcnn(state, Cuda{.tf32 = true}, 256); })
        ->Iterations(3),
    register_benchmark("cuda/target/max_pool", measure_max_pool<Cuda>),
    register_benchmark("cuda/target/rls_search", measure_rls_search<Cuda>),
#endif
};

}  // namespace
}  // namespace dorsal::bench
