#include "dorsal/report.hpp"

#include "dorsal/video.hpp"
#include "support/files.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("User text is escaped everywhere in a page") {
    const std::string unsafe_text = "<script>\"&'";
    report::Page page(unsafe_text);
    page.table({{unsafe_text}, {unsafe_text}});
    page.add_figure(report::make_confusion_figure(Matrix<Index>::Ones(1, 1), {unsafe_text}), unsafe_text);
    page.add_figure(report::rdm_figure(Rdm({1, 2, 3}), {unsafe_text, unsafe_text, "b"}), "");
    page.add_figure(
        report::make_bar_figure({{unsafe_text, -0.5, {-0.7, 0.1}}, {"undefined", not_a_number}}, unsafe_text), "");
    CHECK_THAT(page.html(), !contains_substring("<script"));
    CHECK_THAT(page.html(), !contains_substring("nan\""));
    CHECK_THAT(page.html(), contains_substring("&#60;script&#62;&#34;&#38;&#39;"));
}

TEST_CASE("An embedded frame decodes to its pixels") {
    const TemporaryDirectory directory;
    const std::string figure =
        report::make_frames_figure(make_clip("ramp", Shape{1, 1, 2, 2}, {0, 0.2F, 0.6F, 1})).code;
    const std::size_t start = figure.find("base64,") + 7;
    directory.write_file("encoded", figure.substr(start, figure.find('"', start) - start));
    const Clip decoded = video::open_clip(
        video::probe(directory.write_file("frame.png", directory.run_command("base64 -d encoded").standard_output)));
    ClipWindow window(decoded);
    const auto values = window.read({0, 1});
    CHECK(values[1] == within_abs(0.2, 0.004));
    CHECK(values[2] == within_abs(0.6, 0.004));
}

TEST_CASE("An infinite value is drawn at the end of the finite values' axis") {
    const auto draw_bars = [](double low) { return report::make_bar_figure({{"a", -1, {low, 1}}}, "score").code; };
    CHECK(draw_bars(-HUGE_VAL) == draw_bars(-1));
    const auto draw_curve = [](double last) {
        return report::make_curve_figure({0, 1}, {{"a", {1, last}}}, {"", ""}).code;
    };
    CHECK(draw_curve(HUGE_VAL) == draw_curve(1));
}

TEST_CASE("A model whose interval includes 0 has no significance star") {
    const auto draw_evaluation = [](double low) {
        const rsa::ModelFit fit{.score = 0.2, .interval = {low, 0.4}, .p = 0.04, .corrected_p = 0.04};
        return report::evaluation_figure({{fit}, {}, {}}, {"model"}, "score").code;
    };
    CHECK_THAT(draw_evaluation(0.01), contains_substring(">*<"));
    CHECK_THAT(draw_evaluation(-0.01), !contains_substring(">*<"));
}

TEST_CASE("Text columns are aligned by code points, for rows of any length") {
    CHECK(report::format_aligned_table({{"90\u00b0", "a"}, {"180", "b", "c"}}) == "90\u00b0   a\n180   b   c");
    CHECK(report::format_percent(not_a_number) == "undefined");
}

}  // namespace
}  // namespace dorsal::test
