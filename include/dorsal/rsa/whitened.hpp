#pragma once

#include "dorsal/rsa/comparators.hpp"
#include "dorsal/rsa/rdm.hpp"

namespace dorsal::rsa {
namespace detail {

/// V^-1 x, up to a factor, over the pairs that are not NaN; the others give 0. V = 2 I + B B' is the pairs' covariance
/// under independent noise, where B marks each pair's two conditions. By Woodbury's identity, this is x - B y with
/// (2 I + B'B) y = B'x. That matrix is nearly n I + 1 1', so conjugate gradients need only a few steps.
inline std::vector<double> divide_by_pair_covariance(Pairs x) {
    const Index condition_count = Rdm::infer_condition_count(std::ssize(x));
    if (condition_count == 0)
        fail("an RDM of n >= 2 conditions must have n (n - 1) / 2 values; got {} values", x.size());
    Eigen::ArrayXd residual = Eigen::ArrayXd::Zero(condition_count);
    std::vector<std::pair<Index, Index>> missing_pairs;
    Rdm::for_each_pair(condition_count, [&](Index pair, Index a, Index b) {
        if (std::isnan(x[pair])) {
            missing_pairs.emplace_back(a, b);
        } else {
            residual[a] += x[pair];
            residual[b] += x[pair];
        }
    });
    Eigen::ArrayXd y = Eigen::ArrayXd::Zero(condition_count);
    Eigen::ArrayXd direction = residual;
    double residual_squared_norm = residual.square().sum();
    const double tolerance = 1e-28 * residual_squared_norm;
    for (Index iteration = 0; iteration < 4 * condition_count && residual_squared_norm > tolerance; ++iteration) {
        Eigen::ArrayXd product = static_cast<double>(condition_count) * direction + direction.sum();
        for (const auto& [a, b] : missing_pairs) {
            product[a] -= direction[a] + direction[b];
            product[b] -= direction[a] + direction[b];
        }
        const double step_size = residual_squared_norm / (direction * product).sum();
        y += step_size * direction;
        residual -= step_size * product;
        const double previous_squared_norm = residual_squared_norm;
        residual_squared_norm = residual.square().sum();
        direction = residual + residual_squared_norm / previous_squared_norm * direction;
    }
    std::vector<double> result = allocate_vector<double>(std::ssize(x));
    Rdm::for_each_pair(condition_count, [&](Index pair, Index a, Index b) {
        result[pair] = std::isnan(x[pair]) ? 0 : x[pair] - y[a] - y[b];
    });
    return result;
}

/// Centres `values` over the pairs at which `mask` is not NaN, and leaves the others. Constant values become exactly 0.
inline void centre_present_pairs(std::span<double> values, Pairs mask) {
    double offset = 0;
    double sum = 0;
    double count = 0;
    for (std::size_t pair = 0; pair < values.size(); ++pair) {
        if (std::isnan(mask[pair])) continue;
        if (count == 0) offset = values[pair];
        ++count;
        sum += values[pair] - offset;
    }
    for (std::size_t pair = 0; pair < values.size(); ++pair) {
        if (!std::isnan(mask[pair])) values[pair] = values[pair] - offset - sum / count;
    }
}

}  // namespace detail

/// The cosine or, with `Centred`, the correlation, allowing for the dependence of pairs that share a condition
/// (Diedrichsen et al. 2021).
template <bool Centred>
struct WhitenedComparator {
    static constexpr bool needs_whole_rdm = true;

    double operator()(Pairs a, Pairs b) const {
        return std::clamp(detail::dot(make_operands(a).left, make_operands(b).right), -1.0, 1.0);
    }

    /// Scaled by the whitened norm, which makes the pooled RDM the best fit under this comparator.
    std::vector<double> prepare_for_pooling(Pairs values) const { return make_operands(values).right; }

    DotProductOperands make_operands(Pairs values) const {
        DotProductOperands operands{{}, copy_to_vector<double>(values)};
        if (Centred) detail::centre_present_pairs(operands.right, values);
        operands.left = detail::divide_by_pair_covariance(operands.right);
        if (Centred) detail::centre_present_pairs(operands.left, values);
        for (double& value : operands.right) value = std::isnan(value) ? 0 : value;
        const double scale = 1 / std::sqrt(detail::dot(operands.left, operands.right));
        detail::as_array(operands.left) *= scale;
        detail::as_array(operands.right) *= scale;
        return operands;
    }
};

using WhitenedCosine = WhitenedComparator<false>;
using WhitenedCorrelation = WhitenedComparator<true>;

/// On squared Euclidean RDMs, the whitened cosine is linear centred kernel alignment.
using Cka = WhitenedCosine;

}  // namespace dorsal::rsa
