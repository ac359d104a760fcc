#pragma once

#include "dorsal/cpu/learning_kernels.hpp"
#include "dorsal/cpu/resources.hpp"
#include "dorsal/plan/convolution.hpp"

namespace dorsal::cpu {

/// A convolution without padding, whose vertical window and stride may differ from the horizontal ones.
template <class T>
struct DirectConvolutionArguments {
    static DirectConvolutionArguments from_convolution(const ConvolutionArguments<Buffer<T>>& arguments) {
        return {arguments.convolution,
                arguments.pass,
                arguments.input.layout,
                arguments.output.layout,
                arguments.input.values.get_address(),
                arguments.weights.get_address(),
                arguments.output.values.get_address(),
                arguments.bias == nullptr ? nullptr : arguments.bias->get_address(),
                arguments.convolution.window.space,
                arguments.convolution.stride.space};
    }

    const ConvolutionDescriptor& convolution;
    ConvolutionPass pass;
    const BatchLayout& input_layout;
    const BatchLayout& output_layout;
    T* input;
    T* weights;
    T* output;
    const T* bias;
    Index window_height;
    Index row_stride;
    bool accumulates_input_gradient = false;
};

/// Convolves by multiplying with the matrix of patches (im2col). That matrix is processed in blocks of cells and slices
/// of the window, and is never stored whole. The summation order does not depend on the thread count.
template <class T>
class DirectConvolution {
public:
    DirectConvolution(const Resources& resources, const DirectConvolutionArguments<T>& arguments)
        : resources_(resources),
          arguments_(arguments),
          input_layout_(arguments.input_layout),
          output_layout_(arguments.output_layout),
          channel_count_(input_layout_.channels / arguments.convolution.group_count),
          filter_count_(output_layout_.channels / arguments.convolution.group_count) {
        const Window window = arguments.convolution.window;
        const bool merges_row_taps =
            arguments.convolution.group_count == 1 && window.space * channel_count_ <= max_slice_size;
        segment_length_ = merges_row_taps ? window.space * channel_count_ : channel_count_;
        for (Index tap = 0; tap < window.time * arguments.window_height * window.space;
             tap += merges_row_taps ? window.space : 1)
            segment_offsets_.push_back(tap / (arguments.window_height * window.space) * input_layout_.get_frame_size() +
                                       tap / window.space % arguments.window_height * input_layout_.get_row_size() +
                                       tap % window.space * input_layout_.channels);
        tap_count_ = std::ssize(segment_offsets_) * segment_length_;
        slice_count_ = ceil_div(std::ssize(segment_offsets_), std::max<Index>(max_slice_size / segment_length_, 1));
        row_step_ = round_up(ceil_div(std::ssize(segment_offsets_), slice_count_) * segment_length_, 16) + 16;
    }

    void run() const {
        for (Index group = 0; group < arguments_.convolution.group_count; ++group) {
            if (arguments_.pass == ConvolutionPass::forward) forward(group);
            if (arguments_.pass == ConvolutionPass::backward_data) compute_input_gradient(group);
            if (arguments_.pass == ConvolutionPass::backward_weights) compute_weight_gradient(group);
        }
    }

private:
    static constexpr Index max_slice_size = 768;
    static constexpr Index cells_per_block = 120;

    Index get_cell_count() const { return output_layout_.size() / output_layout_.channels; }
    Range get_segment_range(Index slice) const {
        return partition_range(std::ssize(segment_offsets_), slice_count_, slice);
    }
    Range get_tap_range(Index slice) const {
        return {get_segment_range(slice).begin * segment_length_, get_segment_range(slice).end * segment_length_};
    }
    T* get_weights(Index group, Index filter = 0) const {
        return arguments_.weights + (group * filter_count_ + filter) * tap_count_;
    }
    T* get_outputs(Index group, Index cell) const {
        return arguments_.output + cell * output_layout_.channels + group * filter_count_;
    }

    template <bool Transposed = false>
    void multiply(const GemmArguments<T>& product) const {
        DORSAL_DISPATCH(resources_.instruction_set, multiply_adaptive<T, Transposed>)(product);
    }

