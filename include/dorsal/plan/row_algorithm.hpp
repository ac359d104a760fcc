#pragma once

#include <numbers>
#include <optional>

#include "dorsal/plan/convolution.hpp"

// Fast convolution algorithms along the vertical axis only. Each reduces a convolution to several convolutions whose
// windows have few rows.

namespace dorsal::plan {

/// A linear map from `source_row_count` consecutive rows to `rows_per_plane` rows in each of `plane_count` planes.
struct RowTransform {
    RowTransform(Index plane_extent, Index row_extent, Index source_extent)
        : plane_count(plane_extent),
          rows_per_plane(row_extent),
          source_row_count(source_extent),
          weights(plane_count * rows_per_plane * source_row_count) {}

    double& operator()(Index plane, Index row, Index source_row) {
        return weights[(plane * rows_per_plane + row) * source_row_count + source_row];
    }

    Index plane_count;
    Index rows_per_plane;
    Index source_row_count;
    std::vector<double> weights;
};

/// A tile of output rows is the transpose of `output`, applied to the products at each point. A point's product is the
/// convolution of its plane of the filters with a plane of the input, which consecutive points may share.
struct RowAlgorithm {
    RowTransform input;
    RowTransform filter;
    RowTransform output;

    /// Toom-Cook at 0, +-1, +-2, +-1/2 and infinity, on filter segments of `tap_count` rows that are `stride` apart.
    static RowAlgorithm make_toom_cook(Index window, Index stride, Index tap_count) {
        constexpr std::array<double, 7> nodes{0, 1, -1, 2, -2, 0.5, -0.5};
        constexpr Index point_count = 8;
        const Index output_count = point_count + 1 - tap_count;
        std::vector<Index> segment_starts;
        for (Index row = 0; row < window; ++row) {
            if (row / stride % tap_count == 0) segment_starts.push_back(row);
        }
        RowAlgorithm algorithm{{point_count, std::ssize(segment_starts), (output_count - 1) * stride + window},
                               {point_count, std::ssize(segment_starts), window},
                               {point_count, 1, output_count}};
        for (Index point = 0; point < point_count; ++point) {
            const bool is_finite = point < 7;
            const auto evaluate_monomial = [&](Index exponent, Index max_exponent) {
                return is_finite                  ? std::pow(nodes[point], static_cast<double>(exponent))
                       : exponent == max_exponent ? 1.0
                                                  : 0.0;
            };
            std::array<double, point_count> basis{
                1};  // Lagrange's polynomial for this node, or the product of all factors.
            double scale = 1;
            for (Index other_node = 0; other_node < 7; ++other_node) {
                if (other_node == point) continue;
                for (Index degree = point_count - 1; degree >= 0; --degree)
                    basis[degree] = (degree > 0 ? basis[degree - 1] : 0) - nodes[other_node] * basis[degree];
                scale *= is_finite ? nodes[point] - nodes[other_node] : 1;
            }
            for (Index row = 0; row < output_count; ++row)
                algorithm.output(point, 0, row) = evaluate_monomial(row, output_count - 1);
            for (Index segment = 0; segment < std::ssize(segment_starts); ++segment) {
                for (Index step = 0; step < point_count; ++step) {
                    const Index row = segment_starts[segment] + step * stride;
                    if (row < algorithm.input.source_row_count) algorithm.input(point, segment, row) = basis[step];
                    if (step < tap_count && row < window)
                        algorithm.filter(point, segment, row) = evaluate_monomial(step, tap_count - 1) / scale;
                }
            }
        }
        return algorithm;
    }

    /// The Fourier transform of an even `length`, for a stride of 1. Its frequencies are offset by half a bin, so that
    /// each has both a cosine and a sine.
    static RowAlgorithm make_fourier(Index window, Index length) {
        RowAlgorithm algorithm{{length / 2, 2, length}, {length, 2, window}, {length, 1, length - window + 1}};
        for (Index plane = 0; plane < length / 2; ++plane) {
            for (Index row = 0; row < length; ++row) {
                const double angle =
                    std::numbers::pi * static_cast<double>((2 * plane + 1) * row) / static_cast<double>(length);
                const double cosine = std::cos(angle);
                const double sine = std::sin(angle);
                algorithm.input(plane, 0, row) = cosine;
                algorithm.input(plane, 1, row) = sine;
                if (row < window) {
                    algorithm.filter(2 * plane, 0, row) = cosine;
                    algorithm.filter(2 * plane, 1, row) = sine;
                    algorithm.filter(2 * plane + 1, 0, row) = sine;
                    algorithm.filter(2 * plane + 1, 1, row) = -cosine;
                }
                if (row >= algorithm.output.source_row_count) continue;
                algorithm.output(2 * plane, 0, row) = 2 * cosine / static_cast<double>(length);
                algorithm.output(2 * plane + 1, 0, row) = -2 * sine / static_cast<double>(length);
            }
        }
        return algorithm;
    }

    /// Returns the cheapest algorithm for an input that needs no padding, among those that cost less than 4/5 of direct
    /// convolution and whose planes fit in `max_scratch_size` values.
    static std::optional<RowAlgorithm> select_cheapest(const ConvolutionDescriptor& convolution,
                                                       const BatchLayout& input, const BatchLayout& output,
                                                       Index max_scratch_size) {
        constexpr Index memory_access_cost =
            35;  // The cost of transferring one value through memory, in multiply-adds.
        const Index window = convolution.window.space;
        if (window < 5) return std::nullopt;
        std::vector<RowAlgorithm> candidates;
        for (const Index tap_count : {3, 4, 5})
            candidates.push_back(make_toom_cook(window, convolution.stride.space, tap_count));
        if (convolution.stride.space == 1)
            candidates.push_back(make_fourier(window, round_up(std::min(input.height, 4 * window), 2)));
        const Index filter_row_size = convolution.filter_count * convolution.window.count_cells() / window *
                                      input.channels / convolution.group_count;
        const Index row_cost = output.frames() * output.width * filter_row_size;
        Index min_cost = output.height * window * row_cost / 5 * 4;
        std::optional<RowAlgorithm> best;
        for (const RowAlgorithm& candidate : candidates) {
            const Index tile_count = ceil_div(output.height, candidate.output.source_row_count);
            const Index product_count = candidate.filter.plane_count * candidate.filter.rows_per_plane;
            const Index scratch_size =
                tile_count * (candidate.input.plane_count * candidate.input.rows_per_plane * input.frames() *
                                  input.get_row_size() +
                              candidate.output.plane_count * output.frames() * output.get_row_size()) +
                2 * product_count * filter_row_size;
            const Index cost = tile_count * product_count * row_cost + memory_access_cost * scratch_size;
            if (cost < min_cost && scratch_size <= max_scratch_size) {
                min_cost = cost;
                best = candidate;
            }
        }
        return best;
    }
};

}  // namespace dorsal::plan
