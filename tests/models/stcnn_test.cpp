#include "dorsal/models/held_out.hpp"
#include "dorsal/models/stcnn_file.hpp"
#include "dorsal/stimuli/action_set.hpp"
#include "support/networks.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

stimuli::ActionSet make_small_action_set(Index actors, std::vector<double> views) {
    return stimuli::action_set({.actors = actors, .views = std::move(views), .shape = {1, 16, 64, 56}});
}

Clip mirror_clip(const Clip& clip) {
    ClipWindow window(clip);
    const auto frames = window.read({0, clip.shape.time});
    std::vector<float> values(frames.begin(), frames.end());
    for (auto row = values.begin(); row != values.end(); row += clip.shape.width)
        std::reverse(row, row + clip.shape.width);
    return make_clip(clip.name, clip.shape, values);
}

TEST_CASE("Model 1 matches PyTorch") {
    const nlohmann::json expected = read_reference_values()["model1"];
    const Shape shape{1, 12, 75, 54};
    const std::vector<double> pixels = make_test_values(1, shape.size());
    const std::vector clips{make_clip("noise", shape, {pixels.begin(), pixels.end()})};
    const auto check_precision = [&]<class T>(T tolerance) {
        auto network = make_network<T>(Cpu{.algorithm = Algorithm::spectral},
                                       tacchetti::Model1{{}, tacchetti::Conv2{{2}, {2}, {2}}, {}});
        for (Index bank = 0; bank < 3; ++bank) {
            std::vector<T> templates;
            for (const double value :
                 make_test_values(2 + bank, 2 * tacchetti::template_windows[bank].count_cells() * 72))
                templates.push_back(static_cast<T>(std::pow(value, 4)));
            network.set_parameter(format_text("conv2.{}.templates", bank), templates);
        }
        CHECK(compute_max_relative_error(compute_outputs(network, clips), expected["features"]) < tolerance);
        const std::vector<double> pool1 = compute_outputs(network.up_to("pool1"), clips);
        std::vector<double> sampled;
        for (std::size_t index = 0; index < pool1.size(); index += 9973) sampled.push_back(pool1[index]);
        CHECK(compute_max_relative_error(sampled, expected["pool1"]) < tolerance);
    };
    check_precision(1e-11);
    check_precision(2e-6F);
}

TEST_CASE("The temporal envelope has the published values") {
    const std::array published{0.0582, 0.1444, 0.1232, 0.0391, -0.0351};
    for (int age = 1; age <= 5; ++age) CHECK(compute_temporal_envelope(age) == within_abs(published[age - 1], 5e-5));
}

TEST_CASE("Each template is the Pool1 patch at its origin, and has the maximum response on its source clip") {
    const Cpu cpu;
    auto clips = stimuli::action_set({.actors = 1, .views = {45}, .shape = {1, 90, 80, 56}}).clips;
    clips.resize(2);
    const Placement placement = GENERATE(Placement::uniform, Placement::motion);
    const Stcnn model = sample_stcnn(cpu, clips, {.templates = 24, .placement = placement});
    const auto network = make_network(cpu, model);
    const Matrix<float> features = extract(network, clips);
    const std::array pool1{activations(network.up_to("pool1"), clips[0]),
                           activations(network.up_to("pool1"), clips[1])};
    Index column = 0;
    for (const TemplateBank& bank : model.banks) {
        const Index side = bank.window.space;
        for (Index index = 0; index < bank.count(); ++index) {
            const TemplateOrigin& origin = bank.origins[index];
            std::vector<double> patch;
            for (Index cell = 0; cell < bank.window.count_cells(); ++cell) {
                const float* cell_values = &pool1[origin.clip][origin.band](
                    origin.frame + cell / side / side, origin.row + cell / side % side, origin.column + cell % side, 0);
                patch.insert(patch.end(), cell_values, cell_values + 72);
            }
            const auto template_begin = bank.values.begin() + index * bank.get_template_size();
            CHECK(compute_max_relative_error({template_begin, template_begin + bank.get_template_size()}, patch) <
                  1e-6);
            const double squared_norm = std::inner_product(patch.begin(), patch.end(), patch.begin(), 0.0);
            CHECK(features(origin.clip, column) == within_abs(squared_norm / (squared_norm + norm_epsilon), 1e-4));
            ++column;
        }
    }
}

