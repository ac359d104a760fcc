#pragma once

#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "dorsal/core/index.hpp"
#include "dorsal/store/files.hpp"

// Checks for duplicate clips, trials and subjects, which would be counted twice or leak training data into a test set.

namespace dorsal {
namespace detail {

/// Compares lexicographically, and stops at the first block that differs.
inline bool is_content_less(const Path& first, const Path& second) {
    constexpr std::streamsize block_size = 1 << 14;
    std::array<std::ifstream, 2> files{with_error_context(first.string(), [&] { return open_input(first); }),
                                       with_error_context(second.string(), [&] { return open_input(second); })};
    std::array<std::string, 2> blocks;
    do {
        for (std::size_t i = 0; i < 2; ++i) {
            blocks[i].resize(block_size);
            blocks[i].resize(files[i].read(blocks[i].data(), block_size).gcount());
        }
    } while (blocks[0] == blocks[1] && !blocks[0].empty());
    return blocks[0] < blocks[1];
}

/// Whether `values` has too many distinct values for another measurement to equal it by coincidence, as a short list
/// of ratings can.
inline bool has_many_distinct_values(std::span<const double> values) {
    constexpr std::size_t max_coincidental_count = 10;
    std::set<double> distinct;
    for (const double value : values) {
        if (!std::isnan(value)) distinct.insert(value);
        if (distinct.size() > max_coincidental_count) return true;
    }
    return false;
}

}  // namespace detail

/// Throws if two of `paths` are the same file or have identical bytes. `noun` names their content, such as "clip".
inline void require_distinct_files(const std::vector<Path>& paths, const char* noun) {
    // Only files of equal size are read. An unreadable file is skipped, since its reader reports the cause.
    std::map<std::uintmax_t, std::set<Path, decltype(&detail::is_content_less)>> paths_by_size;
    for (const Path& path : paths) {
        std::error_code error;
        const std::uintmax_t size = std::filesystem::file_size(path, error);
        if (error) continue;
        auto& same_size_paths = paths_by_size.try_emplace(size, detail::is_content_less).first->second;
        const auto [existing, is_new] = same_size_paths.insert(path);
        if (is_new) continue;
        if (*existing == path) fail("{}: this file is listed twice; list each {} once", path.string(), noun);
        fail("{}: this file is a duplicate of {}; list each {} once", path.string(), existing->string(), noun);
    }
}

/// Throws if two of `samples` have identical values. `get_name(index)` names a sample, and `noun` names their kind.
inline void require_distinct_samples(const std::vector<std::span<const double>>& samples,
                                     const std::function<std::string(Index)>& get_name, const char* noun) {
    std::map<std::string_view, Index> index_by_content;
    for (Index index = 0; index < std::ssize(samples); ++index) {
        const std::string_view bytes(reinterpret_cast<const char*>(samples[index].data()), samples[index].size_bytes());
        const auto [existing, is_new] = index_by_content.try_emplace(bytes, index);
        if (!is_new && detail::has_many_distinct_values(samples[index]))
            fail("{} is a duplicate of {}; give each {} once", get_name(index), get_name(existing->second), noun);
    }
}

}  // namespace dorsal
