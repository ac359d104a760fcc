#pragma once

#include "dorsal/cpu/backend.hpp"
#include "dorsal/plan/algebra.hpp"

namespace dorsal::cpu {

/// Returns the dot product of each row of `a` with each row of `b`. If they are the same object, only one triangle is
/// computed.
/// Eigen's product is several times slower unless the whole program is built for the processor.
template <class T>
Matrix<T> compute_row_products(const Resources& resources, const Matrix<T>& a, const Matrix<T>& b) {
    constexpr Index panel_width = 32;
    constexpr Index panel_depth = 160;  // A panel of this many rows of `panel_width` stays in the first-level cache.
    constexpr Index block_height = 192;
    const bool is_symmetric = &a == &b;
    if (a.size() == 0 || b.size() == 0) return Matrix<T>::Zero(a.rows(), b.rows());
    Matrix<T> products = allocate_matrix<T>(a.rows(), b.rows());
    // Wider blocks read `a` less often, but every thread needs several. The summation order does not depend on them.
    const Index target_task_count = Index{4} * resources.thread_count;
    const Index block_width = panel_width * std::clamp<Index>(b.rows() / panel_width / target_task_count, 1, 8);
    const Index block_count = ceil_div(b.rows(), block_width);
    const Index band_count = std::clamp<Index>(target_task_count / block_count, 1, ceil_div(a.rows(), block_height));
    auto panels = resources.allocate_scratch<T>(panel_depth * block_width);
    const auto transpose = DORSAL_DISPATCH(resources.instruction_set, transpose<T, false>);
    const auto multiply = DORSAL_DISPATCH(resources.instruction_set, multiply<T>);
    parallel_for(resources.thread_count, block_count * band_count, [&](Index task, Index worker) {
        const Range columns =
            Range{task / band_count * block_width, (task / band_count + 1) * block_width}.within({0, b.rows()});
        const Range band = partition_range(a.rows(), band_count, task % band_count);
        const auto get_panel = [&](Index column) { return panels[worker] + (column - columns.begin) * panel_depth; };
        for (Index first_term = 0; first_term < a.cols(); first_term += panel_depth) {
            const Index term_count = std::min(panel_depth, a.cols() - first_term);
            for (Index column = columns.begin; column < columns.end; column += panel_width)
                transpose({&b(column, first_term), b.cols()}, {get_panel(column), panel_width},
                          std::min(panel_width, columns.end - column), term_count);
            for (Index first_row = band.begin; first_row < band.end; first_row += block_height) {
                for (Index column = columns.begin; column < columns.end; column += panel_width) {
                    const Range rows =
                        Range{first_row, first_row + block_height}.within({is_symmetric ? column : 0, band.end});
                    if (rows.empty()) break;
                    multiply({{&a(rows.begin, first_term), a.cols()},
                              {get_panel(column), panel_width},
                              {&products(rows.begin, column), b.rows()},
                              rows.size(),
                              std::min(panel_width, columns.end - column),
                              term_count,
                              first_term == 0 ? StoreMode::assign : StoreMode::add});
                }
            }
        }
    });
    parallel_for(resources.thread_count, is_symmetric ? (b.rows() - 1) / panel_width : 0, [&](Index strip, Index) {
        const Index first_column = strip * panel_width;
        transpose({&products(first_column + panel_width, first_column), b.rows()},
                  {&products(first_column, first_column + panel_width), b.rows()},
                  b.rows() - first_column - panel_width, panel_width);
    });
    return products;
}

}  // namespace dorsal::cpu

namespace dorsal {

template <class T>
Matrix<T> compute_gram_matrix(const Cpu& backend, const Matrix<T>& a, const Matrix<T>& b) {
    return cpu::compute_row_products(backend.get_resources(), a, b);
}

#ifdef DORSAL_INSTANCE
DORSAL_INSTANCE Matrix<float> compute_gram_matrix(const Cpu&, const Matrix<float>&, const Matrix<float>&);
DORSAL_INSTANCE Matrix<double> compute_gram_matrix(const Cpu&, const Matrix<double>&, const Matrix<double>&);
#endif

}  // namespace dorsal
