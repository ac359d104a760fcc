#pragma once

#include "dorsal/io/table.hpp"

namespace dorsal {

/// A table with a `file` column of paths, relative to the table's directory, and any label columns.
class Manifest : public Table {
public:
    explicit Manifest(const Path& file) : Table(file, "file") {}

    /// A backslash is treated as a directory separator, as on Windows.
    std::vector<Path> files(const std::string& column_name = "file") const {
        std::vector<Path> paths;
        for (std::string name : column(column_name)) {
            std::ranges::replace(name, '\\', '/');
            paths.push_back(get_path().parent_path() / name);
        }
        return paths;
    }
};

}  // namespace dorsal