TEST_CASE("512 templates make the paper's 60 groups of 8 or 9, each spanning all five views") {
    const stimuli::ActionSet dataset = make_small_action_set(4, {0, 45, 90, 135, 180});
    const Labels groups = dataset.actors.crossed_with(dataset.actions);
    std::map<std::pair<Index, Index>, std::multiset<Index>> views;
    std::array<Index, 3> size_9_group_counts{};
    for (const auto& request : detail::plan_template_requests(groups, dataset.views, {})) {
        auto& group_views = views[{request.bank, groups[request.candidates[0]]}];
        group_views.insert(dataset.views[request.candidates[0]]);
        size_9_group_counts[request.bank] += group_views.size() == 9 ? 1 : 0;
    }
    CHECK(views.size() == 60);
    CHECK(size_9_group_counts == std::array<Index, 3>{11, 11, 10});
    for (const auto& [group, group_views] : views) {
        CHECK(group_views.size() >= 8);
        CHECK(group_views.size() <= 9);
        CHECK(std::set(group_views.begin(), group_views.end()).size() == 5);
    }
}

TEST_CASE("Sampling depends only on its seed, and skips blank clips") {
    std::vector<Clip> clips = make_small_action_set(1, {0}).clips;
    clips[0] = make_constant_clip(clips[0].shape, 0.5F);
    const Sampling options{.templates = 15, .groups = {"blank", "a", "a", "b", "b"}};
    const Stcnn model = sample_stcnn(Cpu{.threads = 1}, clips, options);
    CHECK(model.banks[2].values == sample_stcnn(Cpu{.threads = 3}, clips, options).banks[2].values);
    CHECK(model.origins() !=
          sample_stcnn(Cpu{}, clips, {.templates = 15, .groups = options.groups, .seed = Seed{1}}).origins());
    for (const TemplateOrigin& origin : model.origins()) {
        CHECK(origin.clip != 0);
        CHECK(origin.group == options.groups.name_of(origin.clip));
    }
    CHECK_ERROR(InputError, sample_stcnn(Cpu{}, {clips.data(), 1}, {.templates = 3}), "constant", "30");
    CHECK_ERROR(OutOfMemoryError, sample_stcnn(Cpu{}, clips, {.templates = 1'000'000}), "1000000");
    CHECK_ERROR(InputError, sample_stcnn(Cpu{}, std::vector{make_constant_clip({1, 20, 51, 200}, 1)}), "200 x 51");
}

TEST_CASE(
    "Models 2 and 3 take maxima of model 1's features, and a mirrored model is invariant to left-right reflection") {
    const Cpu cpu;
    const stimuli::ActionSet dataset = make_small_action_set(1, {90});
    Stcnn model = sample_stcnn(cpu, dataset.clips, {.templates = 30, .groups = dataset.actions});
    const Matrix<float> unpooled = extract(make_network(cpu, model), dataset.clips);
    for (const Grouping grouping : {Grouping::structured, Grouping::unstructured}) {
        model.groups = template_groups(model, grouping);
        const Matrix<float> pooled = extract(make_network(cpu, model), dataset.clips);
        REQUIRE(pooled.cols() == 15);
        Index homogeneous_group_count = 0;
        for (Index group = 0; group < 15; ++group) {
            const std::vector<Index>& pair = model.groups->groups()[group];
            CHECK(pooled.col(group) == unpooled.col(pair[0]).cwiseMax(unpooled.col(pair[1])));
            homogeneous_group_count += model.origins()[pair[0]].group == model.origins()[pair[1]].group ? 1 : 0;
        }
        CHECK((homogeneous_group_count == 15) == (grouping == Grouping::structured));
    }
    const std::vector mirror_pair{dataset.clips[4], mirror_clip(dataset.clips[4])};
    for (const bool mirror : {false, true}) {
        model.mirror = mirror;
        const Matrix<float> features = extract(make_network(cpu, model), mirror_pair);
        CHECK(features.row(0).isApprox(features.row(1), 1e-5F) == mirror);
    }
}

TEST_CASE("A sampled model runs on a backend whose buffers the host cannot read") {
    Random random(Seed{1});
    const std::vector clips{make_random_clip({1, 1, 52, 52}, random)};
    const Stcnn model = sample_stcnn(ReferenceBackend{}, clips, {.templates = 3});
    CHECK(compute_max_relative_error(compute_outputs(make_network(Cpu{}, model), clips), {1, 1, 1}) < 1e-4);
    CHECK(extract(make_network(ReferenceBackend{}, model), clips).isApproxToConstant(1, 1e-4F));
}

