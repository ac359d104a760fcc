// Model 1 at sizes other than the one it was tuned for. The counter `seconds` is per clip.

#include "support.hpp"

namespace dorsal::bench {
namespace {

auto* register_model_benchmark(const std::string& name, Index clip_count, Shape shape, Index template_count = 512,
                               InstructionSet instruction_set = get_supported_instruction_sets().back()) {
    const auto run_benchmark = [=](benchmark::State& state) {
        const auto network = make_model1_network(Cpu{.instruction_set = instruction_set}, template_count);
        const auto input = make_noise_clips(clip_count, shape);
        measure_median_seconds(state, [&] { return extract(network, input); }, clip_count);
    };
    return register_benchmark("model1/" + name, run_benchmark)->Iterations(1);
}

[[maybe_unused]] const std::array model_benchmarks{
    register_model_benchmark("one_clip", 1, tacchetti::paper_clip),
    register_model_benchmark("320_clips", 320, tacchetti::paper_clip),
    register_model_benchmark("6000_frames", 1, {1, 6000, 128, 76}),
    register_model_benchmark("8_templates", 32, tacchetti::paper_clip, 8),
    register_model_benchmark("2000_templates", 32, tacchetti::paper_clip, 2000),
    register_model_benchmark("small_frames", 32, {1, 25, 53, 61}),
    register_model_benchmark("large_frames", 2, {1, 45, 360, 480}),
    register_model_benchmark("stills", 32, {1, 1, 175, 175}),
    register_model_benchmark("avx2", 32, tacchetti::paper_clip, 512, InstructionSet::avx2),
};

}  // namespace
}  // namespace dorsal::bench
