#pragma once

#include "dorsal/cpu/learning_kernels.hpp"
#include "dorsal/cpu/resources.hpp"
#include "dorsal/plan/convolution.hpp"

namespace dorsal::cpu {

/// Applies 3 x 3 filters with a quarter of the multiplications: tiles of 6 x 6 cells are transformed, multiplied at
/// each of the 36 points by one matrix product, and transformed back to 4 x 4 outputs.
template <class T>
class WinogradConvolution {
public:
    /// The input gradient is the output gradient convolved with the filters rotated by 180 degrees, and with their
    /// input and output channels swapped.
    WinogradConvolution(const Resources& resources, const ConvolutionArguments<Buffer<T>>& arguments)
        : resources_(resources),
          arguments_(arguments),
          is_backward_data_(arguments.pass == ConvolutionPass::backward_data),
          source_(is_backward_data_ ? arguments.output : arguments.input),
          destination_(is_backward_data_ ? arguments.input : arguments.output),
          padding_(is_backward_data_ ? 2 - arguments.convolution.padding_before.space
                                     : arguments.convolution.padding_before.space),
          channel_count_(source_.layout.channels),
          filter_count_(destination_.layout.channels),
          panel_width_(std::min<Index>(round_up(filter_count_, 16), 64)),
          panel_count_(ceil_div(filter_count_, panel_width_)),
          row_step_(round_up(channel_count_, 16) + (channel_count_ > 64 ? 16 : 0)),
          tile_column_count_(ceil_div(destination_.layout.width, 4)),
          tile_row_count_(ceil_div(destination_.layout.height, 4)) {}

    void run() const {
        if (arguments_.pass == ConvolutionPass::backward_weights) {
            compute_weight_gradient();
        } else {
            convolve();
        }
    }

private:
    static constexpr Index point_count = 36;

    Index get_tile_count() const { return destination_.layout.frames() * tile_row_count_ * tile_column_count_; }
    /// The 16 values of padding, here and in the other strides, map the points to different cache sets.
    Index get_panel_size() const { return channel_count_ * panel_width_ + 16; }
    Index get_panel_filter_count(Index panel) const {
        return std::min(panel_width_, filter_count_ - panel * panel_width_);
    }

    template <WinogradMatrix Kind>
    void transform_tile(const WinogradTile<T>& tile) const {
        DORSAL_DISPATCH(resources_.instruction_set, transform_winograd_tile<T, Kind>)(tile);
    }

    template <class V>
    static FrameBlock<V> make_square_block(V* origin, Index side, Index cell_step) {
        return {origin, {0, side}, {0, side}, side * cell_step, cell_step};
    }

    /// Returns the cells of `map` that `tile` covers.
    template <class V>
    FrameBlock<V> get_tile_block(const HostMap<T>& map, Index tile, Index side, Index padding,
                                 Index channel = 0) const {
        const BatchLayout& layout = map.layout;
        const Index top = tile / tile_column_count_ % tile_row_count_ * 4 - padding;
        const Index left = tile % tile_column_count_ * 4 - padding;
        const Range rows = Range{0, side}.within({-top, layout.height - top});
        const Range columns = Range{0, side}.within({-left, layout.width - left});
        return {map.values.get_address() + tile / tile_column_count_ / tile_row_count_ * layout.get_frame_size() +
                    (top + rows.begin) * layout.get_row_size() + (left + columns.begin) * layout.channels + channel,
                rows, columns, layout.get_row_size(), layout.channels};
    }

    /// Returns an array of panels x points x channels x panel width.
    Buffer<T> transform_filters() const {
        Buffer<T> transformed = resources_.allocate<T>(panel_count_ * point_count * get_panel_size());
        auto transposed = resources_.allocate_scratch<T>(Index{9} * 16 * panel_width_);
        const Index channel_block_count = ceil_div(channel_count_, 16);
        parallel_for_ranges(
            resources_.thread_count, panel_count_ * channel_block_count, [&](Range tasks, Index worker) {
                for (Index task = tasks.begin; task < tasks.end; ++task) {
                    const Index panel = task / channel_block_count;
                    const Range channel_range =
                        Range{task % channel_block_count * 16, task % channel_block_count * 16 + 16}.within(
                            {0, channel_count_});
                    if (get_panel_filter_count(panel) < panel_width_)
                        std::fill_n(transposed[worker], Index{9} * 16 * panel_width_, T(0));
                    for (Index tap = 0; tap < 9; ++tap) {
                        T* plane = transposed[worker] + tap * 16 * panel_width_;
                        for (Index channel = channel_range.begin; is_backward_data_ && channel < channel_range.end;
                             ++channel)
                            std::copy_n(arguments_.weights.get_address() + (channel * 9 + 8 - tap) * filter_count_ +
                                            panel * panel_width_,
                                        get_panel_filter_count(panel),
                                        plane + (channel - channel_range.begin) * panel_width_);
                        if (is_backward_data_) continue;
                        DORSAL_DISPATCH(resources_.instruction_set, transpose<T, false>)
                        ({arguments_.weights.get_address() + (panel * panel_width_ * 9 + tap) * channel_count_ +
                              channel_range.begin,
                          9 * channel_count_},
                         {plane, panel_width_}, get_panel_filter_count(panel), channel_range.size());
                    }
                    transform_tile<WinogradMatrix::filter>(
                        {make_square_block<const T>(transposed[worker], 3, 16 * panel_width_),
                         make_square_block(transformed.get_address() + panel * point_count * get_panel_size() +
                                               channel_range.begin * panel_width_,
                                           6, get_panel_size()),
                         channel_range.size() * panel_width_});
                }
            });
        return transformed;
    }

