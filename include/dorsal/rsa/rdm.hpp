#pragma once

#include <map>
#include <memory>
#include <string>

#include "dorsal/core/matrix.hpp"

namespace dorsal {

/// A representational dissimilarity matrix: a value for each pair of conditions, stored as the upper triangle,
/// row by row. NaN is a missing pair. Labelled RDMs are compared by label, and others by position.
class Rdm {
public:
    static constexpr Index max_condition_count = 50'000;

    /// Returns n such that n (n - 1) / 2 equals `pair_count`, or 0 if there is no such n >= 2.
    static Index infer_condition_count(Index pair_count) {
        const auto count =
            static_cast<Index>(std::lround((1 + std::sqrt(1 + 8 * static_cast<double>(pair_count))) / 2));
        return pair_count > 0 && count * (count - 1) / 2 == pair_count ? count : 0;
    }

    static void validate_size(Index condition_count) {
        if (condition_count < 2 || condition_count > max_condition_count)
            fail("an RDM must have 2 to {} conditions; got {}", max_condition_count, condition_count);
    }

    explicit Rdm(std::vector<double> pairs, std::vector<std::string> labels = {})
        : size_(infer_condition_count(std::ssize(pairs))),
          storage_(std::make_shared<const std::vector<double>>(std::move(pairs))),
          values_(*storage_),
          labels_(std::move(labels)) {
        if (size_ == 0)
            fail("an RDM of n >= 2 conditions must have n (n - 1) / 2 values; got {} values", values_.size());
        validate_size(size_);
        if (!labels_.empty() && std::ssize(labels_) != size_)
            fail("the RDM has {} conditions but {} labels", size_, labels_.size());
        make_label_index();  // Rejects duplicate labels.
        if (std::isfinite(matrix_view(values_.data(), 1, std::ssize(values_)).sum())) return;
        for_each_pair(size_, [&](Index pair, Index a, Index b) {
            if (std::isfinite(values_[pair])) return;
            if (std::isinf(values_[pair])) throw_non_finite(a, b, "infinite");
            ++missing_count_;
        });
    }

    /// The diagonal is discarded. The two triangles must agree to float32 rounding, unless one is all NaN.
    template <MatrixLike M>
    static Rdm from_square(const M& square, std::vector<std::string> labels = {}) {
        const Matrix<double> full = to_matrix(square);
        if (full.rows() != full.cols()) fail("an RDM must be square; got {} x {}", full.rows(), full.cols());
        validate_size(full.rows());
        std::vector<double> upper_values;
        std::vector<double> lower_values;
        for_each_pair(full.rows(), [&](Index, Index a, Index b) {
            upper_values.push_back(full(a, b));
            lower_values.push_back(full(b, a));
        });
        Rdm upper(std::move(upper_values), labels);
        Rdm lower(std::move(lower_values), std::move(labels));
        const auto is_all_missing = [](const Rdm& triangle) {
            return triangle.missing_count_ == std::ssize(triangle.values_);
        };
        const double max_magnitude = std::max(-upper.compute_range().first, upper.compute_range().second);
        for_each_pair(is_all_missing(upper) || is_all_missing(lower) ? 0 : full.rows(), [&](Index, Index a, Index b) {
            if (std::abs(full(a, b) - full(b, a)) <= 1e-5 * max_magnitude ||
                (std::isnan(full(a, b)) && std::isnan(full(b, a))))
                return;
            const bool has_zero_triangle = max_magnitude == 0 || lower.compute_range() == std::pair{0.0, 0.0};
            fail("the RDM is not symmetric: conditions {} and {} have the values {:g} and {:g}{}", upper.name_of(a),
                 upper.name_of(b), full(a, b), full(b, a),
                 has_zero_triangle ? "; one triangle is all zeros, so add the transpose" : "");
        });
        if (is_similarity_matrix(full)) {
            fail(
                "expected an RDM but got a similarity matrix: the diagonal holds the largest values; convert it, for "
                "example by 1 - r");
        }
        return is_all_missing(upper) ? std::move(lower) : std::move(upper);
    }

    /// Evaluates `dissimilarity(a, b)` for each a < b. Throws UndefinedStatisticError if a value is not finite.
    template <class Dissimilarity>
    static Rdm from_pairs(Index condition_count, const Dissimilarity& dissimilarity,
                          std::vector<std::string> labels = {}) {
        validate_size(condition_count);
        std::vector<double> pairs = allocate_vector<double>(condition_count * (condition_count - 1) / 2);
        for_each_pair(condition_count, [&](Index pair, Index a, Index b) { pairs[pair] = dissimilarity(a, b); });
        Rdm rdm(std::move(pairs), std::move(labels));
        for_each_pair(rdm.missing_count_ > 0 ? condition_count : 0, [&](Index pair, Index a, Index b) {
            if (std::isnan(rdm.values_[pair])) rdm.throw_non_finite(a, b, "NaN");
        });
        return rdm;
    }

