#pragma once

#include "dorsal/io/nifti.hpp"
#include "dorsal/rsa/rdm.hpp"
#include "dorsal/store/duplicates.hpp"

// The checks of store/duplicates.hpp, for recordings and RDMs.

namespace dorsal {

/// As require_distinct_files. The headers of NIfTI pairs may be identical, so their images are compared instead.
inline void require_distinct_recordings(const std::vector<std::string>& files, const char* noun) {
    std::vector<Path> paths(files.begin(), files.end());
    for (Path& path : paths) {
        if (detail::get_image_extension(path) == ".hdr") path = detail::find_paired_file(path, ".img");
    }
    require_distinct_files(paths, noun);
}

namespace detail {

/// `files` has the source of each sample, or one source of all.
inline std::string format_sample_name(const std::vector<std::string>& files, const char* noun, Index index) {
    return format_text("{} ({} {})", files.at(files.size() == 1 ? 0 : index), noun, index + 1);
}

}  // namespace detail

/// Throws if two subjects have identical RDMs. `files` has the source of each.
inline void require_distinct_subjects(const std::vector<Rdm>& rdms, const std::vector<std::string>& files) {
    std::vector<std::span<const double>> samples;
    samples.reserve(rdms.size());
    for (const Rdm& rdm : rdms) samples.push_back(rdm.values());
    const auto get_name = [&](Index index) { return detail::format_sample_name(files, "subject", index); };
    require_distinct_samples(samples, get_name, "subject");
}

/// Throws if two of `rows` of `values` are identical. `files` has the source of each row, or one source of all.
inline void require_distinct_rows(const Matrix<double>& values, const std::vector<Index>& rows,
                                  const std::vector<std::string>& files, const char* noun) {
    std::vector<std::span<const double>> samples;
    samples.reserve(rows.size());
    for (const Index row : rows) samples.push_back(get_row_span(values, row));
    const auto get_name = [&](Index index) { return detail::format_sample_name(files, noun, rows[index]); };
    require_distinct_samples(samples, get_name, noun);
}

}  // namespace dorsal
