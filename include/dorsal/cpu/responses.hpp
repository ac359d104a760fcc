#pragma once

#include "dorsal/cpu/kernels.hpp"
#include "dorsal/cpu/resources.hpp"
#include "dorsal/plan/tiling.hpp"

namespace dorsal::cpu {

/// The output stage of every filtering algorithm: normalises and rectifies dot products, and pools them into the bank's
/// targets.
template <class T>
class ResponseWriter {
public:
    /// `bank` must be unpadded. Banks with the same input share `cell_squared_norms`, which is computed on first use.
    ResponseWriter(const Resources& resources, const HostMap<T>& input, FilterBank<Buffer<T>> bank,
                   Buffer<T>& cell_squared_norms)
        : instruction_set_(resources.instruction_set),
          bank_(std::move(bank)),
          input_layout_(&input.layout),
          layout_(get_descriptor().infer_output(input.layout)),
          gains_(round_up(get_descriptor().filter_count, 16), T(1)),
          biases_(gains_.size(), T(0)) {
        if (bank_.bias != nullptr) std::copy_n(bank_.bias->data(), get_descriptor().filter_count, biases_.begin());
        if (!get_descriptor().response.normalised) return;
        compute_filter_gains(resources);
        if (cell_squared_norms.size() == 0) cell_squared_norms = compute_cell_norms(resources, input);
        compute_patch_norms(resources, cell_squared_norms);
    }

    const FilterDescriptor& get_descriptor() const { return bank_.descriptor; }
    const BatchLayout& get_layout() const { return layout_; }
    const std::vector<PoolTarget<Buffer<T>>>& get_targets() const { return bank_.targets; }
    const std::vector<T>& get_gains() const { return gains_; }
    const std::vector<T>& get_biases() const { return biases_; }

    Index get_tap_count() const { return get_descriptor().window.count_cells() * input_layout_->channels; }
    const T* get_weights(Index filter) const { return bank_.weights->data() + filter * get_tap_count(); }

    /// Returns the input frame at which the window of output frame `frame` starts.
    Index get_input_frame(Index frame) const {
        const Index clip = layout_.find_clip_index(frame);
        return input_layout_->frame_offsets[clip] +
               (frame - layout_.frame_offsets[clip]) * get_descriptor().stride.time;
    }

    Index find_output_frame(Index first_input) const {
        return plan::find_output_frame(*input_layout_, layout_, first_input);
    }

    /// Returns 1 / sqrt(|x|^2 + epsilon) for each patch x of output frame `frame`.
    const T* get_patch_scales(Index frame) const { return patch_scales_.data() + frame * get_cells_per_frame(); }

    /// `block` holds the dot products of `filters` on part of one frame, and is overwritten. Threads may write
    /// different frames concurrently. `scratch` has the size of one row of `block`.
    void write_block(Index frame, Range filters, const FrameBlock<T>& block, T* scratch) const {
        const bool normalised = get_descriptor().response.normalised;
        for (Index y = block.rows.begin; y < block.rows.end; ++y) {
            const Index cell = frame * get_cells_per_frame() + y * layout_.width + block.columns.begin;
            DORSAL_DISPATCH(instruction_set_, compute_responses<T>)
            ({.values = {block.data + (y - block.rows.begin) * block.row_step, block.cell_step},
              .position_count = block.columns.size(),
              .filter_count = block.cell_step,
              .rectifier = get_descriptor().response.rectifier,
              .gains = gains_.data() + filters.begin,
              .biases = biases_.data() + filters.begin,
              .patch_scales = normalised ? patch_scales_.data() + cell : nullptr,
              .patch_squared_norms = normalised ? patch_squared_norms_.data() + cell : nullptr});
        }
        for (const auto& target : get_targets()) {
            FrameBlock<T> output = get_target_block(target, block, frame);
            output.data += filters.begin;
            pool_into_target(target, block, output, filters.size(), true, scratch);
        }
    }

    /// Returns the cells of `frame` in `target` whose windows overlap `block`.
    FrameBlock<T> get_target_block(const PoolTarget<Buffer<T>>& target, const FrameBlock<T>& block, Index frame) const {
        const BatchLayout& output_layout = target.map->layout;
        const Range rows = target.axis.get_output_range(block.rows, layout_.height, output_layout.height);
        const Range columns = target.axis.get_output_range(block.columns, layout_.width, output_layout.width);
        T* origin = target.map->values.data() + frame * output_layout.get_frame_size() +
                    rows.begin * output_layout.get_row_size() + columns.begin * output_layout.channels +
                    target.first_channel;
        return {origin, rows, columns, output_layout.get_row_size(), output_layout.channels};
    }

