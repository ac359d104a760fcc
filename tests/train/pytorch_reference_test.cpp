#include "dorsal/models/layer_features.hpp"
#include "dorsal/models/learned_file.hpp"
#include "dorsal/train.hpp"
#include "support/networks.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

static_assert(output_shape<tacchetti::LearnedFeatures<>, tacchetti::paper_clip> == Shape{12, 14, 1, 1});
static_assert(output_shape<tacchetti::Model4<>, tacchetti::paper_clip> == Shape{5, 1, 1, 1});
static_assert(output_shape<peng::Trunk, Shape{3, 1, 224, 224}>.height == 7);

/// Loads the weights that make_learning.py generates, through a file in PyTorch's layout.
template <class B>
void load_test_weights(Network<B, double>& network) {
    auto parameters = network.parameters();
    std::sort(parameters.begin(), parameters.end(), [](const auto& a, const auto& b) { return a->name < b->name; });
    std::vector<NamedTensor> tensors;
    for (const auto& parameter : parameters) {
        std::vector<double> values = make_test_values(100 + tensors.size(), parameter->size);
        const Index fan_in = parameter->size / parameter->extents[0];
        const bool is_scale = parameter->name.ends_with("weight") || parameter->name.ends_with("running_var");
        for (double& value : values)
            value = parameter->extents.size() > 1 ? (value - 0.5) * std::sqrt(24.0 / static_cast<double>(fan_in))
                    : is_scale                    ? value + 0.5
                                                  : (value - 0.5) / 5;
        tensors.push_back(NamedTensor::from_generator<double>(parameter->name, parameter->exported_extents,
                                                              [values] { return values; }));
    }
    const TemporaryDirectory directory;
    write_atomically({{directory / "w", [&](std::ostream& stream) { write_safetensors(stream, tensors, {}); }}});
    load_weights(network, directory / "w");
}

template <class B>
void check_against_pytorch(const B& backend, const LearnedModel& model, const Optimiser& optimiser, Index step_count) {
    const nlohmann::json expected =
        read_json(get_fixtures_directory() /
                  "learning.json")[std::string(architecture_names[static_cast<int>(model.architecture)])];
    auto network = make_network<double>(backend, model);
    load_test_weights(network);
    const auto check_projections = [&](const char* key, BufferOf<B, double> Parameter<B, double>::* buffer_member) {
        for (const auto& parameter : network.parameters()) {
            if (((*parameter).*buffer_member).size() == 0) continue;
            INFO(key << " of " << parameter->name);
            const std::vector<double> values =
                detail::convert_layout(*parameter, copy_to_host<double>(backend, (*parameter).*buffer_member), false);
            CHECK(std::inner_product(values.begin(), values.end(), make_test_values(7, parameter->size).begin(), 0.0) ==
                  within_abs(expected[key].at(parameter->name), 1e-8));
        }
    };
    const auto check_outputs = [&](const char* key, const Matrix<double>& outputs) {
        CHECK(compute_max_relative_error({outputs.data(), outputs.data() + outputs.size()}, expected[key]) < 1e-8);
    };
    OptimizerState learner(network, CrossEntropy{}, optimiser);
    Maps<B, double> input(model.get_modalities().size());
    for (Index step = 0; step < step_count; ++step) {
        for (std::size_t stream = 0; stream < input.size(); ++stream) {
            input[stream].layout = {};
            for (int clip = 0; clip < 5; ++clip)
                input[stream].layout.append(model.get_input_shape(model.get_modalities()[stream]));
            input[stream].values =
                plan::copy_to_device(backend, make_test_values(10 * step + stream, input[stream].layout.size()));
        }
        const auto step_result = learner.step(input, std::vector<Index>{0, 1, 2, 3, 1});
        CHECK(step_result.loss == within_abs(expected["losses"][step], 1e-8));
        if (step == 0) check_outputs("outputs", step_result.outputs);
        if (step == 0) check_projections("gradients", &Parameter<B, double>::gradient);
    }
    if (step_count < 10) return;
    check_projections("weights", &Parameter<B, double>::values);
    check_outputs("inference", download_scores<B, double>(backend, network.run(input).output));
}

TEST_CASE("Each learned model's outputs, gradients and ten steps equal PyTorch's in float64") {
    const Adam adam{.rate = 1e-3, .epsilon = 1e-3};
    const auto make_sgd = [](bool nesterov) { return Sgd{0.001, 0.9, nesterov, 0.01}; };
    const auto check_architecture = [](Architecture architecture, double breadth, Shape window,
                                       const Optimiser& optimiser) {
        INFO(architecture_names[static_cast<int>(architecture)]);
        const LearnedModel model{architecture, {"a", "b", "c", "d"}, breadth, window.height,
                                 window.width, window.time,          0,       0};
        if constexpr (is_cpu_tested) check_against_pytorch(Cpu{}, model, optimiser, 10);
        check_against_pytorch(Gpu{}, model, optimiser, is_cpu_tested ? 2 : 10);  // The emulated device is slow.
    };
    check_architecture(Architecture::model4, 1.0 / 8, {1, 10, 76, 72}, Sgd{1e-4, 0.9, false, 0.01});
    check_architecture(Architecture::recurrent, 1.0 / 8, {1, 13, 72, 72}, adam);
    check_architecture(Architecture::spatial, 1.0 / 8, {1, 1, 37, 66}, make_sgd(true));
    check_architecture(Architecture::two_stream, 1.0 / 32, {1, 2, 32, 64}, adam);
    check_architecture(Architecture::alexnet, 1.0 / 16, {1, 1, 63, 95}, make_sgd(false));
    check_architecture(Architecture::original_alexnet, 1.0 / 16, {1, 1, 67, 99}, make_sgd(true));
}

TEST_CASE("Weights under torchvision's names give PyTorch's outputs, with its input scaling") {
    const Path file = get_fixture_path(GENERATE("vgg16.safetensors", "alexnet.safetensors"));
    const LearnedNetwork<Gpu> learned = load_learned(Gpu{}, file);
    const std::vector<double> pixels = make_test_values(1, Index{224} * 224 * 3);
    const Clip image = make_clip("still", Shape{3, 1, 224, 224}, {pixels.begin(), pixels.end()});
    const Matrix<double> scores =
        layer_features(learned.network, learned.model, {{image}}).back().second.cast<double>();
    const Matrix<double> outputs = log_softmax(scores);
    CHECK(compute_max_relative_error({outputs.data(), outputs.data() + 4},
                                     SafetensorsReader(file).read<double>("expected", {4})) < 1e-5);
}

}  // namespace
}  // namespace dorsal::test
