#pragma once

#include "support/files.hpp"

namespace dorsal::test {

/// A temporary directory that is the working directory during its lifetime, since the manual uses relative paths.
class ScopedWorkingDirectory : public TemporaryDirectory {
public:
    ScopedWorkingDirectory() { std::filesystem::current_path(*this / ""); }
    ~ScopedWorkingDirectory() {
        std::error_code ignored_error;
        std::filesystem::current_path(previous_directory_, ignored_error);
    }

private:
    Path previous_directory_ = std::filesystem::current_path();
};

}  // namespace dorsal::test