TEST_CASE("Sparse and radial templates follow their formulas, with or without padding") {
    const Clip clip = make_small_action_set(1, {90}).clips[3];
    const Variant variant =
        GENERATE(Variant{.sparse = true}, Variant{.pad_conv2 = true, .sparse = true, .radial_width = 1},
                 Variant{.radial_width = 9});
    const Stcnn model = sample_stcnn(Cpu{}, std::vector{clip}, {.templates = 3, .variant = variant});
    const auto network = make_network(Cpu{}, model);
    const auto pool1 = activations(network.up_to("pool1"), clip)[0];
    const auto conv2 = activations(network.up_to("conv2"), clip)[0];
    const Index margin = variant.pad_conv2 ? 4 : 0;
    REQUIRE(static_cast<Index>(conv2.shape()[1]) == 31 - 8 + 2 * margin);
    for (const Index corner : {0, 9, 14}) {
        double dot_product = 0;
        double template_squared_norm = 0;
        double patch_squared_norm = 0;
        for (Index cell = 0; cell < Index{3} * 9 * 9; ++cell) {
            const float* weights = &model.banks[0].values[72 * cell];
            const Index y = corner + cell / 9 % 9 - margin;
            const Index x = corner + cell % 9 - margin;
            for (Index channel = 0; channel < 72; ++channel) {
                if (variant.sparse && weights + channel != std::max_element(weights, weights + 72)) continue;
                const double value = std::min(x, y) < 0 ? 0 : pool1(5 + cell / 81, y, x, channel);
                dot_product += weights[channel] * value;
                template_squared_norm += weights[channel] * weights[channel];
                patch_squared_norm += value * value;
            }
        }
        CHECK(conv2(5, corner, corner, 0) ==
              within_abs(variant.radial_width > 0
                             ? std::exp(-(template_squared_norm + patch_squared_norm - 2 * dot_product) /
                                        (2 * std::pow(variant.radial_width, 2)))
                             : dot_product / std::sqrt((template_squared_norm + 1e-3) * (patch_squared_norm + 1e-3)),
                         1e-4));
    }
}

TEST_CASE(
    "Separate bands and concatenated frames contain the default features, and an unpadded Conv1 shrinks the bands") {
    const std::vector clips{make_small_action_set(1, {90}).clips[3]};
    Stcnn model = sample_stcnn(Cpu{}, clips, {.templates = 3, .variant = {.pad_conv2 = true}});
    const auto compute_features = [&](TemporalPooling temporal_pooling) {
        return TemplateResponses(Cpu{}, model, clips, {}, temporal_pooling).features({0}, Grouping::none);
    };
    const Matrix<float> per_frame_features = compute_features(TemporalPooling::concatenate);
    CHECK(per_frame_features.cols() == 14);
    CHECK(compute_features(TemporalPooling::mean)(0, 0) == within_abs(per_frame_features.mean(), 1e-6));
    model.variant.separate_bands = true;
    CHECK(compute_features(TemporalPooling::maximum).cols() == 2);
    CHECK(compute_features(TemporalPooling::maximum).maxCoeff() == within_abs(per_frame_features.maxCoeff(), 1e-6));
    CHECK(make_uninitialised_stcnn(Cpu{}, {.pad_conv1 = false})
              .up_to("pool1")
              .infer_output_shapes({tacchetti::paper_clip})[1]
              .shape == Shape{72, 60, 26, 13});
    CHECK(compute_temporal_envelope(1, Envelope::printed) == within_abs(0.058, 5e-4));
}

TEST_CASE("The mean over frames accepts clips of different lengths, and concatenation rejects them") {
    Random random(Seed{1});
    const std::vector clips{make_random_clip({1, 13, 52, 52}, random), make_random_clip({1, 11, 52, 52}, random)};
    Stcnn model = sample_stcnn(Cpu{}, clips, {.templates = 3});
    const auto compute_features = [&](std::span<const Clip> selected_clips, TemporalPooling temporal_pooling) {
        return TemplateResponses(Cpu{}, model, selected_clips, {}, temporal_pooling).features({0, 2}, Grouping::none);
    };
    const Matrix<float> means = compute_features(clips, TemporalPooling::mean);
    for (Index clip = 0; clip < 2; ++clip)
        CHECK(means.row(clip).isApprox(compute_features({&clips[clip], 1}, TemporalPooling::mean), 1e-5F));
    CHECK_ERROR(InputError, compute_features(clips, TemporalPooling::concatenate), clips[1].name, "features");
    CHECK_ERROR(InputError, compute_features({}, TemporalPooling::mean), "clip", "0");
    model.groups = ChannelGroups({{0, 1}, {2, 3}});
    CHECK_ERROR(InputError, make_network(Cpu{}, model), "groups", "3 templates");
}

TEST_CASE("A held-out actor does not influence its fold's templates or tuning") {
    stimuli::ActionSet dataset = make_small_action_set(3, {90});
    const auto run_classification = [&] {
        return classify(Cpu{}, dataset.clips, dataset.actions, dataset.actors, {.templates = 30});
    };
    const Classification before = run_classification();
    CHECK(before.cross_validation.accuracy > 0.6);
    Random random(Seed{2});
    for (Index clip = 0; clip < 5; ++clip) dataset.clips[clip] = make_random_clip(dataset.clips[clip].shape, random);
    const Classification after = run_classification();
    CHECK(after.folds[0].templates == 30);
    CHECK(after.folds[0].sigma == Approx(before.folds[0].sigma).epsilon(1e-4));
    CHECK(after.folds[1].sigma != Approx(before.folds[1].sigma).epsilon(1e-4));
}

