#include "dorsal/video.hpp"

#include <boost/crc.hpp>

#include "dorsal/io/manifest.hpp"
#include "support/files.hpp"

namespace dorsal::test {
namespace {

std::vector<float> read_all_frames(const Clip& clip) {
    ClipWindow window(clip);
    const auto values = window.read({0, clip.shape.time});
    return {values.begin(), values.end()};
}

Clip open_file(const Path& path, const Preparation& preparation = {}) {
    video::silence_ffmpeg();
    return video::open_clip(video::probe(path), preparation);
}

/// Frame n has grey level 10 n.
std::string make_counter_source(const std::string& rate, int frame_count, const std::string& extra_filters = "") {
    return format_text("-f lavfi -i \"color=s=32x32:r={},format=gray,geq=lum=10*N,trim=end_frame={}{}\"", rate,
                       frame_count, extra_filters);
}

std::vector<long> read_frame_indices(const Clip& clip) {
    const std::vector<float> values = read_all_frames(clip);
    std::vector<long> indices(clip.shape.time);
    for (Index frame = 0; frame < clip.shape.time; ++frame)
        indices[frame] = std::lround(25.5 * values[frame * clip.shape.get_frame_size()]);
    return indices;
}

TEST_CASE("Frames are decoded once each and in order, in any container") {
    const TemporaryDirectory directory;
    const std::string name = GENERATE("b.mp4", "b.mkv", "b.avi", "b.ts", "b.h264", "odd: 100%d \u00e9.mov");
    const Path file = directory.run_ffmpeg(
        make_counter_source("30000/1001", 24) + " -pix_fmt yuv420p -c:v libx264 -bf 2 -crf 5", name);
    CHECK(read_frame_indices(open_file(file)) == make_indices(24));
}

TEST_CASE("Clips are resampled by timestamp") {
    const TemporaryDirectory directory;
    const Path constant_rate_file = directory.run_ffmpeg(make_counter_source("30", 9) + " -c:v ffv1", "steady.mkv");
    CHECK(read_frame_indices(open_file(constant_rate_file, {.frame_rate = 10})) == std::vector<long>{0, 3, 6});
    CHECK(read_frame_indices(open_file(constant_rate_file, {.frame_rate = 60})) ==
          std::vector<long>{0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8});
    const Path variable_rate_file = directory.run_ffmpeg(
        make_counter_source("10", 9, ",select='not(between(n,2,4))'") + " -fps_mode passthrough -c:v ffv1",
        "gappy.mkv");
    CHECK(read_frame_indices(open_file(variable_rate_file, {.frame_rate = 10})) ==
          std::vector<long>{0, 1, 1, 1, 1, 5, 6, 7, 8});

    const Path still_image = directory.run_ffmpeg(make_counter_source("50", 1), "still.png");
    const Path low_rate_file = directory.run_ffmpeg(make_counter_source("10", 3) + " -c:v ffv1", "slow.mkv");
    CHECK(open_file(still_image, {.frame_rate = 100}).shape.time == 1);
    CHECK(video::most_common_rate(video::probe(
              {still_image, still_image, still_image, low_rate_file, constant_rate_file, low_rate_file})) == 10);
}

TEST_CASE("Missing frames do not lower the frame rate of a clip") {
    const TemporaryDirectory directory;
    const std::string name = GENERATE("gaps.mp4", "gaps.mkv");
    const std::string source = make_counter_source("30", 12, ",select='not(between(n,3,4)+eq(n,8))'");
    const Path file = directory.run_ffmpeg(source + " -fps_mode vfr -pix_fmt yuv420p -c:v libx264 -crf 5", name);
    CHECK(video::probe(file).frame_rate == 30);
    CHECK(read_frame_indices(open_file(file)) == std::vector<long>{0, 1, 2, 2, 2, 5, 6, 7, 7, 9, 10, 11});
}

TEST_CASE("Mostly irregular intervals give the mean frame rate") {
    CHECK(video::detail::estimate_frame_rate({0, 0.001, 0.002, 0.003, 0.5, 1}) == within_abs(5));
}

TEST_CASE("An animated WebP file is reported as unsupported") {
    const TemporaryDirectory directory;
    const Path file = directory.run_ffmpeg(make_counter_source("10", 3) + " -c:v libwebp_anim", "clip.webp");
    CHECK_ERROR(InputError, open_file(file), "clip.webp", "animated WebP");
}

TEST_CASE("An outlier frame rate does not determine the common rate") {
    const auto select_rate = [](std::initializer_list<double> rates) {
        std::vector<video::VideoInfo> infos;
        for (const double rate : rates) infos.push_back({.path = {}, .times = {0, 1}, .frame_rate = rate});
        return video::most_common_rate(infos);
    };
    CHECK(select_rate({29.91, 240, 30.02, 240, 29.97}) == 29.97);
    CHECK(select_rate({1, 240, 25}) == 25);
    CHECK(select_rate({}) == 25);
}

TEST_CASE("Grey levels match the displayed levels for any range, bit depth or alpha") {
    const TemporaryDirectory directory;
    int file_count = 0;
    const auto decode_level = [&](const std::string& colour, const std::string& options, const std::string& extension) {
        const std::string name = std::to_string(file_count) + extension;
        ++file_count;
        const std::string arguments =
            format_text("-f lavfi -i color={}:s=32x32,format=rgba -frames:v 1 {}", colour, options);
        return read_all_frames(open_file(directory.run_ffmpeg(arguments, name)))[100];
    };
    for (const char* format :
         {"yuv420p", "yuv444p10le", "gray", "gray16le", "bgr0", "yuv420p -color_range pc -vf scale=out_range=pc"}) {
        INFO(format);
        const std::string options = format_text("-c:v ffv1 -pix_fmt {}", format);
        CHECK(decode_level("black", options, ".mkv") == within_abs(0, 0.005));
        CHECK(decode_level("white", options, ".mkv") == within_abs(1, 0.005));
        CHECK(decode_level("red", options, ".mkv") == within_abs(0.299, 0.005));
    }
    CHECK(decode_level("0x404040", "", ".jpg") == within_abs(0.251, 0.005));
    CHECK(decode_level("white@0.5", "", ".png") == within_abs(0.5, 0.005));
    CHECK(decode_level("white", "-pix_fmt pal8", ".png") ==
          within_abs(252.0 / 255, 0.005));  // The palette's brightest.
    CHECK(decode_level("white", "-pix_fmt monob", ".png") == within_abs(1, 0.005));
}

/// Returns the RGB values of the first frame's first pixel.
std::vector<float> read_first_colour(const Path& path) {
    video::silence_ffmpeg();
    std::vector<float> values = read_all_frames(video::open_clip(video::probe(path), Shape{3, 1, 16, 16}, 0));
    values.resize(3);
    return values;
}

TEST_CASE("A colour and its luma do not depend on the colour matrix or the range") {
    const TemporaryDirectory directory;
    const std::string encoding =
        GENERATE("-pix_fmt bgr0", "-vf scale=out_color_matrix=bt601,format=yuv420p",
                 "-vf scale=out_color_matrix=bt709,format=yuv420p -colorspace bt709",
                 "-vf scale=out_color_matrix=bt709:out_range=pc,format=yuv444p -colorspace bt709 -color_range pc",
                 "-vf scale=out_color_matrix=bt2020,format=yuv420p10le -colorspace bt2020nc");
    INFO(encoding);
    const Path file = directory.run_ffmpeg(
        "-f lavfi -i color=0x28c83c:s=64x48,format=rgb24 -frames:v 1 -c:v ffv1 " + encoding, "green.mkv");
    const std::vector<float> colour = read_first_colour(file);
    CHECK(255 * colour[0] == within_abs(40, 2.5));
    CHECK(255 * colour[1] == within_abs(200, 2.5));
    CHECK(255 * colour[2] == within_abs(60, 2.5));
    CHECK(255 * read_all_frames(open_file(file))[0] == within_abs(0.299 * 40 + 0.587 * 200 + 0.114 * 60, 2));
}

TEST_CASE("The range is preserved for limited-range grey video and for large photographs") {
    const TemporaryDirectory directory;
    const Path limited_range_file = directory.write_file(
        "limited.y4m", "YUV4MPEG2 W16 H16 F25:1 Ip A1:1 Cmono XCOLORRANGE=LIMITED\nFRAME\n" + std::string(256, 60));
    CHECK(read_all_frames(open_file(limited_range_file))[0] == within_abs((60.0 - 16) / 219, 0.005));
    CHECK(read_first_colour(limited_range_file)[0] == within_abs((60.0 - 16) / 219, 0.005));
    const Path large_file =
        directory.run_ffmpeg("-f lavfi -i color=0x1e1e1e:s=2048x1536,format=rgb24 -frames:v 1 -q:v 1", "large.jpg");
    CHECK(255 * read_all_frames(open_file(large_file, {.longest_side = 16}))[0] == within_abs(30, 1.5));
    CHECK(255 * read_first_colour(large_file)[0] == within_abs(30, 1.5));
}

TEST_CASE("An unsupported colour matrix is rejected") {
    const TemporaryDirectory directory;
    const Path file =
        directory.run_ffmpeg("-f lavfi -i color=red:s=32x32 -frames:v 1 -c:v ffv1 -colorspace ycgco", "v.mkv");
    CHECK_ERROR(InputError, open_file(file), "v.mkv",
                format_text("{} of ITU-T H.273", static_cast<int>(AVCOL_SPC_YCGCO)));
}

TEST_CASE("HDR video gives the levels of a standard display") {
    const TemporaryDirectory directory;
    // Limited-range codes of 10 bits. BT.2408 puts an 18% grey card at 26 cd/m2, which is 38% in both PQ and HLG.
    const double grey_card = std::pow(26.0 / 203, 1 / 2.4);
    const auto [transfer, code, expected] =
        GENERATE_COPY(table<std::string, int, double>({{"smpte2084", 64, 0},
                                                       {"smpte2084", 397, grey_card},
                                                       {"smpte2084", 940, 1},
                                                       {"arib-std-b67", 396, grey_card}}));
    INFO(transfer << " " << code);
    const Path file =
        directory.run_ffmpeg(format_text("-f lavfi -i color=s=32x32,format=yuv444p10le,geq=lum={}"
                                         ":cb=512:cr=512 -vf setparams=color_trc={}"
                                         ":color_primaries=bt2020:colorspace=bt2020nc:range=tv -frames:v 1 -c:v ffv1",
                                         code, transfer),
                             "hdr.mkv");
    CHECK(read_all_frames(open_file(file))[0] == within_abs(expected, 0.005));
    CHECK(read_first_colour(file)[2] == within_abs(expected, 0.005));
}

TEST_CASE("Transparent pixels are black in every format, and their colour does not affect scaling") {
    const TemporaryDirectory directory;
    const auto [name, encoding] = GENERATE(
        table<std::string, std::string>({{"v.png", ""},
                                         {"v.tif", ""},
                                         {"vp9.webm", "-c:v libvpx-vp9 -lossless 1 -pix_fmt yuva420p"},
                                         {"vp8.webm", "-c:v libvpx -auto-alt-ref 0 -b:v 5M -pix_fmt yuva420p"}}));
    INFO(name);
    // Opaque stripes of level 100 alternate with transparent white ones.
    const Path file = directory.run_ffmpeg(
        "-f lavfi -i \"color=s=64x64,format=gbrap,geq=r='100+155*mod(X,2)':g='100+155*mod(X,2)':b='100+155*mod(X,2)':"
        "a='255-255*mod(X,2)',format=rgba\" -frames:v 1 " +
            encoding,
        name);
    CHECK(255 * read_all_frames(open_file(file, {.longest_side = 8}))[36] == within_abs(50, 3));
}

TEST_CASE("A black shape on a transparent background is rejected") {
    const TemporaryDirectory directory;
    const Path file = directory.run_ffmpeg(
        "-f lavfi -i \"color=s=64x64,format=gbrap,geq=r=0:g=0:b=0:a='255*lt(X,32)',format=rgba\" -frames:v 1",
        "shape.png");
    CHECK_ERROR(InputError, open_file(file), "shape.png", "alpha 0 to 255");
}

TEST_CASE("Frames keep their display aspect ratio, and are downscaled but never upscaled") {
    const TemporaryDirectory directory;
    const Path wide_file = directory.run_ffmpeg("-f lavfi -i testsrc=s=200x100:d=0.2,setsar=2", "wide.mp4");
    CHECK(open_file(wide_file).shape == Shape{1, 5, 48, 192});
    CHECK(open_file(wide_file, {.longest_side = 1000}).shape == Shape{1, 5, 100, 400});
    CHECK_ERROR(InputError, open_file(wide_file, {.longest_side = 0}), "longest side", "0");
}

/// Returns the mean absolute difference between dorsal's first frame and the ffmpeg program's, which is oriented as
/// in a player.
double compute_difference_from_ffmpeg(const Path& file) {
    const TemporaryDirectory directory;
    const Clip clip = open_file(file, {.longest_side = 64});
    const std::string arguments =
        format_text("-i {} -frames:v 1 -vf scale={}:{}:flags=bicubic+accurate_rnd -pix_fmt gray -f rawvideo",
                    quote_path(file), clip.shape.width, clip.shape.height);
    const std::string expected = read_file(directory.run_ffmpeg(arguments, "frame"));
    const std::vector<float> values = read_all_frames(clip);
    double total = 0;
    for (Index i = 0; i < clip.shape.get_frame_size(); ++i)
        total += std::abs(values[i] - static_cast<unsigned char>(expected.at(i)) / 255.0);
    return total / static_cast<double>(clip.shape.get_frame_size());
}

TEST_CASE("Photographs are rotated and reflected according to their EXIF orientation") {
    const TemporaryDirectory directory;
    const std::string jpeg = read_file(directory.run_ffmpeg("-f lavfi -i testsrc=s=64x48 -frames:v 1", "plain.jpg"));
    for (char orientation = 1; orientation <= 8; ++orientation) {
        std::string exif(
            "\xff\xe1\0\x22"
            "Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0?\0\0\0\0\0\0\0",
            36);
        exif[28] = orientation;
        const Path file = directory.write_file("oriented.jpg", jpeg.substr(0, 2) + exif + jpeg.substr(2));
        CHECK(open_file(file).shape.width == (orientation <= 4 ? 64 : 48));
        CHECK(compute_difference_from_ffmpeg(file) < 0.01);
    }
}

std::string encode_unsigned(std::size_t value, int byte_count) {
    std::string bytes;
    for (int index = byte_count - 1; index >= 0; --index) bytes += static_cast<char>(value >> (8 * index));
    return bytes;
}

/// A big-endian TIFF directory of SHORT values.
std::string encode_tiff_directory(const std::vector<std::pair<int, int>>& entries, std::size_t next_offset = 0) {
    std::string bytes = encode_unsigned(entries.size(), 2);
    for (const auto& [tag, value] : entries)
        bytes += encode_unsigned(tag, 2) + encode_unsigned(3, 2) + encode_unsigned(1, 4) + encode_unsigned(value, 2) +
                 encode_unsigned(0, 2);
    return bytes + encode_unsigned(next_offset, 4);
}

/// Pages of 3 x 2 grey pixels, whose levels are 0, 10, ... 50.
std::string encode_tiff(int orientation, int page_count) {
    std::string bytes = std::string("MM\0*", 4) + encode_unsigned(14, 4) + std::string{0, 10, 20, 30, 40, 50};
    const std::vector<std::pair<int, int>> entries{{256, 3}, {257, 2},           {258, 8}, {259, 1}, {262, 1},
                                                   {273, 8}, {274, orientation}, {277, 1}, {278, 2}, {279, 6}};
    const std::size_t directory_size = encode_tiff_directory(entries).size();
    for (int page = 1; page <= page_count; ++page)
        bytes += encode_tiff_directory(entries, page < page_count ? bytes.size() + directory_size : 0);
    return bytes;
}

std::vector<long> read_levels(const Path& path) {
    std::vector<long> levels;
    for (const float value : read_all_frames(open_file(path))) levels.push_back(std::lround(25.5 * value));
    return levels;
}

TEST_CASE("TIFF and PNG files are rotated and reflected according to their orientation tag") {
    const TemporaryDirectory directory;
    // By TIFF 6.0, section 8.
    const std::vector<std::vector<long>> expected{{0, 1, 2, 3, 4, 5}, {2, 1, 0, 5, 4, 3}, {5, 4, 3, 2, 1, 0},
                                                  {3, 4, 5, 0, 1, 2}, {0, 3, 1, 4, 2, 5}, {3, 0, 4, 1, 5, 2},
                                                  {5, 2, 4, 1, 3, 0}, {2, 5, 1, 4, 0, 3}};
    directory.write_file("plain.tif", encode_tiff(1, 1));
    const std::string png = read_file(directory.run_ffmpeg("-i plain.tif", "plain.png"));
    constexpr std::size_t png_header_size = 33;
    for (int orientation = 1; orientation <= 8; ++orientation) {
        INFO(orientation);
        CHECK(read_levels(directory.write_file("oriented.tif", encode_tiff(orientation, 1))) ==
              expected[orientation - 1]);
        const std::string body =
            std::string("eXIfMM\0*", 8) + encode_unsigned(8, 4) + encode_tiff_directory({{274, orientation}});
        boost::crc_32_type crc;
        crc.process_bytes(body.data(), body.size());
        const std::string chunk = encode_unsigned(body.size() - 4, 4) + body + encode_unsigned(crc.checksum(), 4);
        CHECK(read_levels(directory.write_file("oriented.png", std::string(png).insert(png_header_size, chunk))) ==
              expected[orientation - 1]);
    }
    CHECK(read_levels(directory.write_file("padded.png", png + std::string(100, '\n'))) == expected[0]);
}

TEST_CASE("A TIFF file with several pages, or with an incomplete directory, is rejected") {
    const TemporaryDirectory directory;
    CHECK_ERROR(InputError, open_file(directory.write_file("stack.tif", encode_tiff(1, 2))), "stack.tif", "TIFF");
    CHECK_ERROR(InputError, open_file(directory.write_file("cut.tif", encode_tiff(1, 1).substr(0, 60))), "cut.tif",
                "truncated");
}

TEST_CASE("A truncated file is rejected at any truncation point") {
    const TemporaryDirectory directory;
    const auto [name, options] = GENERATE(table<std::string, std::string>({{"v.avi", "-c:v mpeg4"},
                                                                           {"v.mp4", ""},
                                                                           {"fast.mp4", "-movflags faststart"},
                                                                           {"v.mkv", ""},
                                                                           {"v.webm", "-deadline realtime"},
                                                                           {"v.gif", ""},
                                                                           {"v.png", "-frames:v 1"},
                                                                           {"v.jpg", "-frames:v 1"}}));
    const std::string content = read_file(directory.run_ffmpeg("-f lavfi -i testsrc2=s=96x64:d=2 " + options, name));
    CHECK(open_file(directory / name).shape.width == 96);
    for (std::size_t tenth = 1; tenth <= 8; ++tenth) {
        INFO(name << " truncated at " << tenth << "/10");
        CHECK_ERROR(InputError,
                    open_file(directory.write_file("cut_" + name, content.substr(0, content.size() * tenth / 10))),
                    "cut_" + name, "truncated");
    }
}

TEST_CASE("Files without a video stream are rejected, and audio longer than the video is accepted") {
    const TemporaryDirectory directory;
    CHECK_ERROR(FileError, open_file(directory / "absent.mp4"), "absent.mp4", std::generic_category().message(ENOENT));
    CHECK_ERROR(InputError, open_file(directory.write_file("empty.mp4", "")), "empty.mp4", "0 bytes");
    CHECK_ERROR(InputError, open_file(directory.write_file("notes.mp4", "some notes")), "notes.mp4", "image");
    CHECK_ERROR(InputError, open_file(directory.write_file("notes.txt", std::string(4000, 'a'))), "notes.txt", "image");
    CHECK_ERROR(InputError, open_file(directory.run_ffmpeg("-f lavfi -i sine=d=0.2", "tone.wav")), "tone.wav",
                "video stream");
    for (const char* name : {"both.mkv", "both.mp4", "both.avi"}) {
        CHECK(
            open_file(directory.run_ffmpeg("-f lavfi -i testsrc=s=64x64:d=1 -f lavfi -i sine=d=3", name)).shape.time ==
            within_abs(25, 1));
    }
}

TEST_CASE("Real videos of many kinds decode as a player displays them") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    const Manifest samples(*data_directory / "formats/manifest.csv");
    int video_count = 0;
    for (Index row = 0; row < samples.size(); ++row) {
        const Path file = samples.files()[row];
        if (file.parent_path().filename() != "video") continue;
        INFO(file);
        CHECK_THAT(samples.column("contents")[row],
                   contains_substring(format_text("frames={} ", video::probe(file).times.size())));
        CHECK(compute_difference_from_ffmpeg(file) < 0.02);  // Newer FFmpeg programs also convert primaries.
        ++video_count;
    }
    CHECK(video_count == 15);
}

}  // namespace
}  // namespace dorsal::test
