// The learned workloads of peers.py, and variants at other sizes.

#include "dorsal/models/learned_model.hpp"
#include "dorsal/train.hpp"
#include "support.hpp"

namespace dorsal::bench {
namespace {

LearnedModel make_model(Architecture architecture, double breadth = 1, Index frame_side = 0) {
    LearnedModel model = LearnedModel::make_published(
        architecture, Labels(make_indices(architecture <= Architecture::recurrent ? 5 : 15)).names());
    model.breadth = breadth;
    if (frame_side > 0) {
        model.height = frame_side;
        model.width = frame_side;
    }
    return model;
}

template <Backend B = Cpu>
auto make_learned_benchmark(const LearnedModel& model, Index batch_size, bool is_training, const B& backend = {}) {
    return [=](benchmark::State& state) {
        auto network = make_network(backend, model);
        std::vector<std::vector<Clip>> streams;
        for (const InputModality modality : model.get_modalities())
            streams.push_back(make_noise_clips(batch_size, model.get_input_shape(modality)));
        const std::vector<Index> classes(batch_size, 1);
        const auto input = Examples(streams, Labels(classes)).batch<float>(backend, make_indices(batch_size));
        if (!is_training)
            return static_cast<void>(measure_median_seconds(state, [&] { return run_and_wait(network, input); }));
        OptimizerState optimizer_state(network, CrossEntropy{}, Sgd{.rate = 1e-4});
        measure_median_seconds(state, [&] {
            optimizer_state.step(input, classes);
            return network.get_parameter(network.parameters().back()->name);  // Waits for the update.
        });
    };
}

[[maybe_unused]] const std::array learning_benchmarks{
    register_benchmark("target/model4_step", make_learned_benchmark(make_model(Architecture::model4), 10, true))
        ->Iterations(3),
    register_benchmark("target/stream_forward", make_learned_benchmark(make_model(Architecture::spatial), 16, false))
        ->Iterations(3),
    register_benchmark("target/stream_step", make_learned_benchmark(make_model(Architecture::spatial), 16, true))
        ->Iterations(3),
    register_benchmark("learned/stream_forward_one_frame",
                       make_learned_benchmark(make_model(Architecture::spatial), 1, false))
        ->Iterations(3),
    register_benchmark("learned/narrow_stream_step",
                       make_learned_benchmark(make_model(Architecture::temporal, 0.25, 96), 16, true))
        ->Iterations(3),
    register_benchmark("learned/two_stream_forward",
                       make_learned_benchmark(make_model(Architecture::two_stream), 16, false))
        ->Iterations(3),
    register_benchmark("learned/alexnet_step", make_learned_benchmark(make_model(Architecture::alexnet), 32, true))
        ->Iterations(3),
    register_benchmark("learned/original_alexnet_step",
                       make_learned_benchmark(make_model(Architecture::original_alexnet), 32, true))
        ->Iterations(3),
#ifdef DORSAL_HAS_CUDA
    register_benchmark("cuda/target/model4_step",
                       make_learned_benchmark(make_model(Architecture::model4), 10, true, Cuda{}))
        ->Iterations(5),
    register_benchmark("cuda/target/stream_forward",
                       make_learned_benchmark(make_model(Architecture::spatial), 16, false, Cuda{}))
        ->Iterations(5),
    register_benchmark("cuda/target/stream_step",
                       make_learned_benchmark(make_model(Architecture::spatial), 16, true, Cuda{}))
        ->Iterations(5),
    register_benchmark("cuda/target/model4_step_tf32",
                       make_learned_benchmark(make_model(Architecture::model4), 10, true, Cuda{.tf32 = true}))
        ->Iterations(5),
    register_benchmark("cuda/target/stream_forward_tf32",
                       make_learned_benchmark(make_model(Architecture::spatial), 16, false, Cuda{.tf32 = true}))
        ->Iterations(5),
    register_benchmark("cuda/target/stream_step_tf32",
                       make_learned_benchmark(make_model(Architecture::spatial), 16, true, Cuda{.tf32 = true}))
        ->Iterations(5),
#endif
};

}  // namespace
}  // namespace dorsal::bench