TEST_CASE("By default, classes that mirror each other are still discriminated") {
    const stimuli::ActionSet dataset = make_small_action_set(3, {90, 270});
    const Classification result = classify(Cpu{}, dataset.clips, dataset.views, dataset.actors, {.templates = 30});
    CHECK(result.cross_validation.accuracy > 0.9);
    CHECK_FALSE(result.folds[0].mirrors_pooled);
}

/// Returns a literal version 1 file, with `old_text` replaced by `new_text` in its header. Every later release must
/// read version 1.
std::string make_version_1_file(const std::string& old_text = "", const std::string& new_text = "") {
    const std::string origin =
        R"([{"clip":4,"clip_name":"a.mp4","group":"walk","band":1,"frame":2,"row":3,"column":5}])";
    const std::string settings =
        R"({"longest_side":100,"frame_rate":12.5,"normalised":false,"mirror":true,"groups":[[0],[2]],)"
        R"("variant":{"envelope":0,"wavelength_per_sigma":0.7071067811865476,"conv1":0,"pad_conv1":true,)"
        R"("pad_conv2":false,"separate_bands":false,"sparse":false,"radial_width":0},"origins":[)" +
        origin + "," + origin + "," + origin + "]}";
    std::string header = R"({"__metadata__":{"format":"dorsal.stcnn","format_version":"1","settings":)" +
                         nlohmann::json(settings).dump() + R"(},
        "conv2.0.templates":{"dtype":"F32","shape":[1,3,9,9,72],"data_offsets":[0,69984]},
        "conv2.1.templates":{"dtype":"F32","shape":[1,7,17,17,72],"data_offsets":[69984,652608]},
        "conv2.2.templates":{"dtype":"F32","shape":[1,11,25,25,72],"data_offsets":[652608,2632608]}})";
    header.replace(header.find(old_text), old_text.size(), new_text);
    const std::uint64_t length = header.size();
    std::vector<float> values(2632608 / 4);
    std::ranges::iota(values, 0);
    return std::string(reinterpret_cast<const char*>(&length), 8) + header +
           std::string(reinterpret_cast<const char*>(values.data()), 2632608);
}

TEST_CASE("A version 1 model file loads completely, and round-trips through saving") {
    const TemporaryDirectory directory;
    save_stcnn(directory / "again.safetensors",
               load_stcnn(directory.write_file("old.safetensors", make_version_1_file())));
    for (const char* name : {"old.safetensors", "again.safetensors"}) {
        const Stcnn model = load_stcnn(directory / name);
        CHECK(model.preparation == Preparation{100, 12.5});
        CHECK(model.mirror);
        CHECK(model.match == Match::plain);
        CHECK(model.groups.value().groups() == std::vector<std::vector<Index>>{{0}, {2}});
        CHECK(model.origins() == std::vector<TemplateOrigin>(3, {4, "a.mp4", "walk", 1, 2, 3, 5}));
        CHECK(model.banks[1].values.front() == 17496);
        CHECK(model.banks[2].values.back() == 658151);
    }
}

TEST_CASE("An invalid model file is reported with its name and the cause") {
    const TemporaryDirectory directory;
    const auto load_content = [&](const std::string& content) {
        return load_stcnn(directory.write_file("m.safetensors", content));
    };
    CHECK_ERROR(InputError, load_content(make_version_1_file().substr(0, 100'000)), "m.safetensors", "truncated");
    CHECK_ERROR(InputError, load_content("file,action\na.mp4,walk\n"), "m.safetensors", "safetensors file");
    CHECK_ERROR(InputError, load_content(make_version_1_file("\"1\"", "\"2\"")), "version 2");
    CHECK_ERROR(InputError, load_content(make_version_1_file("dorsal.stcnn", "pt")), "dorsal fixed-template model");
    CHECK_ERROR(InputError, load_content(make_version_1_file("[1,3,9", "[2,3,9")), "conv2.0.templates", "[2,3,9,9,72]");
    CHECK_ERROR(InputError, load_content(make_version_1_file("[2]]", "[7]]")), "groups", "3 templates");
    CHECK_ERROR(InputError, load_content(make_version_1_file(R"(envelope\":0)", R"(envelope\":3)")), "envelope=3");
    CHECK_ERROR(InputError, load_content(make_version_1_file("mirror", "rorrim")), "m.safetensors", "'mirror'");
}

}  // namespace
}  // namespace dorsal::test
