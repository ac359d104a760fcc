// Runs a small custom model on synthetic clips, then trains a classifier and compares RDMs.

#include <dorsal/decode/rls.hpp>
#include <dorsal/layers.hpp>
#include <dorsal/layers/tensors.hpp>
#include <dorsal/rsa.hpp>
#include <dorsal/rsa/designs.hpp>
#include <dorsal/rsa/evaluate.hpp>
#include <dorsal/stimuli/action_set.hpp>
#include <iostream>

using namespace dorsal;

// Motion energy at two scales, pooled over a coarse grid and over time. Input sizes are inferred.
using Energy =
    Sequential<Pyramid<2>, Named<"gabors", GaborBank<Window{.space = 7, .time = 3}>>,
               MaxPool<Region{.space = 16, .scales = 2}, Stride{.space = 16}>, MaxPool<Region{.time = whole}>>;

constexpr Shape clip_shape{.channels = 1, .time = 30, .height = 64, .width = 48};
static_assert(output_shape<Energy, clip_shape> == Shape{.channels = 24, .time = 1, .height = 4, .width = 3});

int main() try {
    const stimuli::ActionSet action_set = stimuli::action_set({.views = {90}, .shape = clip_shape});
    const auto network = make_network<Energy>(Cpu{});
    const Matrix<float> features = extract(network, action_set.clips);  // A row for each clip.

    // Any named layer can be read, with its axes.
    const Tensor<float> gabors = activations(network.up_to("gabors"), action_set.clips[0])[0];
    std::cout << "The finest Gabor map is " << shape_of(gabors) << '\n';

    // Hold out each actor, and tune a kernel classifier on the others.
    const CrossValidation decoding =
        cross_validate(action_set.actions, hold_out(action_set.actors),
                       [&](const Fold& fold) { return rls::predict_fold(features, action_set.actions, fold); });
    std::cout << "Held-out accuracy: " << decoding.accuracy << " (simulated figures)\n";

    // Are clips of one action closer than clips of different actions?
    const rsa::ModelFit fit =
        rsa::evaluate({rsa::design_rdm(action_set.actions)}, rsa::rdm(features), rsa::Spearman{}, {.rounds = 1000})
            .models[0];
    std::cout << "Spearman with the design: " << fit.score << " (" << fit.interval.low << " to " << fit.interval.high
              << "), p = " << fit.p << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
