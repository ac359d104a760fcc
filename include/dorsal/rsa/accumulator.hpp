#pragma once

#include "dorsal/rsa/distances.hpp"

namespace dorsal::rsa {

/// Builds an RDM from features that do not fit in memory. `add` takes one block of columns at a time, and only one
/// value per pair of conditions is stored.
template <Distance D = CorrelationDistance>
    requires EuclideanDistance<D> || std::same_as<D, CorrelationDistance> || std::same_as<D, CosineDistance>
class RdmAccumulator {
public:
    explicit RdmAccumulator(Index condition_count, D distance = {}, RdmOptions options = {})
        : distance_(distance), options_(std::move(options)) {
        detail::validate_conditions(condition_count, options_);
        pair_sums_.setZero(condition_count, condition_count);
        row_sums_.setZero(condition_count);
    }

    template <MatrixLike M>
    void add(const M& block) {
        Matrix<double> x = detail::to_validated_patterns(block);
        if (x.rows() != pair_sums_.rows())
            fail("the block has {} rows; expected one for each of {} conditions", x.rows(), pair_sums_.rows());
        if constexpr (std::same_as<D, CorrelationDistance>) {
            // Subtracting each row's first value avoids catastrophic cancellation under a large offset.
            if (channel_count_ == 0) row_offsets_ = x.col(0);
            for (Index row = 0; row < x.rows(); ++row) {
                x.row(row).array() -= row_offsets_[row];
                row_sums_[row] += x.row(row).array().sum();
            }
        }
        pair_sums_ += EuclideanDistance<D> ? detail::compute_squared_row_distances(x, options_.backend)
                                           : options_.backend.compute_row_products(x, x);
        channel_count_ += x.cols();
    }

    Rdm result() const {
        if (channel_count_ == 0)
            fail<UndefinedStatisticError>("the accumulator has 0 channels; add features before requesting the RDM");
        if constexpr (EuclideanDistance<D>) {
            return Rdm::from_pairs(
                pair_sums_.rows(),
                [&](Index a, Index b) { return distance_.convert_squared_distance(pair_sums_(a, b), channel_count_); },
                options_.labels);
        } else {
            const auto compute_centred_product = [&](Index a, Index b) {
                return pair_sums_(a, b) - row_sums_[a] * row_sums_[b] / static_cast<double>(channel_count_);
            };
            for (Index row = 0; row < pair_sums_.rows(); ++row) {
                if (!(compute_centred_product(row, row) > 0))
                    fail<UndefinedStatisticError>("{}: the pattern is constant, so its distances are undefined",
                                                  detail::format_row_name(row, options_));
            }
            return Rdm::from_pairs(
                pair_sums_.rows(),
                [&](Index a, Index b) {
                    return distance_.convert_dot_product(
                        compute_centred_product(a, b) /
                        std::sqrt(compute_centred_product(a, a) * compute_centred_product(b, b)));
                },
                options_.labels);
        }
    }

private:
    D distance_;
    RdmOptions options_;
    Index channel_count_ = 0;
    Matrix<double> pair_sums_;
    Vector<double> row_offsets_;
    Vector<double> row_sums_;
};

}  // namespace dorsal::rsa
