#include "dorsal/models/model_kinds.hpp"
#include "support/networks.hpp"

namespace dorsal::test {
namespace {

/// Two blank videos of 64 x 64 pixels and 0.4 s, for a model with a grey input.
VideoSet make_blank_video_set() {
    const auto open_rows = [](const ModelInput&, Range rows, const ClipTransform&) {
        return std::vector<StreamInputs>(rows.size(), {make_constant_clip({1, 10, 64, 64}, 0)});
    };
    return {{{64, 64, 0.4}, {64, 64, 0.4}}, 25, open_rows};
}

TEST_CASE("A model source that is neither built in nor a file is an error") {
    CHECK_ERROR(InputError, find_model_kind("alexnt"), "\"alexnt\"", "alexnet");
    CHECK_ERROR(FileError, find_model_kind("absent.safetensors"), "absent.safetensors", "stcnn");
}

TEST_CASE("A feature model selects its representation by default, and rejects an unknown layer") {
    const auto select_layers = [](const std::string& source, const std::vector<std::string>& layers) {
        return make_feature_model(Cpu{}, {.source = source, .layers = layers}, make_blank_video_set()).layers;
    };
    CHECK(select_layers("stcnn", {}) == std::vector<std::string>{"features"});
    CHECK(select_layers("model4", {}) == std::vector<std::string>{"pool2"});
    CHECK(select_layers("model4", {"all"}).front() == "conv1");
    for (const char* source : {"stcnn", "model4", "pixels"})
        CHECK_ERROR(InputError, select_layers(source, {"conv9"}), "\"conv9\"");
}

TEST_CASE("Each setting that changes a model's features changes its dependencies") {
    const Labels labels(std::vector<std::string>{"a", "b"});
    const std::vector<FeatureModelSettings> variants{{},
                                                     {.frame_rate = 10},
                                                     {.seed = Seed{1}},
                                                     {.stcnn = {.template_count = 3}},
                                                     {.stcnn = {.grouping = Grouping::structured}},
                                                     {.stcnn = {.placement = Placement::motion}},
                                                     {.stcnn = {.match = Match::plain}},
                                                     {.stcnn = {.mirror = true}},
                                                     {.stcnn = {.longest_side = 64}},
                                                     {.stcnn = {.groups = labels}},
                                                     {.stcnn = {.views = labels}},
                                                     {.source = "pixels"},
                                                     {.source = "pixels", .frame_rate = 10},
                                                     {.source = "motion-energy"},
                                                     {.source = "recurrent"},
                                                     {.source = "model4"},
                                                     {.source = "model4", .frame_rate = 10},
                                                     {.source = "model4", .seed = Seed{1}},
                                                     {.source = "model4", .network = {.breadth = 0.5}},
                                                     {.source = "model4", .network = {.size = {80}}},
                                                     {.source = "model4", .network = {.frame_count = 20}},
                                                     {.source = "model4", .space = SpatialPooling::mean},
                                                     {.source = "model4", .windows = WindowPooling::maximum}};
    std::set<std::string> keys;
    for (const FeatureModelSettings& settings : variants)
        keys.insert(make_feature_model(Cpu{}, settings, make_blank_video_set()).dependencies.settings.dump());
    CHECK(keys.size() == variants.size());
}

TEST_CASE("The features of a sampled model depend on all videos, and those of an untrained one do not") {
    CHECK(make_feature_model(Cpu{}, {.source = "stcnn"}, make_blank_video_set()).dependencies.includes_all_videos);
    CHECK_FALSE(
        make_feature_model(Cpu{}, {.source = "model4"}, make_blank_video_set()).dependencies.includes_all_videos);
}

}  // namespace
}  // namespace dorsal::test
