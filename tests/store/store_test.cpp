#include <sys/stat.h>

#include "dorsal/store/frame_store.hpp"
#include "support/npy.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("write_atomically writes all files or none") {
    const TemporaryDirectory directory;
    const Path existing_file = directory.write_file("a.txt", "old");
    const OutputFile failing_file{directory / "b.txt", [](std::ostream& out) { out.setstate(std::ios::badbit); }};
    CHECK_ERROR(FileError, write_atomically({text_file(existing_file, "new"), failing_file}), "b.txt");
    CHECK(read_file(existing_file) == "old");
    CHECK(directory.count_entries() == 1);

    write_atomically({text_file(existing_file, "new"), text_file(directory / "deep/er/c.txt", "made")});
    CHECK(read_file(existing_file) == "new");
    CHECK(read_file(directory / "deep/er/c.txt") == "made");
    CHECK_ERROR(FileError, require_writable(existing_file / "below"), "a.txt/below", ": " + existing_file.string());
    CHECK_ERROR(FileError, require_writable(directory / "deep"), (directory / "deep").string());
    REQUIRE(mkfifo((directory / "pipe").c_str(), 0600) == 0);
    CHECK_ERROR(FileError, write_atomically({text_file(directory / "pipe", "text")}), (directory / "pipe").string());
}

TEST_CASE("A dangling symbolic link in an input's path is reported with its target") {
    const TemporaryDirectory directory;
    std::filesystem::create_symlink("annex/key", directory / "data");
    CHECK_ERROR(FileError, read_npy(directory / "data"), "data: ", "symbolic link to annex/key");
    CHECK_ERROR(FileError, read_npy(directory / "data/a.npy"), "a.npy", "data is a symbolic link to annex/key");
}

TEST_CASE("A frame store reports why its file cannot be created") {
    const TemporaryDirectory directory;
    CHECK_ERROR(FileError, FrameStore({}, {}, directory / "absent"), "absent", std::generic_category().message(ENOENT));
}

TEST_CASE("A written .npy file has NumPy's layout and reads back") {
    const TemporaryDirectory directory;
    const Matrix<float> matrix{{1, 2, 3}, {4, 5, 6.5}};
    write_npy(directory / "m.npy", matrix);
    const std::string bytes = read_file(directory / "m.npy");
    CHECK(bytes.size() == 128 + 24);
    CHECK(bytes.starts_with(std::string("\x93NUMPY\x01\0v\0", 10) +
                            "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }"));
    CHECK(read_npy(directory / "m.npy").values == std::vector<double>{1, 2, 3, 4, 5, 6.5});
}

TEST_CASE("Arrays are read in any element type, byte order and layout, and invalid files are rejected") {
    const TemporaryDirectory directory;
    const auto read_values = [&](const std::string& bytes) {
        return read_npy(directory.write_file("x.npy", bytes)).values;
    };
    CHECK(read_values(make_npy_bytes<std::int16_t>("(2, 3)", {1, 4, 2, 5, 3, -6}, "<i2", "True")) ==
          std::vector<double>{1, 2, 3, 4, 5, -6});
    CHECK(read_values(make_npy_bytes<std::uint16_t>("(1,)", {0x0100}, ">u2")) == std::vector<double>{1});
    CHECK(read_values(make_npy_bytes<std::uint16_t>("()", {0x3e00}, "<f2")) == std::vector<double>{1.5});
    CHECK_ERROR(InputError, read_values(make_npy_bytes("(3,)", {1.0, 2.0})), "x.npy", "3 x 8", "16");
    CHECK_ERROR(InputError, read_values(make_npy_bytes("(99999999999, 99999999999)", {1.0})),
                "99999999999 x 99999999999");
    CHECK_ERROR(InputError, read_values(make_npy_bytes("(x,)", {1.0})), "x.npy", "'shape'");
    CHECK_ERROR(InputError, read_values(make_npy_bytes("(1,)", {1.0}, "<c8")), "x.npy", "<c8");
    CHECK_ERROR(InputError, read_values("1,2,3\n"), "x.npy", "numpy.save");
    CHECK_ERROR(InputError, read_values(""), "x.npy", "0 bytes");
    CHECK_ERROR(FileError, read_npy(directory / "absent.npy"), "absent.npy", std::generic_category().message(ENOENT));
}

TEST_CASE("Arrays saved by NumPy are read with the correct values") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    const auto read_values = [&](const char* name) { return read_npy(*data_directory / "formats/npy" / name).values; };
    std::vector<double> expected(24);
    std::ranges::iota(expected, 0);
    for (const char* name : {"made_bigendian_f8.npy", "made_bigendian_i2_fortran.npy", "made_header_v2.npy",
                             "data_float64_2x3x4_corder.npy"})
        CHECK(read_values(name) == expected);
    CHECK(read_values("data_float32_2x3_forder.npy") == std::vector<double>{0, 2, 4, 1, 3, 5});
    CHECK(read_values("bool.npy") == std::vector<double>{1, 0});
    CHECK(read_values("10-float16.npy")[4] == 217);
    CHECK_ERROR(InputError, read_values("unicode.npy"), "unicode.npy", "<U");
    CHECK_ERROR(InputError, read_values("made_deflate.npz"), "made_deflate.npz", " .npz");
}

}  // namespace
}  // namespace dorsal::test
