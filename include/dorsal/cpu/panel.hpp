#pragma once

#include <vector>

#include "dorsal/cpu/kernels.hpp"

// Single-threaded linear algebra on small matrices that are reused many times, as in a searchlight.

namespace dorsal::cpu {

/// A matrix whose rows are padded to whole cache lines, the fastest layout for the matrix product kernel.
template <class T>
class Panel {
public:
    static constexpr Index cache_line_size = 64 / Index{sizeof(T)};

    /// Never releases memory. Afterwards, each value is either stale or zero.
    void resize(Index row_count, Index column_count) {
        step_ = round_up(column_count, cache_line_size);
        cache_lines_.resize(std::max<std::size_t>(cache_lines_.size(), row_count * step_ / cache_line_size + 1));
    }

    Index get_step() const { return step_; }
    T* operator[](Index row) { return reinterpret_cast<T*>(cache_lines_.data()) + row * step_; }
    const T* operator[](Index row) const { return reinterpret_cast<const T*>(cache_lines_.data()) + row * step_; }
    StridedRows<T> get_mutable_view(Index row = 0, Index column = 0) { return {(*this)[row] + column, step_}; }
    StridedRows<const T> get_view(Index row = 0, Index column = 0) const { return {(*this)[row] + column, step_}; }

private:
    struct alignas(64) CacheLine {
        T values[cache_line_size];
    };

    std::vector<CacheLine> cache_lines_;
    Index step_ = 0;
};

/// Single-threaded matrix operations for one instruction set.
class PanelAlgebra {
public:
    explicit PanelAlgebra(InstructionSet instruction_set) : instruction_set_(instruction_set) {}

    void multiply(const GemmArguments<double>& product) const {
        DORSAL_DISPATCH(instruction_set_, multiply<double>)(product);
    }

    /// With `product.a` stored as k x m.
    void multiply_transposed(const GemmArguments<double>& product) const {
        DORSAL_DISPATCH(instruction_set_, multiply<double, true>)(product);
    }

    void transpose(StridedRows<const double> input, StridedRows<double> output, Index row_count,
                   Index column_count) const {
        DORSAL_DISPATCH(instruction_set_, transpose<double, false>)(input, output, row_count, column_count);
    }

    /// Computes at least the upper triangle of x'x. `column_count` is a multiple of 8.
    void compute_column_products(StridedRows<const double> x, Index row_count, Index column_count,
                                 StridedRows<double> products, StoreMode store_mode = StoreMode::assign) const {
        const auto multiply_transposed_a = DORSAL_DISPATCH(instruction_set_, multiply<double, true>);
        Index first = 0;
        for (Index end = column_count % 16 == 0 ? 16 : 8; first < column_count; end += 16) {
            multiply_transposed_a({x,
                                   {x.data + first, x.step},
                                   {products.data + first, products.step},
                                   end,
                                   end - first,
                                   row_count,
                                   store_mode});
            first = end;
        }
    }

    /// output[i] = input[row_indices[i]] - input[row_indices[0]].
    void gather_differences(StridedRows<const double> input, std::span<const Index> row_indices, Index column_count,
                            StridedRows<double> output) const {
        DORSAL_DISPATCH(instruction_set_, gather_differences<double>)(input, row_indices.data(),
                                                                      std::ssize(row_indices), column_count, output);
    }

    /// Returns the sum of weights * (a + b)^2. `size` is a multiple of 8.
    double compute_weighted_squared_norm(const double* a, const double* b, const double* weights, Index size) const {
        return DORSAL_DISPATCH(instruction_set_, compute_weighted_squared_norm<double>)(a, b, weights, size);
    }

    /// Sets sum[column] to the sum of that column of `input`, plus its existing value if `accumulate` is true.
    void sum_rows(StridedRows<const double> input, Index row_count, Index column_count, double* sum,
                  bool accumulate) const {
        DORSAL_DISPATCH(instruction_set_, reduce_rows<double, ReductionKind::sum>)(sum, input, row_count, column_count,
                                                                                   accumulate);
    }

private:
    InstructionSet instruction_set_;
};

}  // namespace dorsal::cpu
