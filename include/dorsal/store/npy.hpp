#pragma once

#include <charconv>
#include <cstring>

#include "dorsal/store/array.hpp"
#include "dorsal/store/bytes.hpp"
#include "dorsal/store/files.hpp"

// NumPy's .npy format. xtensor's reader requires the element type and byte order to be known in advance.

namespace dorsal {

namespace detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
    std::string type;
    bool fortran_order = false;
    std::vector<Index> extents;

    char get_kind() const { return type.size() > 1 ? type[1] : '?'; }
    bool is_text() const { return get_kind() == 'U' || get_kind() == 'S'; }

    /// Returns a description of the element type, or null for real numbers.
    const char* describe_content() const {
        if (is_text()) return "text";
        if (get_kind() == 'c') return "complex numbers";
        if (get_kind() == 'O') return "pickled Python objects";
        if (get_kind() == 'V') return "records";
        return get_kind() == 'M' || get_kind() == 'm' ? "dates or durations" : nullptr;
    }
};

inline NpyHeader read_npy_header(std::istream& in) {
    std::string magic(8, ' ');
    in.read(magic.data(), 8);
    if (magic.starts_with("PK")) fail("this is a .npz archive; change its extension to .npz");
    if (!magic.starts_with(npy_magic)) fail("this is not a .npy file; save the array with numpy.save");
    const Index header_length =
        magic[6] == 1 ? Index{read_raw<std::uint16_t>(in, 1)[0]} : Index{read_raw<std::uint32_t>(in, 1)[0]};
    std::vector<char> text = read_raw<char>(in, header_length);
    std::erase(text, ' ');
    const std::string_view dictionary(text.data(), text.size());
    const auto extract_field = [&](std::string_view prefix, char terminator) {
        const std::size_t start = dictionary.find(prefix);
        if (start == std::string_view::npos) fail("the .npy header is corrupt: it lacks the field {}", prefix);
        const std::string_view remainder = dictionary.substr(start + prefix.size());
        return remainder.substr(0, remainder.find(terminator));
    };
    const bool has_fields = extract_field("'descr':", ',').starts_with('[');
    NpyHeader header{std::string(has_fields ? "|V" : extract_field("'descr':'", '\'')),
                     extract_field("'fortran_order':", ',').starts_with("True"),
                     {}};
    for (std::string_view remainder = extract_field("'shape':(", ')'); !remainder.empty();) {
        Index extent = 0;
        if (std::from_chars(remainder.begin(), remainder.end(), extent).ec != std::errc())
            fail("the .npy header is corrupt: extent {} of 'shape' is not an integer", header.extents.size() + 1);
        header.extents.push_back(extent);
        remainder.remove_prefix(std::min(remainder.find(','), remainder.size() - 1) + 1);
    }
    return header;
}

template <class Stored>
std::vector<double> read_as_double(std::istream& in, Index count, bool big_endian) {
    std::vector<Stored> stored = read_raw<Stored>(in, count);
    if (big_endian) {
        for (Stored& value : stored) std::reverse(reinterpret_cast<char*>(&value), reinterpret_cast<char*>(&value + 1));
    }
    if constexpr (std::same_as<Stored, double>) {
        return stored;
    } else {
        return copy_to_vector<double>(stored);
    }
}

inline std::vector<double> read_npy_values(std::istream& in, const NpyHeader& header) {
    const std::string& type = header.type;
    const Index count = count_elements(header.extents);
    const std::string kind = type.substr(std::min<std::size_t>(type.size(), 1));
    const bool is_big_endian = type.starts_with('>');
    // The layout of numpy.longdouble depends on the platform. Like NumPy, assume that it is this platform's.
    if (kind == "f16" && sizeof(long double) == 16) return read_as_double<long double>(in, count, is_big_endian);
    if (kind == "f8") return read_as_double<double>(in, count, is_big_endian);
    if (kind == "f4") return read_as_double<float>(in, count, is_big_endian);
    if (kind == "f2") return read_as_double<Eigen::half>(in, count, is_big_endian);
    if (kind == "i8") return read_as_double<std::int64_t>(in, count, is_big_endian);
    if (kind == "i4") return read_as_double<std::int32_t>(in, count, is_big_endian);
    if (kind == "i2") return read_as_double<std::int16_t>(in, count, is_big_endian);
    if (kind == "i1") return read_as_double<std::int8_t>(in, count, is_big_endian);
    if (kind == "u8") return read_as_double<std::uint64_t>(in, count, is_big_endian);
    if (kind == "u4") return read_as_double<std::uint32_t>(in, count, is_big_endian);
    if (kind == "u2") return read_as_double<std::uint16_t>(in, count, is_big_endian);
    if (kind == "u1" || kind == "b1") return read_as_double<std::uint8_t>(in, count, is_big_endian);
    const char* description = header.describe_content();
    fail("the array contains {} of type {}; save it as real numbers, such as float64",
         description == nullptr ? "values" : description, type);
}

inline Array read_npy_array(std::istream& in, const NpyHeader& header) {
    std::vector<double> values = read_npy_values(in, header);
    return header.fortran_order ? Array::from_fortran_order(header.extents, std::move(values))
                                : Array{header.extents, std::move(values)};
}

template <class T>
void write_npy_array(std::ostream& out, const std::string& type, const std::vector<Index>& extents,
                     std::span<const T> values) {
    std::string header = format_text("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", type,
                                     join(extents), extents.size() == 1 ? "," : "");
    header.resize(round_up(std::ssize(header) + 11, 64) - 11, ' ');  // The data starts at a multiple of 64 bytes.
    const std::size_t length = header.size() + 1;
    out << npy_magic << '\1' << '\0' << static_cast<char>(length % 256) << static_cast<char>(length / 256) << header
        << '\n';
    write_raw(out, values);
}

}  // namespace detail

/// Reads booleans, integers and floats of any width, byte order and layout.
inline Array read_npy(const Path& path) {
    return with_error_context(path.string(), [&] {
        std::ifstream in = open_input(path);
        return detail::read_npy_array(in, detail::read_npy_header(in));
    });
}

/// Returns an output file for write_atomically. `matrix` must outlive the result.
template <std::floating_point T>
OutputFile make_npy_file(Path path, const Matrix<T>& matrix) {
    return {std::move(path), [&matrix](std::ostream& out) {
                detail::write_npy_array(out, format_text("<f{}", sizeof(T)), {matrix.rows(), matrix.cols()},
                                        std::span<const T>(matrix.data(), matrix.size()));
            }};
}

inline OutputFile make_npy_file(Path path, Array array) {
    return {std::move(path), [array = std::move(array)](std::ostream& out) {
                detail::write_npy_array<double>(out, "<f8", array.extents, array.values);
            }};
}

template <std::floating_point T>
void write_npy(const Path& path, const Matrix<T>& matrix) {
    write_atomically({make_npy_file(path, matrix)});
}

}  // namespace dorsal