    /// Returns the input offset of the window of each output cell in `cell_range`.
    std::vector<Index> compute_window_origins(Index group, Range cell_range) const {
        const Stride stride = arguments_.convolution.stride;
        std::vector<Index> origins(cell_range.size());
        for (Index cell = cell_range.begin; cell < cell_range.end;) {
            const Index output_row = cell / output_layout_.width;
            const Index frame = output_row / output_layout_.height;
            const Index clip = output_layout_.find_clip_index(frame);
            const Index row_origin =
                (input_layout_.frame_offsets[clip] + (frame - output_layout_.frame_offsets[clip]) * stride.time) *
                    input_layout_.get_frame_size() +
                output_row % output_layout_.height * arguments_.row_stride * input_layout_.get_row_size() +
                group * channel_count_;
            for (; cell < std::min(cell_range.end, (output_row + 1) * output_layout_.width); ++cell)
                origins[cell - cell_range.begin] =
                    row_origin + (cell - output_row * output_layout_.width) * stride.space * input_layout_.channels;
        }
        return origins;
    }

    Patches<T> make_patches(const Index* origins, Index cell_count, Index slice, T* rows) const {
        return {arguments_.input,
                origins,
                cell_count,
                &segment_offsets_[get_segment_range(slice).begin],
                get_segment_range(slice).size(),
                segment_length_,
                {rows, row_step_}};
    }

    void forward(Index group) const {
        const Index panel_width = filter_count_ <= 80 ? round_up(filter_count_, 16) : 64;
        const Index panel_count = ceil_div(filter_count_, panel_width);
        const Buffer<T> packed_weights = resources_.allocate<T>(panel_count * tap_count_ * panel_width);
        parallel_for(resources_.thread_count, panel_count * slice_count_, [&](Index task, Index) {
            const Index first_filter = task / slice_count_ * panel_width;
            const Range taps = get_tap_range(task % slice_count_);
            T* panel = packed_weights.get_address() + first_filter * tap_count_ + taps.begin * panel_width;
            if (first_filter + panel_width > filter_count_) std::fill_n(panel, taps.size() * panel_width, T(0));
            DORSAL_DISPATCH(resources_.instruction_set, transpose<T, false>)
            ({get_weights(group, first_filter) + taps.begin, tap_count_}, {panel, panel_width},
             std::min(panel_width, filter_count_ - first_filter), taps.size());
        });
        const Index chunk_size = round_up(
            std::clamp<Index>(ceil_div(get_cell_count(), 2 * resources_.thread_count), 1, 4 * cells_per_block), 30);
        auto sums = resources_.allocate_scratch<T>(chunk_size * panel_count * panel_width);
        parallel_for(resources_.thread_count, ceil_div(get_cell_count(), chunk_size), [&](Index task, Index worker) {
            const Range cell_range{task * chunk_size, std::min((task + 1) * chunk_size, get_cell_count())};
            const std::vector<Index> origins = compute_window_origins(group, cell_range);
            for (Index slice = 0; slice < slice_count_; ++slice) {
                for (Index panel = 0; panel < panel_count; ++panel) {
                    Patches<T> panel_patches =
                        make_patches(origins.data(), cell_range.size(), slice, sums[worker] + panel * panel_width);
                    panel_patches.rows.step = panel_count * panel_width;
                    DORSAL_DISPATCH(resources_.instruction_set, multiply_patches<T>)
                    (panel_patches,
                     {packed_weights.get_address() + (panel * tap_count_ + get_tap_range(slice).begin) * panel_width,
                      panel_width},
                     slice > 0, 0);
                }
            }
            if (arguments_.bias != nullptr) {
                DORSAL_DISPATCH(resources_.instruction_set, run_rows<T, plan::AddBiasKernel<T>>)
                ({plan::make_grid(cell_range.size(), panel_count * panel_width),
                  make_padded_bias(group, panel_count * panel_width).data(), sums[worker]},
                 {0, cell_range.size()});
            }
            for (Index cell = 0; cell < cell_range.size(); ++cell)
                std::copy_n(sums[worker] + cell * panel_count * panel_width, filter_count_,
                            get_outputs(group, cell_range.begin + cell));
        });
    }

    std::vector<T> make_padded_bias(Index group, Index width) const {
        std::vector<T> bias(width);
        std::copy_n(arguments_.bias + group * filter_count_, filter_count_, bias.begin());
        return bias;
    }

