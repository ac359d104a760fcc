#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <vector>

#include "dorsal/core/error.hpp"
#include "dorsal/store/input_log.hpp"
#include "dorsal/store/staging_directory.hpp"

namespace dorsal {

using Path = std::filesystem::path;

namespace detail {
inline std::string get_errno_message() {
    return std::generic_category().message(errno);
}

inline std::string get_lowercase_extension(const Path& path) {
    std::string extension = path.extension().string();
    for (char& character : extension)
        character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
    return extension;
}

/// Throws if `path` or one of its ancestors is a symbolic link whose target does not exist.
inline void require_resolvable_links(const Path& path) {
    std::error_code ignored;
    for (Path link = path; link.has_relative_path(); link = link.parent_path()) {
        if (std::filesystem::is_symlink(link, ignored) &&
            std::filesystem::status(link, ignored).type() == std::filesystem::file_type::not_found)
            fail<FileError>(
                "cannot be read: {} is a symbolic link to {}, which does not exist; in a DataLad or git-annex data "
                "set, fetch it with `datalad get`",
                link == path ? "this" : link.string(), std::filesystem::read_symlink(link, ignored).string());
    }
}
}  // namespace detail

/// Throws unless `path` is a readable, non-empty file. As with the readers, errors omit the path, which callers add
/// with with_error_context().
inline std::ifstream open_input(const Path& path) {
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored)) fail<FileError>("this is a directory, not a file");
    std::ifstream file(path, std::ios::binary);
    if (!file) {
        const std::string cause = detail::get_errno_message();
        detail::require_resolvable_links(path);
        fail<FileError>("cannot be read: {}", cause);
    }
    if (file.peek() == std::ifstream::traits_type::eof()) fail("the file is empty (0 bytes)");
    if (const auto log = InputLog::find_active()) log->record(path);
    return file;
}

/// Calls `visit` with the file's bytes, one block at a time. Error messages include `path`.
inline void read_blocks(const Path& path, const std::function<void(std::string_view)>& visit) {
    std::ifstream in = with_error_context(path.string(), [&] { return open_input(path); });
    std::string block(1U << 18U, '\0');
    while (in.read(block.data(), std::ssize(block)).gcount() > 0) visit(std::string_view(block).substr(0, in.gcount()));
    if (in.bad()) fail<FileError>("{}: cannot be read: {}", path.string(), detail::get_errno_message());
}

/// Throws if a file could not be written at `path` after creating missing directories, or would overwrite an input
/// recorded in the active InputLog. Does not modify the file system.
inline void require_writable(const Path& path) {
    if (is_recorded_input(path)) fail("{}: the output would overwrite an input; choose another --out", path.string());
    std::error_code ignored;
    if (!path.has_filename() || std::filesystem::is_directory(path, ignored))
        fail<FileError>("{}: cannot be written: this is a directory", path.string());
    // Renaming the temporary file would replace the device or pipe itself.
    if (std::filesystem::is_other(path, ignored))
        fail<FileError>("{}: cannot be written: this is not a regular file", path.string());
    Path directory = std::filesystem::absolute(path).parent_path();
    while (!std::filesystem::exists(directory, ignored) && directory != directory.root_path())
        directory = directory.parent_path();
    if (!std::filesystem::is_directory(directory, ignored))
        fail<FileError>("{}: cannot be written: {} is not a directory", path.string(), directory.string());
    if (access(directory.c_str(), W_OK | X_OK) != 0)
        fail<FileError>("{}: cannot be written: {}", path.string(), detail::get_errno_message());
}

struct OutputFile {
    Path path;
    std::function<void(std::ostream&)> write;
    /// An alternative to `write`, for a library that opens the file itself.
    std::function<void(const Path& temporary_path)> create{};
};

namespace detail {

/// Writes the content of `file` to `temporary_path`, and syncs it to disk.
inline void write_temporary_file(const OutputFile& file, const Path& temporary_path) {
    std::ofstream out(temporary_path, std::ios::binary);
    if (out && file.write) file.write(out);
    out.close();
    if (out && file.create)
        with_error_context(file.path.string() + ": cannot be written", [&] { file.create(temporary_path); });
    const int descriptor = out ? open(temporary_path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
    const bool is_synced = descriptor >= 0 && fsync(descriptor) == 0;
    const std::string cause = get_errno_message();
    if (descriptor >= 0) close(descriptor);
    if (!is_synced) fail<FileError>("{}: cannot be written: {}", file.path.string(), cause);
}

}  // namespace detail

/// Writes every file to a temporary path, and renames them only after all are complete and synced to disk.
/// If anything fails before then, existing files at the destination paths are unchanged. Also removes the temporary
/// files that this user's killed processes on this host left in the same directories.
inline void write_atomically(const std::vector<OutputFile>& files) {
    std::map<Path, detail::StagingDirectory> staging_directories;
    std::vector<Path> temporary_paths;
    temporary_paths.reserve(files.size());
    for (const OutputFile& file : files) {
        require_writable(file.path);
        const Path directory = std::filesystem::absolute(file.path).parent_path();
        std::filesystem::create_directories(directory);
        with_error_context(file.path.string() + ": cannot be written",
                           [&] { staging_directories.try_emplace(directory, directory); });
        temporary_paths.push_back(staging_directories.at(directory).make_temporary_path());
        detail::write_temporary_file(file, temporary_paths.back());
    }
    for (std::size_t i = 0; i < files.size(); ++i) std::filesystem::rename(temporary_paths[i], files[i].path);
}

inline OutputFile text_file(Path path, std::string text) {
    return {std::move(path), [text = std::move(text)](std::ostream& out) { out << text; }};
}

}  // namespace dorsal
