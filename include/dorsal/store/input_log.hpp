#pragma once

#include <sys/stat.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "dorsal/core/error.hpp"

namespace dorsal {

/// The files that a run has read. While a log exists, open_input records every file in it and throws if that file has
/// changed since it was first opened, and write_atomically throws rather than overwrite a recorded file.
class InputLog {
public:
    /// Returns the process's log, which is created if none exists. It is destroyed with the last returned pointer.
    static std::shared_ptr<InputLog> start() {
        const std::scoped_lock lock(log_mutex);
        std::shared_ptr<InputLog> log = active_log.lock();
        if (!log) log = std::make_shared<InputLog>();
        active_log = log;
        return log;
    }

    /// Returns null if no log exists.
    static std::shared_ptr<InputLog> find_active() {
        const std::scoped_lock lock(log_mutex);
        return active_log.lock();
    }

    /// As with open_input, errors omit `path`, which callers add with with_error_context().
    void record(const std::filesystem::path& path) {
        const std::optional<FileVersion> file_version = get_version(path);
        if (!file_version) return;
        const std::scoped_lock lock(log_mutex);
        const auto entry = entries_.try_emplace(std::filesystem::absolute(path), *file_version).first;
        if (!entry->second.is_excluded && entry->second.version != *file_version)
            fail<FileError>("{}", changed_message);
        accesses_.emplace_back(entry);
    }

    /// Exempts `path` from the checks, for a file that a run reads and then updates, such as a checkpoint.
    void exclude(const std::filesystem::path& path) {
        const std::scoped_lock lock(log_mutex);
        const auto entry = entries_.find(std::filesystem::absolute(path));
        if (entry != entries_.end()) entry->second.is_excluded = true;
    }

    /// Whether `path` is a recorded file, under any name.
    bool contains(const std::filesystem::path& path) const {
        const std::optional<FileVersion> file_version = get_version(path);
        if (!file_version) return false;
        const std::scoped_lock lock(log_mutex);
        for (const auto& [input_path, entry] : entries_) {
            std::error_code ignored;
            if (!entry.is_excluded && entry.version.inode == file_version->inode &&
                std::filesystem::equivalent(input_path, path, ignored))
                return true;
        }
        return false;
    }

    /// Returns the number of times that files have been opened.
    std::size_t get_access_count() const {
        const std::scoped_lock lock(log_mutex);
        return accesses_.size();
    }

    /// Throws if a file that was opened after the first `access_count` accesses has changed.
    void require_unchanged_since(std::size_t access_count) const {
        const std::scoped_lock lock(log_mutex);
        for (std::size_t access = access_count; access < accesses_.size(); ++access) {
            const auto& [path, entry] = *accesses_[access];
            if (!entry.is_excluded && get_version(path) != entry.version)
                fail<FileError>("{}: {}", path.string(), changed_message);
        }
    }

private:
    static constexpr const char* changed_message = "the file changed during this run; run the command again";

    struct FileVersion {
        ino_t inode;
        off_t size;
        std::filesystem::file_time_type modification_time;

        bool operator==(const FileVersion&) const = default;
    };

    struct Entry {
        FileVersion version;
        bool is_excluded = false;
    };

    using Entries = std::map<std::filesystem::path, Entry>;

    /// Returns std::nullopt unless `path` is a regular file.
    static std::optional<FileVersion> get_version(const std::filesystem::path& path) {
        struct stat status{};
        if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
        std::error_code ignored;
        return FileVersion{status.st_ino, status.st_size, std::filesystem::last_write_time(path, ignored)};
    }

    static inline std::mutex log_mutex;
    static inline std::weak_ptr<InputLog> active_log;

    Entries entries_;
    std::vector<Entries::const_iterator> accesses_;
};

/// Whether the active InputLog, if there is one, contains `path`.
inline bool is_recorded_input(const std::filesystem::path& path) {
    const auto log = InputLog::find_active();
    return log && log->contains(path);
}

}  // namespace dorsal
