#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <filesystem>

namespace dorsal {

/// An advisory lock on a directory, which ends with this object or its process. Two objects exclude each other within
/// one process too. Network file systems may enforce it only among the processes of one host.
class DirectoryLock {
public:
    enum class Status : std::uint8_t {
        acquired,
        contended,    ///< Another object holds a conflicting lock.
        removed,      ///< The path no longer names the directory that the constructor opened.
        unsupported,  ///< The directory is not readable, or its file system has no locks.
    };

    /// Opens `directory` without locking it.
    explicit DirectoryLock(std::filesystem::path directory)
        : directory_(std::move(directory)),
          descriptor_(open(directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
          is_absent_(descriptor_ < 0 && errno == ENOENT) {}
    DirectoryLock(const DirectoryLock&) = delete;
    DirectoryLock& operator=(const DirectoryLock&) = delete;
    ~DirectoryLock() {
        if (descriptor_ >= 0) close(descriptor_);
    }

    Status lock_shared() const { return apply_operation(LOCK_SH); }
    Status lock_exclusive() const { return apply_operation(LOCK_EX); }
    /// Does not block. A shared lock of this object is released even if the result is `contended`.
    Status try_lock_exclusive() const { return apply_operation(LOCK_EX | LOCK_NB); }

private:
    Status apply_operation(int operation) const {
        if (is_absent_) return Status::removed;
        while (flock(descriptor_, operation) != 0) {
            if (errno != EINTR) return errno == EWOULDBLOCK ? Status::contended : Status::unsupported;
        }
        struct stat opened{};
        struct stat current{};
        if (fstat(descriptor_, &opened) != 0 || stat(directory_.c_str(), &current) != 0) return Status::removed;
        return opened.st_ino == current.st_ino ? Status::acquired : Status::removed;
    }

    std::filesystem::path directory_;
    int descriptor_;
    bool is_absent_;
};

}  // namespace dorsal