    /// Calls `visit(pair, a, b)` for each a < b, in the order of values().
    template <class Visit>
    static void for_each_pair(Index condition_count, const Visit& visit) {
        Index pair = 0;
        for (Index a = 0; a < condition_count; ++a) {
            for (Index b = a + 1; b < condition_count; ++b) {
                visit(pair, a, b);
                ++pair;
            }
        }
    }

    Index size() const { return size_; }
    std::span<const double> values() const { return values_; }
    const std::vector<std::string>& labels() const { return labels_; }
    Index get_missing_count() const { return missing_count_; }

    /// Returns the minimum and maximum value, or NaN for both if all pairs are missing.
    std::pair<double, double> compute_range() const {
        std::pair extremes{values_[0], values_[0]};
        for (const double value : values_)
            extremes = {std::fmin(extremes.first, value), std::fmax(extremes.second, value)};
        return extremes;
    }

    bool is_constant() const { return !(compute_range().first < compute_range().second); }

    /// For error messages: the quoted label of `condition`, or its one-based index if there are no labels.
    std::string name_of(Index condition) const {
        return labels_.empty() ? std::to_string(condition + 1) : format_text("\"{}\"", labels_[condition]);
    }

    double operator()(Index a, Index b) const {
        if (a == b) return 0;
        const auto [low, high] = std::minmax(a, b);
        return values_[low * (2 * size_ - low - 1) / 2 + high - low - 1];
    }

    Matrix<double> square() const {
        Matrix<double> full = Matrix<double>::Zero(size_, size_);
        for_each_pair(size_, [&](Index pair, Index a, Index b) {
            full(a, b) = values_[pair];
            full(b, a) = values_[pair];
        });
        return full;
    }

    /// Returns the RDM of the indices `conditions`, in that order.
    Rdm select(const std::vector<Index>& conditions) const {
        std::vector<std::string> labels;
        for (const Index condition : conditions) {
            if (condition < 0 || condition >= size_)
                fail("a condition index must be in [0, {}); got {}", size_, condition);
            if (!labels_.empty()) labels.push_back(labels_[condition]);
        }
        return Rdm(*resample(conditions).storage_, std::move(labels));
    }

    /// `conditions` must be valid indices, and may repeat. The pair of a condition with its copy is NaN. Drops the
    /// labels.
    Rdm resample(const std::vector<Index>& conditions) const {
        std::vector<double> pairs = allocate_vector<double>(std::ssize(conditions) * (std::ssize(conditions) - 1) / 2);
        for_each_pair(std::ssize(conditions), [&](Index pair, Index a, Index b) {
            pairs[pair] = conditions[a] == conditions[b] ? std::nan("") : (*this)(conditions[a], conditions[b]);
        });
        return Rdm(std::move(pairs));
    }

    /// Returns this RDM in the condition order of `other`, which must have the same conditions.
    Rdm align_with(const Rdm& other) const {
        if (size_ != other.size_)
            fail("the RDMs differ in size: one has {} conditions and another has {}", size_, other.size_);
        if (labels_.empty() || other.labels_.empty() || labels_ == other.labels_) return *this;
        const std::map<std::string, Index> label_indices = make_label_index();
        std::vector<Index> order;
        for (const std::string& label : other.labels_) {
            if (!label_indices.contains(label)) fail("condition \"{}\" is in one RDM but missing from another", label);
            order.push_back(label_indices.at(label));
        }
        return select(order);
    }

private:
    [[noreturn]] void throw_non_finite(Index a, Index b, const char* value_text) const {
        fail<UndefinedStatisticError>("the dissimilarity of conditions {} and {} is {}", name_of(a), name_of(b),
                                      value_text);
    }

    /// Tests whether the diagonal bounds the other values, as in a correlation or covariance matrix. The nonzero
    /// diagonal of a cross-validated RDM can do so by chance, so with at most 5 conditions the diagonal must also be
    /// constant.
    static bool is_similarity_matrix(const Matrix<double>& full) {
        bool has_smaller_value = false;
        bool has_constant_diagonal = true;
        for (Index a = 0; a < full.rows(); ++a) {
            if (!(full(a, a) > 0)) return false;
            has_constant_diagonal = has_constant_diagonal && std::abs(full(a, a) - full(0, 0)) <= 1e-5 * full(0, 0);
            for (Index b = 0; b < full.rows(); ++b) {
                if (full(a, b) > (1 + 1e-5) * std::sqrt(full(a, a) * full(b, b))) return false;
                has_smaller_value = has_smaller_value || full(a, b) < full(a, a);
            }
        }
        return has_smaller_value && (has_constant_diagonal || full.rows() > 5);
    }

    std::map<std::string, Index> make_label_index() const {
        std::map<std::string, Index> label_indices;
        for (const std::string& label : labels_) {
            const bool is_new = label_indices.try_emplace(label, std::ssize(label_indices)).second;
            if (!is_new) fail("duplicate condition label \"{}\"", label);
        }
        return label_indices;
    }

    Index size_;
    Index missing_count_ = 0;
    std::shared_ptr<const std::vector<double>> storage_;  ///< Copies share it.
    std::span<const double> values_;
    std::vector<std::string> labels_;
};

}  // namespace dorsal
