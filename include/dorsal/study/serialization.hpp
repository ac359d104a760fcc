#pragma once

#include "dorsal/brain/group.hpp"
#include "dorsal/brain/latency.hpp"
#include "dorsal/report/json.hpp"
#include "dorsal/rsa/layers.hpp"

// Binary serialization for the cache. Only the library version that wrote an entry reads it.

namespace dorsal::detail {

/// Calls `visit` with the fields of `value`, so that serialization and deserialization use the same field list.
template <class T, class Visitor>
void visit_serialized_fields(T& value, const Visitor& visit) {
    using ValueType = std::remove_const_t<T>;
    if constexpr (std::same_as<ValueType, rsa::Evaluation>) {
        visit(value.models, value.differences, value.ceiling, value.over, value.bootstrap_rounds, value.exact_p,
              value.subject_scores);
    } else if constexpr (std::same_as<ValueType, rsa::LayerOrder>) {
        visit(value.best_layers, value.slope);
    } else if constexpr (std::same_as<ValueType, Cluster>) {
        visit(value.points, value.peak, value.p);
    } else if constexpr (std::same_as<ValueType, GroupMaps>) {
        visit(value.mean, value.standard_error, value.t, value.p, value.corrected_p, value.clusters, value.screening,
              value.rounds, value.is_exact);
    } else if constexpr (std::same_as<ValueType, ChannelScreening>) {
        visit(value.usable_channels, value.non_finite_count, value.constant_count, value.rescaled_count);
    } else if constexpr (requires { value.first; }) {
        visit(value.first, value.second);
    } else {
        value.visit_fields(value, visit);
    }
}

template <class T>
concept TriviallySerializable = std::is_trivially_copyable_v<T>;

template <TriviallySerializable T>
void serialize_array(std::string& bytes, const T* values, Index count) {
    bytes.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

template <class T>
void serialize(std::string& bytes, const T& value) {
    if constexpr (TriviallySerializable<T>) {
        serialize_array(bytes, &value, 1);
    } else if constexpr (EigenMatrix<T>) {
        serialize(bytes, std::array{value.rows(), value.cols()});
        serialize_array(bytes, value.data(), value.size());
    } else if constexpr (std::same_as<T, Rdm>) {
        serialize(bytes, std::pair(std::vector(value.values().begin(), value.values().end()), value.labels()));
    } else if constexpr (requires { value.begin(); }) {
        serialize(bytes, std::ssize(value));
        for (const auto& item : value) serialize(bytes, item);
    } else {
        visit_serialized_fields(value, [&](const auto&... fields) { (serialize(bytes, fields), ...); });
    }
}

template <TriviallySerializable T>
void deserialize_array(std::string_view& bytes, T* values, Index count) {
    if (count * sizeof(T) > bytes.size())
        fail("a cache entry is truncated or has another type: expected {} bytes, {} remain; delete the cache",
             count * sizeof(T), bytes.size());
    std::copy_n(bytes.begin(), count * sizeof(T), reinterpret_cast<char*>(values));
    bytes.remove_prefix(count * sizeof(T));
}

template <class T>
T deserialize(std::string_view& bytes) {
    if constexpr (std::same_as<T, Rdm>) {
        auto [values, labels] = deserialize<std::pair<std::vector<double>, std::vector<std::string>>>(bytes);
        return Rdm(std::move(values), std::move(labels));
    } else {
        T value{};
        if constexpr (TriviallySerializable<T>) {
            deserialize_array(bytes, &value, 1);
        } else if constexpr (EigenMatrix<T>) {
            const auto [rows, columns] = deserialize<std::array<Index, 2>>(bytes);
            value.resize(rows, columns);
            deserialize_array(bytes, value.data(), value.size());
        } else if constexpr (requires { value.begin(); }) {
            for (auto remaining_count = deserialize<Index>(bytes); remaining_count > 0; --remaining_count)
                value.push_back(deserialize<typename T::value_type>(bytes));
        } else {
            visit_serialized_fields(
                value, [&]<class... Fields>(Fields&... fields) { ((fields = deserialize<Fields>(bytes)), ...); });
        }
        return value;
    }
}

}  // namespace dorsal::detail
