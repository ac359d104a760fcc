#pragma once

#include <nlohmann/json.hpp>

#include "dorsal/core/matrix.hpp"
#include "dorsal/core/version.hpp"
#include "dorsal/stats/resampling.hpp"
#include "dorsal/store/files.hpp"

namespace dorsal {

/// Preserves the insertion order of keys. NaN is serialised as null.
using Json = nlohmann::ordered_json;

inline Json to_json(const Interval& interval) {
    return {interval.low, interval.high};
}

template <class T>
Json convert_rows_to_json(const Matrix<T>& matrix) {
    Json rows;
    for (Index row = 0; row < matrix.rows(); ++row)
        rows.push_back(std::vector<T>(matrix.row(row).begin(), matrix.row(row).end()));
    return rows;
}

inline OutputFile make_json_file(const Path& path, Json content) {
    content["dorsal_version"] = version;
    return text_file(path, content.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace dorsal