    void pool_into_target(const PoolTarget<Buffer<T>>& target, const FrameBlock<T>& block, const FrameBlock<T>& output,
                          Index channel_count, bool merge, T* scratch) const {
        DORSAL_DISPATCH(instruction_set_, pool_block<T>)
        ({{block.data, block.rows, block.columns, block.row_step, block.cell_step},
          output,
          channel_count,
          target.axis,
          layout_.height,
          layout_.width,
          merge,
          scratch});
    }

private:
    Index get_cells_per_frame() const { return layout_.height * layout_.width; }

    void compute_filter_gains(const Resources& resources) {
        const Index row_size = get_descriptor().window.space * input_layout_->channels;
        auto scratch = resources.allocate_scratch<T>(get_tap_count() / row_size);
        parallel_for(resources.thread_count, get_descriptor().filter_count, [&](Index filter, Index worker) {
            DORSAL_DISPATCH(instruction_set_, compute_cell_squared_norms<T>)(scratch[worker], get_weights(filter),
                                                                             get_tap_count() / row_size, row_size);
            double squared_norm = get_descriptor().response.filter_epsilon;
            for (Index index = 0; index < get_tap_count() / row_size; ++index) squared_norm += scratch[worker][index];
            gains_[filter] = static_cast<T>(compute_inverse_norm(squared_norm));
        });
    }

    Buffer<T> compute_cell_norms(const Resources& resources, const HostMap<T>& input) const {
        const Index area = input_layout_->height * input_layout_->width;
        auto cell_squared_norms = resources.allocate<T>(input_layout_->frames() * area);
        parallel_for(resources.thread_count, input_layout_->frames(), [&](Index frame, Index) {
            DORSAL_DISPATCH(instruction_set_, compute_cell_squared_norms<T>)
            (cell_squared_norms.data() + frame * area, input.values.data() + frame * input_layout_->get_frame_size(),
             area, input_layout_->channels);
        });
        return cell_squared_norms;
    }

    /// Sums squares one axis at a time. Running sums would be cheaper, but leave rounding error in all-zero patches.
    void compute_patch_norms(const Resources& resources, const Buffer<T>& cell_squared_norms) {
        const auto add_rows = DORSAL_DISPATCH(instruction_set_, reduce_rows<T, ReductionKind::sum>);
        const Window window = get_descriptor().window;
        const Index stride = get_descriptor().stride.space;
        const Index width = input_layout_->width;
        const Index area = input_layout_->height * width;
        patch_squared_norms_ = resources.allocate<T>(layout_.frames() * get_cells_per_frame());
        patch_scales_ = resources.allocate<T>(patch_squared_norms_.size());
        auto scratch = resources.allocate_scratch<T>(2 * area);
        parallel_for(resources.thread_count, layout_.frames(), [&](Index frame, Index worker) {
            T* sums = scratch[worker];
            const Index valid_size = area - (window.space - 1) * width;
            add_rows(sums, {cell_squared_norms.data() + get_input_frame(frame) * area, area}, window.time, area, false);
            add_rows(sums + area, {sums, width}, window.space, valid_size, false);
            add_rows(sums, {sums + area, 1}, window.space, valid_size - window.space + 1, false);
            const auto epsilon = static_cast<T>(get_descriptor().response.patch_epsilon);
            for (Index y = 0; y < layout_.height; ++y) {
                const Index row_offset = frame * get_cells_per_frame() + y * layout_.width;
                for (Index x = 0; x < layout_.width; ++x) {
                    const T squared_norm = sums[(y * width + x) * stride];
                    patch_squared_norms_.data()[row_offset + x] = squared_norm;
                    patch_scales_.data()[row_offset + x] = compute_inverse_norm(squared_norm + epsilon);
                }
            }
        });
    }

    InstructionSet instruction_set_;
    FilterBank<Buffer<T>> bank_;
    const BatchLayout* input_layout_;
    BatchLayout layout_;
    std::vector<T> gains_;
    std::vector<T> biases_;
    Buffer<T> patch_squared_norms_;
    Buffer<T> patch_scales_;
};

}  // namespace dorsal::cpu
