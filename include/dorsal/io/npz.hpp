#pragma once

#include <zip.h>

#include <deque>
#include <limits>
#include <memory>

#include "dorsal/io/variable_filter.hpp"
#include "dorsal/store/npy.hpp"

namespace dorsal::detail {

/// Returns a variable with numbers, strings, or only a description of an unsupported element type.
inline Variable read_npy_variable(std::istream& in, const std::string& name) {
    const NpyHeader header = read_npy_header(in);
    if (header.describe_content() == nullptr) return {name, read_npy_array(in, header)};
    if (!header.is_text()) return Variable::from_undecodable(name, header.describe_content());
    Index width = 0;
    std::from_chars(header.type.data() + 2, header.type.data() + header.type.size(), width);
    Variable text_variable = Variable::from_texts(name, {});
    for (Index remaining_count = width > 0 ? count_elements(header.extents) : 0; remaining_count > 0;
         --remaining_count) {
        if (header.get_kind() == 'S') {
            const std::vector<char> bytes = read_raw<char>(in, width);
            text_variable.texts.emplace_back(bytes.begin(), std::ranges::find(bytes, '\0'));
        } else {
            const std::vector<double> code_points = read_as_double<std::int32_t>(in, width, header.type[0] == '>');
            text_variable.texts.push_back(encode_utf8({code_points.begin(), code_points.end()}));
        }
    }
    return text_variable;
}

inline void write_npy_variable(std::ostream& out, const Variable& variable) {
    if (variable.is_numeric())
        return write_npy_array<double>(out, "<f8", variable.numbers.extents, variable.numbers.values);
    std::size_t width = 1;
    for (const std::string& text : variable.texts) width = std::max(width, decode_utf8(text).size());
    std::vector<std::int32_t> code_points(width * variable.texts.size());
    for (std::size_t i = 0; i < variable.texts.size(); ++i) {
        const std::vector<std::int32_t> text_code_points = decode_utf8(variable.texts[i]);
        std::ranges::copy(text_code_points, &code_points[i * width]);
    }
    write_npy_array<std::int32_t>(out, format_text("<U{}", width), {std::ssize(variable.texts)}, code_points);
}

using ZipArchive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

/// Returns the first `max_byte_count` bytes of an entry, or all of them. The checksum is verified only in that case.
inline std::stringstream read_zip_entry(zip_t* archive, Index entry,
                                        Index max_byte_count = std::numeric_limits<Index>::max()) {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive, entry, 0), zip_fclose);
    if (!file) fail("{}", zip_strerror(archive));
    std::stringstream bytes;
    std::vector<char> block(std::min(max_byte_count, Index{1} << 16U));
    for (Index remaining_count = max_byte_count; remaining_count > 0;) {
        const zip_int64_t count = zip_fread(file.get(), block.data(), std::min(remaining_count, std::ssize(block)));
        if (count < 0) fail("the file is corrupt: {}", zip_file_strerror(file.get()));
        if (count == 0) break;
        bytes.write(block.data(), count);
        remaining_count -= count;
    }
    return bytes;
}

inline Variable read_npz_entry(zip_t* archive, Index entry, const VariableFilter& filter) {
    zip_stat_t entry_info{};
    if (zip_stat_index(archive, entry, 0, &entry_info) != 0) fail("{}", zip_strerror(archive));
    std::string name = entry_info.name;
    if (name.ends_with(".npy")) {
        name.resize(name.rfind('.'));
    } else if (read_zip_entry(archive, entry, std::ssize(npy_magic)).view() != npy_magic) {
        return {.name = name, .content_description = "not an array"};
    }
    const auto read_extents = [&] {
        constexpr Index max_header_size = 4096;
        std::stringstream bytes = read_zip_entry(archive, entry, max_header_size);
        return read_npy_header(bytes).extents;
    };
    return filter.read_variable(name, read_extents, [&] {
        if (entry_info.size / 8 > Array::max_element_count)
            fail("the entry has {} bytes, but an array may have at most 2^31 elements", entry_info.size);
        std::stringstream bytes = read_zip_entry(archive, entry);
        return read_npy_variable(bytes, name);
    });
}

inline std::vector<Variable> read_npz(const Path& path, const std::string& selector) {
    const ZipArchive archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
    if (!archive) fail("this is not a .npz archive, or it is truncated");
    const bool is_exact_name = !selector.empty() && zip_name_locate(archive.get(), (selector + ".npy").c_str(), 0) >= 0;
    const VariableFilter filter(selector, is_exact_name);
    std::vector<Variable> variables(zip_get_num_entries(archive.get(), 0));
    for (Index entry = 0; entry < std::ssize(variables); ++entry)
        variables[entry] = read_npz_entry(archive.get(), entry, filter);
    return variables;
}

inline void write_npz(const Path& path, const std::vector<Variable>& variables) {
    std::deque<std::string> entry_buffers;  // libzip reads these only in zip_close.
    ZipArchive archive(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
    if (!archive) fail<FileError>("{}", get_errno_message());
    constexpr zip_uint16_t first_dos_date = 1 * 32 + 1;  // As NumPy does, so that equal arrays give equal files.
    for (const Variable& variable : variables) {
        std::ostringstream out;
        write_npy_variable(out, variable);
        entry_buffers.push_back(std::move(out).str());
        const std::string& bytes = entry_buffers.back();
        const zip_int64_t entry = zip_file_add(archive.get(), (variable.name + ".npy").c_str(),
                                               zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0), 0);
        if (entry < 0 || zip_set_file_compression(archive.get(), entry, ZIP_CM_STORE, 0) != 0 ||
            zip_file_set_dostime(archive.get(), entry, 0, first_dos_date, 0) != 0)
            fail<FileError>("{}", zip_strerror(archive.get()));
    }
    if (zip_close(archive.get()) != 0) fail<FileError>("{}", zip_strerror(archive.get()));
    static_cast<void>(archive.release());  // NOLINT(bugprone-unused-return-value): zip_close freed it.
}

}  // namespace dorsal::detail
