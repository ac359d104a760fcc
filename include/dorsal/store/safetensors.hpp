#pragma once

#include <Eigen/Core>
#include <map>
#include <nlohmann/json.hpp>

#include "dorsal/core/version.hpp"
#include "dorsal/store/bytes.hpp"
#include "dorsal/store/files.hpp"

// The safetensors format: an 8-byte length, a JSON header of that length, then the tensors' bytes.
// The JSON type is a template parameter so that programs that never call these functions do not instantiate it.

namespace dorsal {

struct NamedTensor {
    /// `generate_values()` is called when the tensor is written, so that only one tensor is in memory at a time.
    template <std::floating_point T, class Generator>
    static NamedTensor from_generator(std::string name, std::vector<Index> extents, Generator generate_values) {
        return {std::move(name), std::move(extents), sizeof(T),
                [generate_values = std::move(generate_values)](std::ostream& out) {
                    detail::write_raw<T>(out, generate_values());
                }};
    }

    /// The values must outlive the result.
    template <std::floating_point T>
    static NamedTensor from_values(std::string name, std::vector<Index> extents, std::span<const T> values) {
        return from_generator<T>(std::move(name), std::move(extents), [values] { return values; });
    }

    std::string name;
    std::vector<Index> extents;
    Index element_size;
    std::function<void(std::ostream&)> write;
};

template <class Json = nlohmann::json>
void write_safetensors(std::ostream& out, const std::vector<NamedTensor>& tensors,
                       const std::map<std::string, std::string>& metadata) {
    Json header{{"__metadata__", metadata}};
    Index offset = 0;
    for (const NamedTensor& tensor : tensors) {
        const Index end = offset + detail::count_elements(tensor.extents) * tensor.element_size;
        header[tensor.name] = {{"dtype", format_text("F{}", 8 * tensor.element_size)},
                               {"shape", tensor.extents},
                               {"data_offsets", {offset, end}}};
        offset = end;
    }
    std::string text = header.dump();
    text.resize(round_up(std::ssize(text), 8), ' ');
    const std::uint64_t length = text.size();
    detail::write_raw(out, std::span(&length, 1));
    out << text;
    for (const NamedTensor& tensor : tensors) tensor.write(out);
}

/// Throws Error, or the JSON library's exceptions for a header with the wrong fields.
template <class Json = nlohmann::json>
class SafetensorsReader {
public:
    explicit SafetensorsReader(const Path& path) : in_(open_input(path)) {
        constexpr std::uint64_t max_header_length = 100'000'000;  // The format's own limit.
        const std::uint64_t length =
            detail::count_remaining_bytes(in_) > 8 ? detail::read_raw<std::uint64_t>(in_, 1)[0] : 0;
        if (length == 0 || length > max_header_length || in_.peek() != '{') fail("this is not a safetensors file");
        header_ = Json::parse(detail::read_raw<char>(in_, static_cast<Index>(length)));
        data_start_ = in_.tellg();
    }

    /// Returns an empty string if `key` is absent.
    std::string get_metadata(const std::string& key) const {
        const Json metadata = header_.value("__metadata__", Json());
        return metadata.is_null() ? "" : metadata.value(key, "");
    }

    void require_format(const std::string& format, int format_version, const char* description) const {
        if (get_metadata("format") != format) fail("this safetensors file is not {}", description);
        if (get_metadata("format_version") != std::to_string(format_version)) {
            fail("the file has format version {}, but dorsal {} reads version {}; upgrade dorsal",
                 get_metadata("format_version"), version, format_version);
        }
    }

    bool contains(const std::string& name) const { return header_.contains(name); }

    std::vector<Index> shape(const std::string& name) const {
        if (!contains(name)) fail("there is no tensor named {}", name);
        return header_[name].at("shape");
    }

    /// Converts from F16, BF16, F32 or F64. Throws unless the tensor's shape equals `extents`.
    template <class T = float>
    std::vector<T> read(const std::string& name, const std::vector<Index>& extents) {
        if (shape(name) != extents)
            fail("tensor {} has shape {}; expected {}", name, Json(shape(name)).dump(), Json(extents).dump());
        const std::string type = header_[name].at("dtype");
        if (type == "F32") return read_as<T, float>(name);
        if (type == "F64") return read_as<T, double>(name);
        if (type == "F16") return read_as<T, Eigen::half>(name);
        if (type == "BF16") return read_as<T, Eigen::bfloat16>(name);
        fail("tensor {} has dtype {}; expected F16, BF16, F32 or F64", name, type);
    }

private:
    template <class T, class Stored>
    std::vector<T> read_as(const std::string& name) {
        const auto [begin, end] = header_[name].at("data_offsets").template get<std::pair<Index, Index>>();
        const Index count = detail::count_elements(shape(name));
        if (begin < 0 || end < begin || (end - begin) / Index{sizeof(Stored)} != count)
            fail("tensor {} has data_offsets [{}, {}], which do not span its {} elements of {} bytes", name, begin, end,
                 count, sizeof(Stored));
        in_.seekg(data_start_).seekg(begin, std::ios::cur);
        std::vector<Stored> stored = detail::read_raw<Stored>(in_, count);
        if constexpr (std::same_as<T, Stored>) {
            return stored;
        } else {
            return {stored.begin(), stored.end()};
        }
    }

    std::ifstream in_;
    Json header_;
    std::streampos data_start_;
};

/// Returns `function(reader)`. Error messages include `path`.
template <class Json = nlohmann::json, class Function>
auto read_safetensors(const Path& path, const Function& function) {
    return with_error_context(path.string(), [&] {
        try {
            SafetensorsReader<Json> reader(path);
            return function(reader);
        } catch (const typename Json::exception& error) {
            fail("the header is corrupt ({})", error.what());
        }
    });
}

}  // namespace dorsal
