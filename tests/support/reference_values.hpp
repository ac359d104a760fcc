#pragma once

#include "dorsal/core/labels.hpp"
#include "dorsal/core/matrix.hpp"
#include "support/files.hpp"

namespace dorsal::test {

/// Returns `size` hash-generated values in [0, 1), identical to the inputs of fixtures/make_fixtures.py.
inline std::vector<double> make_test_values(std::uint64_t salt, Index size) {
    std::vector<double> values(size);
    for (std::uint64_t i = 0; i < values.size(); ++i) {
        const std::uint64_t x = (i + salt * 1000003) * 0x9E3779B97F4A7C15;
        values[i] = static_cast<double>(((x ^ (x >> 29U)) * 0xBF58476D1CE4E5B9) >> 48U) / 65536;
    }
    return values;
}

inline Matrix<double> make_test_values(std::uint64_t salt, Index row_count, Index column_count) {
    return matrix_view(make_test_values(salt, row_count * column_count).data(), row_count, column_count);
}

/// Item i has the label i / `divisor` % `label_count`.
inline Labels make_cyclic_labels(Index item_count, Index divisor, Index label_count) {
    std::vector<Index> values = make_indices(item_count);
    for (Index& value : values) value = value / divisor % label_count;
    return Labels(values);
}

/// Returns the path of the file `name` that fixtures/make_files.py generates.
inline std::string get_fixture_path(const std::string& name) {
    return (get_fixtures_directory() / "files" / name).string();
}

/// Returns the reference values that fixtures/make_fixtures.py computes.
inline nlohmann::json read_reference_values() {
    return read_json(get_fixtures_directory() / "peers.json");
}

}  // namespace dorsal::test