    /// With more channels the filters exceed the cache, so a larger block of tiles amortises each read of them.
    void convolve() const {
        const Buffer<T> filters = transform_filters();
        const Index max_block_size = channel_count_ * filter_count_ <= Index{64} * 64     ? 12
                                     : channel_count_ * filter_count_ <= Index{128} * 128 ? 24
                                                                                          : 66;
        const Index block_size = round_up(
            ceil_div(get_tile_count(), round_up(ceil_div(get_tile_count(), max_block_size), resources_.thread_count)),
            6);
        const Index input_plane_size = block_size * row_step_ + 16;
        const Index output_plane_size = block_size * panel_width_ + 16;
        auto inputs = resources_.allocate_scratch<T>(point_count * input_plane_size);
        auto products = resources_.allocate_scratch<T>(point_count * output_plane_size);
        const T* bias = arguments_.bias == nullptr ? nullptr : arguments_.bias->get_address();
        parallel_for_ranges(
            resources_.thread_count, ceil_div(get_tile_count(), block_size), [&](Range blocks, Index worker) {
                for (Index first_tile = blocks.begin * block_size; first_tile < blocks.end * block_size;
                     first_tile += block_size) {
                    const Index tile_count = std::min(block_size, get_tile_count() - first_tile);
                    for (Index tile = 0; tile < tile_count; ++tile)
                        transform_tile<WinogradMatrix::input>(
                            {get_tile_block<const T>(source_, first_tile + tile, 6, padding_),
                             make_square_block(inputs[worker] + tile * row_step_, 6, input_plane_size),
                             channel_count_});
                    for (Index panel = 0; panel < panel_count_; ++panel) {
                        for (Index point = 0; point < point_count; ++point) {
                            const Index matrix_index = panel * point_count + point;
                            DORSAL_DISPATCH(resources_.instruction_set, multiply_adaptive<T, false>)
                            ({{inputs[worker] + point * input_plane_size, row_step_},
                              {filters.get_address() + matrix_index * get_panel_size(), panel_width_},
                              {products[worker] + point * output_plane_size, panel_width_},
                              tile_count,
                              panel_width_,
                              channel_count_,
                              StoreMode::assign,
                              filters.get_address() +
                                  (matrix_index + 1) % (panel_count_ * point_count) * get_panel_size(),
                              get_panel_size()});
                        }
                        for (Index tile = 0; tile < tile_count; ++tile) {
                            transform_tile<WinogradMatrix::output>(
                                {make_square_block<const T>(products[worker] + tile * panel_width_, 6,
                                                            output_plane_size),
                                 get_tile_block<T>(destination_, first_tile + tile, 4, 0, panel * panel_width_),
                                 get_panel_filter_count(panel),
                                 bias == nullptr ? nullptr : bias + panel * panel_width_});
                        }
                    }
                }
            });
    }