    /// Windows overlap, so each thread processes whole clips, or whole frames if the window is one frame long.
    void compute_input_gradient(Index group) const {
        const bool splits_by_frame = arguments_.convolution.window.time == 1;
        const Index cells_per_frame = output_layout_.height * output_layout_.width;
        if (group == 0 && !arguments_.accumulates_input_gradient) {
            parallel_for_ranges(resources_.thread_count, input_layout_.size(), [&](Range range, Index) {
                std::fill_n(arguments_.input + range.begin, range.size(), T(0));
            });
        }
        auto rows = resources_.allocate_scratch<T>(cells_per_block * row_step_);
        auto panels = resources_.allocate_scratch<T>(filter_count_ * row_step_);
        std::fill_n(panels.values.get_address(), panels.values.size(), T(0));
        const Index unit_count = splits_by_frame ? output_layout_.frames() : output_layout_.clips();
        parallel_for(resources_.thread_count, std::min<Index>(unit_count, resources_.thread_count),
                     [&](Index part, Index worker) {
                         const Range units =
                             partition_range(unit_count, std::min<Index>(unit_count, resources_.thread_count), part);
                         const Range frames = splits_by_frame ? units
                                                              : Range{output_layout_.frame_offsets[units.begin],
                                                                      output_layout_.frame_offsets[units.end]};
                         const Range cell_range{frames.begin * cells_per_frame, frames.end * cells_per_frame};
                         const std::vector<Index> origins = compute_window_origins(group, cell_range);
                         for (Index slice = 0; slice < slice_count_; ++slice) {
                             const Range taps = get_tap_range(slice);
                             for (Index filter = 0; filter < filter_count_; ++filter)
                                 std::copy_n(get_weights(group, filter) + taps.begin, taps.size(),
                                             panels[worker] + filter * row_step_);
                             for (Index first_cell = 0; first_cell < cell_range.size(); first_cell += cells_per_block) {
                                 const Index cell_count = std::min(cells_per_block, cell_range.size() - first_cell);
                                 multiply({{get_outputs(group, cell_range.begin + first_cell), output_layout_.channels},
                                           {panels[worker], row_step_},
                                           {rows[worker], row_step_},
                                           cell_count,
                                           round_up(taps.size(), 16),
                                           filter_count_});
                                 DORSAL_DISPATCH(resources_.instruction_set, scatter_patches<T>)
                                 (make_patches(&origins[first_cell], cell_count, slice, rows[worker]));
                             }
                         }
                     });
    }

    /// A small window has too few slices for all threads, so the cells are partitioned as well.
    void compute_weight_gradient(Index group) const {
        const Index part_count =
            std::clamp<Index>(std::min(64 / slice_count_, get_cell_count() / cells_per_block), 1, 64);
        const Index part_size = filter_count_ * row_step_;
        auto rows = resources_.allocate_scratch<T>(cells_per_block * row_step_);
        std::fill_n(rows.values.get_address(), rows.values.size(), T(0));
        const Buffer<T> sums = resources_.allocate<T>(slice_count_ * part_count * part_size);
        parallel_for(resources_.thread_count, slice_count_ * part_count, [&](Index task, Index worker) {
            const Range cell_range = partition_range(get_cell_count(), part_count, task % part_count);
            const std::vector<Index> origins = compute_window_origins(group, cell_range);
            for (Index first_cell = 0; first_cell < cell_range.size(); first_cell += cells_per_block) {
                const Index cell_count = std::min(cells_per_block, cell_range.size() - first_cell);
                DORSAL_DISPATCH(resources_.instruction_set, gather_patches<T>)
                (make_patches(&origins[first_cell], cell_count, task / part_count, rows[worker]));
                multiply<true>({{get_outputs(group, cell_range.begin + first_cell), output_layout_.channels},
                                {rows[worker], row_step_},
                                {sums.get_address() + task * part_size, row_step_},
                                filter_count_,
                                round_up(get_tap_range(task / part_count).size(), 16),
                                cell_count,
                                first_cell == 0 ? StoreMode::assign : StoreMode::add});
            }
        });
        parallel_for_ranges(resources_.thread_count, slice_count_ * filter_count_, [&](Range tasks, Index) {
            for (Index task = tasks.begin; task < tasks.end; ++task) {
                const Range taps = get_tap_range(task / filter_count_);
                const T* partial_sums = sums.get_address() + task / filter_count_ * part_count * part_size +
                                        task % filter_count_ * row_step_;
                T* total = get_weights(group, task % filter_count_) + taps.begin;
                std::copy_n(partial_sums, taps.size(), total);
                for (Index part = 1; part < part_count; ++part)
                    std::transform(total, total + taps.size(), partial_sums + part * part_size, total, std::plus());
            }
        });
    }

    const Resources& resources_;
    DirectConvolutionArguments<T> arguments_;
    const BatchLayout& input_layout_;
    const BatchLayout& output_layout_;
    Index channel_count_;  ///< Per group, as is `filter_count_`.
    Index filter_count_;
    std::vector<Index> segment_offsets_;
    Index segment_length_;
    Index tap_count_;
    Index slice_count_;
    Index row_step_;
};

}  // namespace dorsal::cpu
