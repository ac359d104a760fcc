#include "dorsal/flow.hpp"

#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("Each method estimates a texture's displacement, in the file's pixels") {
    const TemporaryDirectory directory;
    const auto info = video::probe(
        directory.run_ffmpeg("-f lavfi -i "
                             "\"color=s=128x96:r=10:d=0.3,format=gray,geq=lum=128+50*sin((X-2*N)/4)*cos((Y+N)/"
                             "5)+40*sin((X-2*N+Y+N)/7)\" -c:v ffv1",
                             "a.mkv"));
    LearnedModel model{Architecture::temporal, {"a", "b"}, 1, 24, 20, 2};
    model.flow = {GENERATE(FlowMethod::lucas_kanade, FlowMethod::farneback, FlowMethod::dis), GENERATE(0, 64)};
    const Clip flow = video::open_stream_inputs(info, model)[0];
    REQUIRE(flow.shape == Shape{2, 3, 24, 20});
    ClipWindow window(flow);
    const auto values = window.read({0, 3});
    const Index centre_index = Index{2} * (12 * 20 + 10);
    CHECK(values[centre_index] == 0);
    CHECK(values[2 * flow.shape.get_frame_size() + centre_index] == within_abs(2, 0.25));
    CHECK(values[2 * flow.shape.get_frame_size() + centre_index + 1] == within_abs(-1, 0.25));
}

TEST_CASE("Precomputed flow may omit the first frame") {
    const auto read_flow = [] { return Array{{2, 1, 1, 2}, {1, 2, 3, 4}}; };
    const Clip clip = video::make_precomputed_flow_clip("f.npy", read_flow, 3, 1, 1);
    ClipWindow window(clip);
    const auto values = window.read({0, 3});
    CHECK(std::vector(values.begin(), values.end()) == std::vector<float>{0, 0, 1, 2, 3, 4});
    CHECK_ERROR(InputError, video::make_precomputed_flow_clip("f.npy", read_flow, 9, 1, 1), "f.npy", "9 or 8",
                "2 x 1 x 1 x 2");
}

TEST_CASE("RGB values are decoded correctly for each colour matrix and range") {
    const TemporaryDirectory directory;
    const auto [arguments, name] = GENERATE(table<std::string, std::string>(
        {{"", "rgb.png"},
         {"-q:v 1", "full.jpg"},
         {"-pix_fmt yuv420p -c:v ffv1", "601.mkv"},
         {"-vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv420p -c:v ffv1", "709.mkv"}}));
    INFO(name);
    const auto info = video::probe(
        directory.run_ffmpeg("-f lavfi -i color=0xE06020:s=32x24,format=rgb24 -frames:v 1 " + arguments, name));
    const bool is_lossless = name == "rgb.png";
    const Clip clip = video::open_clip(info, is_lossless ? Shape{3, 1, 24, 32} : Shape{3, 1, 5, 7}, 0);
    ClipWindow window(clip);
    const auto values = window.read({0, 1}).last(3);
    for (int channel = 0; channel < 3; ++channel)
        CHECK(255 * values[channel] == within_abs(std::array{0xE0, 0x60, 0x20}[channel], is_lossless ? 1e-4 : 3));
}

}  // namespace
}  // namespace dorsal::test
