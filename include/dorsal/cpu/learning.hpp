#pragma once

#include "dorsal/cpu/backend.hpp"
#include "dorsal/cpu/convolve_rows.hpp"
#include "dorsal/cpu/convolve_winograd.hpp"
#include "dorsal/plan/launch.hpp"

// The CPU implementations of the operations that learned layers require.

namespace dorsal {

template <template <class> class Arguments, class T>
void launch_kernel(const Cpu& backend, const Arguments<T>& arguments) {
    constexpr Index min_parallel_size = 8192;
    const auto run_rows = DORSAL_DISPATCH(backend.instruction_set, run_rows<T, Arguments<T>>);
    const bool is_parallel = arguments.grid.outer * arguments.grid.inner >= min_parallel_size;
    parallel_for_ranges(is_parallel ? backend.threads : 1, arguments.grid.outer,
                        [&](Range rows, Index) { run_rows(arguments, rows); });
}

/// Blocked for a layer's weights, which are much larger than a batch's features and should be read once, sequentially.
template <class T>
void gemm(const Cpu& backend, const DenseGemmArguments<T>& product) {
    const cpu::Resources resources = backend.get_resources();
    const auto& [a, b, c, m, n, k, transpose_a, transpose_b] = product;
    const auto multiply = transpose_a ? DORSAL_DISPATCH(resources.instruction_set, multiply_adaptive<T, true>)
                                      : DORSAL_DISPATCH(resources.instruction_set, multiply_adaptive<T, false>);
    if (transpose_b) {
        // c' = b a', so only the small matrices are transposed.
        constexpr Index block_height = 96;
        constexpr Index block_depth = 4096;
        const auto transpose = DORSAL_DISPATCH(resources.instruction_set, transpose<T, false>);
        const Index width = round_up(m, 16);
        const auto a_transposed = plan::allocate_zeros<T>(backend, product.k * width);
        transpose({a, k}, {a_transposed.get_address(), width}, m, k);
        auto sums = resources.allocate_scratch<T>(block_height * width);
        parallel_for(resources.thread_count, ceil_div(n, block_height), [&](Index task, Index worker) {
            const Index row_count = std::min(block_height, product.n - task * block_height);
            for (Index first_term = 0; first_term < product.k; first_term += block_depth) {
                multiply({{product.b + task * block_height * product.k + first_term, product.k},
                          {a_transposed.get_address() + first_term * width, width},
                          {sums[worker], width},
                          row_count,
                          width,
                          std::min(block_depth, product.k - first_term),
                          first_term == 0 ? cpu::StoreMode::assign : cpu::StoreMode::add});
            }
            transpose({sums[worker], width}, {product.c + task * block_height, product.n}, row_count, product.m);
        });
        return;
    }
    constexpr Index block_width = 2048;
    const Index block_height = transpose_a ? 6 : 48;
    const Index block_depth = transpose_a ? k : 16;
    const Index row_block_count = ceil_div(m, block_height);
    const Index column_block_count = ceil_div(n, block_width);
    const cpu::StoreMode first_store =
        block_depth >= k && m * n > 1 << 22 ? cpu::StoreMode::stream : cpu::StoreMode::assign;
    parallel_for_ranges(resources.thread_count, row_block_count * column_block_count, [&](Range tasks, Index) {
        for (Index task = tasks.begin; task < tasks.end; ++task) {
            const Index row = task % row_block_count * block_height;
            const Index column = task / row_block_count * block_width;
            for (Index first_term = 0; first_term < product.k; first_term += block_depth) {
                multiply({product.transpose_a
                              ? cpu::StridedRows<const T>{product.a + row, product.m}
                              : cpu::StridedRows<const T>{product.a + row * product.k + first_term, product.k},
                          {product.b + first_term * product.n + column, product.n},
                          {product.c + row * product.n + column, product.n},
                          std::min(block_height, product.m - row),
                          std::min(block_width, product.n - column),
                          std::min(block_depth, product.k - first_term),
                          first_term == 0 ? first_store : cpu::StoreMode::add});
            }
        }
        cpu::fence_streaming_stores();
    });
}

/// Uses Winograd's algorithm for 3 x 3 filters, and a RowAlgorithm for larger ones where that is cheaper. The forward
/// pass of filters that are also long in time may use the spectral algorithm, as template matching does.
template <class T>
void run_convolution(const Cpu& backend, const ConvolutionArguments<cpu::Buffer<T>>& padded_arguments) {
    const cpu::Resources resources = backend.get_resources();
    if (backend.algorithm == Algorithm::automatic &&
        should_use_winograd(padded_arguments.convolution, padded_arguments.input.layout.channels))
        return cpu::WinogradConvolution<T>(resources, padded_arguments).run();
    plan::run_with_padded_input<T>(
        backend, padded_arguments, [&](const ConvolutionArguments<cpu::Buffer<T>>& arguments) {
            const FilterDescriptor bank = arguments.convolution.make_filter_descriptor();
            const bool allows_spectral =
                arguments.pass == ConvolutionPass::forward && arguments.convolution.group_count == 1 &&
                ((bank.window.space >= 5 && bank.window.time >= 3) || backend.algorithm == Algorithm::spectral);
            if (!allows_spectral || plan::choose_algorithm(backend.algorithm, arguments.input.layout, bank,
                                                           plan::CostModelParameters::from_free_memory<T>(
                                                               resources.get_free_memory(), resources.thread_count)) !=
                                        Algorithm::spectral) {
                const auto row_algorithm = plan::RowAlgorithm::select_cheapest(
                    arguments.convolution, arguments.input.layout, arguments.output.layout,
                    backend.algorithm == Algorithm::automatic ? backend.memory_budget / 4 / Index{sizeof(T)} : 0);
                return row_algorithm
                           ? cpu::convolve_by_rows(resources, *row_algorithm,
                                                   cpu::DirectConvolutionArguments<T>::from_convolution(arguments))
                           : cpu::DirectConvolution<T>(resources,
                                                       cpu::DirectConvolutionArguments<T>::from_convolution(arguments))
                                 .run();
            }
            cpu::HostMap<T> output = arguments.output;
            backend.fill(output.values, -std::numeric_limits<T>::infinity());
            const FilterBank<cpu::Buffer<T>> filters{bank, &arguments.weights, arguments.bias, {{&output}}};
            cpu::filter<T>(resources, Algorithm::spectral, arguments.input, {&filters, 1});
        });
}

#ifdef DORSAL_INSTANCE
DORSAL_INSTANCE void gemm(const Cpu&, const DenseGemmArguments<float>&);
DORSAL_INSTANCE void run_convolution(const Cpu&, const ConvolutionArguments<cpu::Buffer<float>>&);
#endif

}  // namespace dorsal