    /// Sums over tiles at each point, and transforms back once. For small banks, the tiles are partitioned and each
    /// part has separate sums.
    void compute_weight_gradient() const {
        const Index part_size = panel_count_ * point_count * get_panel_size();
        const bool is_partitioned = channel_count_ * filter_count_ <= Index{128} * 128;
        const Index block_size = is_partitioned ? 48 : 128;
        const Index part_count = is_partitioned ? std::clamp<Index>(get_tile_count() / (4 * block_size), 1, 16) : 1;
        const Index input_plane_size = block_size * row_step_ + 16;
        const Index output_plane_size = block_size * panel_width_ + 16;
        const Index scratch_size = point_count * (input_plane_size + panel_count_ * output_plane_size);
        const Buffer<T> sums = resources_.allocate<T>(part_count * part_size);
        const Buffer<T> scratch = resources_.allocate<T>((part_count > 1 ? resources_.thread_count : 1) * scratch_size);
        if (filter_count_ % panel_width_ != 0) std::fill_n(scratch.get_address(), scratch.size(), T(0));
        const int inner_thread_count = part_count > 1 ? 1 : resources_.thread_count;
        const auto sum_part = [&](Index part, Index worker) {
            const Range tile_range = partition_range(get_tile_count(), part_count, part);
            T* inputs = scratch.get_address() + worker * scratch_size;
            T* gradients = inputs + point_count * input_plane_size;
            for (Index first_tile = tile_range.begin; first_tile < tile_range.end; first_tile += block_size) {
                const Index tile_count = std::min(block_size, tile_range.end - first_tile);
                parallel_for_ranges(inner_thread_count, tile_count, [&](Range tile_subrange, Index) {
                    for (Index tile = tile_subrange.begin; tile < tile_subrange.end; ++tile) {
                        transform_tile<WinogradMatrix::input>(
                            {get_tile_block<const T>(source_, first_tile + tile, 6, padding_),
                             make_square_block(inputs + tile * row_step_, 6, input_plane_size), channel_count_});
                        for (Index panel = 0; panel < panel_count_; ++panel) {
                            transform_tile<WinogradMatrix::output_gradient>(
                                {get_tile_block<const T>(destination_, first_tile + tile, 4, 0, panel * panel_width_),
                                 make_square_block(
                                     gradients + panel * point_count * output_plane_size + tile * panel_width_, 6,
                                     output_plane_size),
                                 get_panel_filter_count(panel)});
                        }
                    }
                });
                parallel_for(inner_thread_count, point_count, [&](Index point, Index) {
                    for (Index matrix_index = point; matrix_index < panel_count_ * point_count;
                         matrix_index += point_count) {
                        T* panel_sums = sums.get_address() + part * part_size + matrix_index * get_panel_size();
                        DORSAL_DISPATCH(resources_.instruction_set, multiply_adaptive<T, true>)
                        ({{inputs + point * input_plane_size, row_step_},
                          {gradients + matrix_index * output_plane_size, panel_width_},
                          {panel_sums, panel_width_},
                          channel_count_,
                          panel_width_,
                          tile_count,
                          first_tile == tile_range.begin ? StoreMode::assign : StoreMode::add,
                          sums.get_address() + part * part_size +
                              (matrix_index + point_count < panel_count_ * point_count ? matrix_index + point_count
                                                                                       : (point + 1) % point_count) *
                                  get_panel_size(),
                          get_panel_size()});
                    }
                });
            }
        };
        if (part_count > 1) {
            parallel_for(resources_.thread_count, part_count, sum_part);
        } else {
            sum_part(0, 0);
        }
        finish_weight_gradient(sums, part_count);
    }

    void finish_weight_gradient(const Buffer<T>& sums, Index part_count) const {
        const Index channel_block_count = ceil_div(channel_count_, 16);
        auto transposed = resources_.allocate_scratch<T>(Index{9} * 16 * panel_width_);
        parallel_for(resources_.thread_count, panel_count_ * channel_block_count, [&](Index task, Index worker) {
            const Index panel = task / channel_block_count;
            const Range channel_range =
                Range{task % channel_block_count * 16, task % channel_block_count * 16 + 16}.within(
                    {0, channel_count_});
            T* block_sums =
                sums.get_address() + panel * point_count * get_panel_size() + channel_range.begin * panel_width_;
            for (Index point = 0; point < point_count; ++point) {
                for (Index part = 1; part < part_count; ++part) {
                    T* total = block_sums + point * get_panel_size();
                    DORSAL_DISPATCH(resources_.instruction_set, run_rows<T, plan::AccumulateKernel<T>>)
                    ({{plan::make_grid(1, channel_range.size() * panel_width_)},
                      total + part * (sums.size() / part_count),
                      total},
                     {0, 1});
                }
            }
            transform_tile<WinogradMatrix::filter_gradient>(
                {make_square_block<const T>(block_sums, 6, get_panel_size()),
                 make_square_block(transposed[worker], 3, 16 * panel_width_), channel_range.size() * panel_width_});
            for (Index tap = 0; tap < 9; ++tap) {
                DORSAL_DISPATCH(resources_.instruction_set, transpose<T, false>)
                ({transposed[worker] + tap * 16 * panel_width_, panel_width_},
                 {arguments_.weights.get_address() + (panel * panel_width_ * 9 + tap) * channel_count_ +
                      channel_range.begin,
                  9 * channel_count_},
                 channel_range.size(), get_panel_filter_count(panel));
            }
        });
    }

    const Resources& resources_;
    const ConvolutionArguments<Buffer<T>>& arguments_;
    bool is_backward_data_;
    const HostMap<T>& source_;
    const HostMap<T>& destination_;
    Index padding_;
    Index channel_count_;
    Index filter_count_;
    Index panel_width_;  ///< In filters.
    Index panel_count_;
    Index row_step_;
    Index tile_column_count_;
    Index tile_row_count_;
};

}  // namespace dorsal::cpu
