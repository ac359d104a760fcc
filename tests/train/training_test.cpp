#include "dorsal/models/layer_features.hpp"
#include "dorsal/models/recipes.hpp"
#include "dorsal/train.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"

namespace dorsal::test {
namespace {

using TinyModel = Sequential<Named<"edges", Sequential<Conv3D<4, Window{3, 2}>, BatchNorm, ReLU>>,
                             Named<"pool", MaxPool<Region{.space = whole}>>, Dropout, Named<"out", Linear<2>>>;

constexpr Shape tiny_clip_shape{1, 3, 6, 6};

/// Returns `count` clips of noise plus stripes, whose class is the stripe orientation.
Examples make_stripe_examples(Index count, double amplitude, Seed seed = {}) {
    Random random(seed);
    std::vector<Clip> clips;
    std::vector<Index> classes;
    for (Index example_index = 0; example_index < count; ++example_index) {
        std::vector<float> values = make_random_values(tiny_clip_shape.size(), random);
        for (Index index = 0; index < tiny_clip_shape.size(); ++index)
            values[index] +=
                static_cast<float>(amplitude) * static_cast<float>((example_index % 2 == 0 ? index : index / 6) % 2);
        clips.push_back(make_clip("stripes", tiny_clip_shape, values));
        classes.push_back(example_index % 2);
    }
    return {clips, Labels(classes)};
}

std::vector<std::vector<float>> get_all_parameters(const Network<Cpu>& network) {
    std::vector<std::vector<float>> values;
    for (const auto& parameter : network.parameters()) values.push_back(network.get_parameter(parameter->name));
    return values;
}

TEST_CASE("A run that is stopped at any step resumes to the same weights, on any number of threads") {
    const Optimiser optimiser = GENERATE(Optimiser{Sgd{.nesterov = true}}, Optimiser{Adam{.rate = 0.02}});
    TrainingOptions options{.epochs = 6,
                            .batch = 5,
                            .validation = make_stripe_examples(10, 1, Seed{1}),
                            .rate_halving_epochs = 1,
                            .checkpoint_seconds = 0};
    auto uninterrupted = make_network<TinyModel>(Cpu{.threads = 1}, tiny_clip_shape);
    const History history = train(uninterrupted, make_stripe_examples(21, 1), CrossEntropy{}, optimiser, options);
    CHECK(history.epochs[history.selected_epoch].validation_accuracy >= 0.9);

    const TemporaryDirectory directory;
    options.checkpoint = directory / "run.safetensors";
    for (const Index cancel_step : {3, 10, 11, 28, 1000}) {
        options.progress.report = [cancel_step](std::string_view, Index step, Index) {
            if (step == cancel_step) throw Cancelled();
        };
        auto network = make_network<TinyModel>(Cpu{.threads = 3}, tiny_clip_shape);
        if (cancel_step < 1000) {
            CHECK_THROWS_AS(train(network, make_stripe_examples(21, 1), CrossEntropy{}, optimiser, options), Cancelled);
            continue;
        }
        CHECK(train(network, make_stripe_examples(21, 1), CrossEntropy{}, optimiser, options).epochs.back().loss ==
              history.epochs.back().loss);
        CHECK((get_all_parameters(network) == get_all_parameters(uninterrupted)));
        CHECK_ERROR(InputError, train(network, make_stripe_examples(20, 1), CrossEntropy{}, optimiser, options),
                    "run.safetensors", "batch 5, seed 0");
    }
}

TEST_CASE("On a plateau the rate halves, training stops, and the best weights are kept") {
    auto network = make_network<TinyModel>(Cpu{}, tiny_clip_shape);
    Examples validation = make_stripe_examples(10, 1, Seed{1});
    validation.classes = validation.classes.select(
        {1, 0, 1, 0, 1, 0, 1, 0, 1, 0});  // Inverted, so training increases the validation loss.
    const History history =
        train(network, make_stripe_examples(40, 1), CrossEntropy{}, Adam{.rate = 0.02},
              {.validation = validation, .rate_halving_epochs = 2, .min_rate = 0.008, .early_stopping_epochs = 5});
    REQUIRE(std::ssize(history.epochs) == history.selected_epoch + 6);
    CHECK(history.epochs[history.selected_epoch + 3].rate == history.epochs[history.selected_epoch + 2].rate / 2);
    CHECK(history.epochs.back().rate == 0.008);
    CHECK(CrossEntropy{}(predict(network, validation), std::vector<Index>{1, 0, 1, 0, 1, 0, 1, 0, 1, 0}).mean ==
          within_abs(history.epochs[history.selected_epoch].validation_loss, 1e-6));
}

TEST_CASE("Frozen layers keep their weights and their statistics") {
    auto network = make_network<TinyModel>(Cpu{}, tiny_clip_shape);
    const auto before = get_all_parameters(network);
    freeze(network, "edges");
    train(network, make_stripe_examples(10, 1), CrossEntropy{}, Sgd{}, {.epochs = 2});
    const auto after = get_all_parameters(network);
    for (std::size_t index = 0; index < before.size(); ++index) CHECK((before[index] == after[index]) == (index < 6));
    CHECK_ERROR(InputError, freeze(network, "edge"), "\"edge\"", "edges");
}

TEST_CASE("A non-finite loss is reported with its layer, and the last valid checkpoint is preserved") {
    const TemporaryDirectory directory;
    auto network = make_network<TinyModel>(Cpu{}, tiny_clip_shape);
    std::string last_valid_checkpoint;
    TrainingOptions options{.epochs = 5, .checkpoint = directory / "run"};
    options.on_epoch_end = [&](const EpochMetrics&, Index epoch) {
        last_valid_checkpoint = read_file(directory / "run");
        if (epoch == 1) network.set_parameter("edges.1.weight", std::vector(4, 3e38F));
    };
    CHECK_ERROR(InputError, train(network, make_stripe_examples(10, 1), CrossEntropy{}, Sgd{}, options), "epoch 3",
                "output of layer 1 (BatchNorm \"edges.1\")");
    CHECK((read_file(directory / "run") == last_valid_checkpoint));
    CHECK(directory.count_entries() == 1);
    options.on_epoch_end = {};
    CHECK(train(network, make_stripe_examples(10, 1), CrossEntropy{}, Sgd{}, options).epochs.size() == 5);
}

TEST_CASE("A batch whose loss is not finite changes no parameter, running statistics included") {
    auto network = make_network<TinyModel>(Cpu{}, tiny_clip_shape);
    const auto before = get_all_parameters(network);
    OptimizerState optimiser_state(network, CrossEntropy{}, Sgd{});
    const std::vector<Index> indices{0, 1};
    Maps<Cpu, float> batch = make_stripe_examples(2, 1).batch<float>(Cpu{}, indices);
    network.backend().fill(batch[0].values, std::nanf(""));
    CHECK_ERROR(InputError, optimiser_state.step(batch, indices), "the input");
    CHECK((get_all_parameters(network) == before));
}

TEST_CASE("Invalid optimisers, losses and batch sizes are rejected") {
    auto network = make_network<TinyModel>(Cpu{}, tiny_clip_shape);
    const Examples examples = make_stripe_examples(4, 1);
    const auto compute_one_column_loss = [](const Matrix<double>& outputs, std::span<const Index>) {
        return LossValue{1, outputs.leftCols(1)};
    };
    CHECK_ERROR(InputError, train(network, examples, compute_one_column_loss, Sgd{}), "4 x 1", "4 x 2");
    CHECK_ERROR(InputError, train(network, examples, CrossEntropy{}, Sgd{.weight_decay = -1}), "weight_decay", "-1");
    CHECK_ERROR(InputError, train(network, examples, CrossEntropy{}, Adam{.epsilon = 0}), "epsilon", "0");
    CHECK_ERROR(InputError, predict(network, examples, -1), "batch", "-1");
}

TEST_CASE("Reinitialising weights leaves Gabor filters unchanged") {
    auto network = make_network<Sequential<GaborBank<Window{5, 3}>, Linear<2>>>(Cpu{}, tiny_clip_shape);
    const auto before = get_all_parameters(network);
    initialise_weights(network, WeightInitializer::he, Seed{1});
    CHECK((network.get_parameter("0.weight") == before[0]));
    CHECK((network.get_parameter("1.weight") != before[1]));
    CHECK(network.get_parameter("1.bias") == std::vector<float>(2));
}

TEST_CASE("Saved weights round-trip, and mismatched names and shapes are listed by layer") {
    const TemporaryDirectory directory;
    const auto network = make_network<TinyModel>(Cpu{}, tiny_clip_shape, Seed{1});
    save_weights(directory / "w", network);
    CHECK(SafetensorsReader(directory / "w").shape("edges.0.weight") == std::vector<Index>{4, 1, 2, 3, 3});
    auto loaded_network = make_network<TinyModel>(Cpu{}, tiny_clip_shape, Seed{2});
    load_weights(loaded_network, directory / "w");
    CHECK((get_all_parameters(loaded_network) == get_all_parameters(network)));
    auto longer_input_network = make_network<TinyModel>(Cpu{}, {1, 4, 6, 6});
    const auto rename_bias = [](const std::string& name) { return name == "out.bias" ? "head.bias" : name; };
    CHECK_ERROR(InputError, load_weights(longer_input_network, directory / "w", rename_bias), "w: ", "out.weight",
                "2 x 12", "2 x 8", "out.bias", "head.bias");
    CHECK_ERROR(InputError, extract(network, std::vector{make_constant_clip({1, 9, 6, 6}, 0)}),
                std::string(get_fault_message(Fault::input_size_mismatch)));
    CHECK(extract(network, std::vector{make_constant_clip({1, 1, 6, 6}, 0)}).cols() == 2);
}

TEST_CASE("Layers are pooled over space and combined over windows, for any batch size") {
    const LearnedModel model{Architecture::model4, {"a", "b"}, 1, 2, 2, 2};
    const auto network = make_network<Named<"same", ReLU>>(Cpu{});
    std::vector<float> values{1, 2, 3, 10, 0, 0, 0, 4, 5, 5, 5, 5, 8, 0, 2, 6, 99, 99, 99, 99};
    const std::vector<StreamInputs> videos{{make_clip("long", Shape{1, 5, 2, 2}, values)},
                                           {make_clip("still", Shape{1, 1, 2, 2}, {4, 3, 2, 1})}};
    const auto compute_row = [&](SpatialPooling space, WindowPooling windows, Index video = 0) {
        const auto selected_videos =
            windows == WindowPooling::concatenate ? std::vector<StreamInputs>(1, videos[0]) : videos;
        const Matrix<float> rows =
            layer_features(network, model, selected_videos, {{}, space, windows, GENERATE(1, 16)})[0].second;
        return std::vector(rows.row(video).begin(), rows.row(video).end());
    };
    // The windows hold frames 1 and 2, 3 and 4, and 4 and 5. In the mean, the last is weighted by its one new frame.
    CHECK(compute_row(SpatialPooling::maximum, WindowPooling::concatenate) == std::vector<float>{10, 4, 5, 8, 8, 99});
    CHECK(compute_row(SpatialPooling::median, WindowPooling::maximum) == std::vector<float>{5, 99});
    const std::vector<float> means = compute_row(SpatialPooling::mean, WindowPooling::mean);
    CHECK(means.at(0) == within_abs((2 * 4 + 2 * 5 + 4) / 5.0, 1e-5));
    CHECK(means.at(1) == within_abs((2 * 1 + 2 * 4 + 99) / 5.0, 1e-5));
    CHECK(compute_row(SpatialPooling::median, WindowPooling::mean, 1) == std::vector<float>{2.5, 2.5});
    CHECK_ERROR(InputError, layer_features(network, model, videos, {.windows = WindowPooling::concatenate}), "still",
                "long", "1", "3");
}

TEST_CASE("A window's flow is stacked and encoded as Peng's code does, and its frame is the sixth") {
    LearnedModel model{Architecture::two_stream, {"a", "b"}, 1, 1, 1, 2};
    model.scaling = InputScaling::make_peng_scaling();
    std::vector<float> input(4);
    model.prepare_input(InputModality::flow, std::vector<float>{0, 0.26F, -40, 40}, input);
    CHECK(input == std::vector<float>{-1, -128, 2, 127});
    model.prepare_input(InputModality::colour, std::vector<float>{1, 0, 0}, input);
    CHECK(input[0] == within_abs(255 - 123.68, 1e-4));
    CHECK(LearnedModel::make_published(Architecture::spatial, {}).get_frame_range(InputModality::colour, 20) ==
          Range{25, 26});
    CHECK(LearnedModel::make_published(Architecture::spatial, {}).count_windows(90, 10) == 9);
}

}  // namespace
}  // namespace dorsal::test
