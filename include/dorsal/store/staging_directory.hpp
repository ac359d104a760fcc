#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <random>
#include <vector>

#include "dorsal/core/error.hpp"
#include "dorsal/store/directory_lock.hpp"

namespace dorsal {
namespace detail {

/// The hidden subdirectory in which one user's processes on one host write their temporary files. Each writer holds a
/// shared lock on it, and the last to finish removes it, together with the files of any killed process. Hosts do not
/// share it, because a network file system may not share their locks.
class StagingDirectory {
public:
    /// `parent` must exist.
    explicit StagingDirectory(const std::filesystem::path& parent) : path_(parent / make_name()) {
        do {
            if (mkdir(path_.c_str(), 0777) != 0 && errno != EEXIST)
                fail<FileError>("{}", std::generic_category().message(errno));
            if (std::error_code ignored; std::filesystem::is_symlink(path_, ignored))
                fail<FileError>("{} is a symbolic link; remove it", path_.string());
            lock_.emplace(path_);
        } while (lock_->lock_shared() == DirectoryLock::Status::removed);
    }
    StagingDirectory(const StagingDirectory&) = delete;
    StagingDirectory& operator=(const StagingDirectory&) = delete;
    ~StagingDirectory() {
        std::error_code ignored;
        for (const std::filesystem::path& file : files_) std::filesystem::remove(file, ignored);
        if (lock_ && lock_->try_lock_exclusive() == DirectoryLock::Status::acquired)
            std::filesystem::remove_all(path_, ignored);
    }

    /// Returns a unique path. The destructor removes the file unless it has been renamed.
    std::filesystem::path make_temporary_path() {
        std::random_device random_device;
        return files_.emplace_back(path_ / format_text("{}-{}", random_device(), random_device()));
    }

private:
    static std::string make_name() {
        std::array<char, 256> host_name{};
        gethostname(host_name.data(), host_name.size() - 1);
        return format_text(".dorsal-{}-{}.partial", std::string(host_name.data()), geteuid());
    }

    std::filesystem::path path_;
    std::optional<DirectoryLock> lock_;
    std::vector<std::filesystem::path> files_;
};

}  // namespace detail

/// Removes the temporary files that killed processes of any host or user left in `directory`. Those modified in the
/// last 24 hours may be in use, and are skipped.
inline void remove_stale_temporary_files(const std::filesystem::path& directory) {
    const auto cutoff_time = std::filesystem::file_time_type::clock::now() - std::chrono::hours(24);
    std::error_code error_code;
    for (const auto& entry : std::filesystem::directory_iterator(directory, error_code)) {
        const std::string name = entry.path().filename().string();
        if (!name.starts_with(".dorsal-") || !name.ends_with(".partial")) continue;
        const auto modification_time = entry.last_write_time(error_code);
        if (!error_code && modification_time < cutoff_time) std::filesystem::remove_all(entry, error_code);
    }
}

}  // namespace dorsal
