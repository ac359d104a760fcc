#pragma once

#include "dorsal/cpu/convolve_direct.hpp"
#include "dorsal/plan/row_algorithm.hpp"

namespace dorsal::cpu {

/// One of a convolution's three arrays, and the planes that a RowTransform maps it to.
template <class T>
class TransformedRows {
public:
    /// Tiles start `tile_stride` rows apart.
    TransformedRows(const Resources& resources, const plan::RowTransform& row_transform, T* values,
                    const BatchLayout& layout, Index tile_count, Index tile_stride)
        : plane_layout(layout),
          resources_(resources),
          transform_(row_transform),
          weights_(row_transform.weights.begin(), row_transform.weights.end()),
          values_(values),
          layout_(layout),
          tile_stride_(tile_stride) {
        plane_layout.height = tile_count * row_transform.rows_per_plane;
        plane_step_ = round_up(plane_layout.size(), 1024) + 80;  // Keeps the planes out of each other's cache sets.
        buffer_ = resources.allocate<T>(row_transform.plane_count * plane_step_);
    }

    T* get_plane(Index index) const { return buffer_.get_address() + index * plane_step_; }

    void transform_to_planes() const {
        for_each_plane_row([&](Index, Index row, T* rows, Index row_count, T* plane_row) {
            DORSAL_DISPATCH(resources_.instruction_set, multiply_adaptive<T, false>)
            ({get_row_weights(row),
              {rows, layout_.get_row_size()},
              {plane_row, plane_step_},
              transform_.plane_count,
              layout_.get_row_size(),
              row_count});
        });
    }

    /// Applies the transpose of `transform_to_planes`, and adds `bias` unless it is null.
    void transform_from_planes(const T* bias) const {
        const bool tiles_are_disjoint = tile_stride_ == transform_.source_row_count;
        for_each_plane_row([&](Index tile, Index row, T* rows, Index row_count, T* plane_row) {
            if (!tiles_are_disjoint && tile == 0 && row == 0) std::fill_n(rows, layout_.get_frame_size(), T(0));
            DORSAL_DISPATCH(resources_.instruction_set, multiply_adaptive<T, true>)
            ({get_row_weights(row),
              {plane_row, plane_step_},
              {rows, layout_.get_row_size()},
              row_count,
              layout_.get_row_size(),
              transform_.plane_count,
              tiles_are_disjoint && row == 0 ? StoreMode::assign : StoreMode::add});
            if (bias == nullptr) return;
            DORSAL_DISPATCH(resources_.instruction_set, run_rows<T, plan::AddBiasKernel<T>>)
            ({plan::make_grid(0, layout_.channels), bias, rows}, {0, row_count * layout_.width});
        });
    }

    BatchLayout plane_layout;

private:
    StridedRows<const T> get_row_weights(Index row) const {
        return {&weights_[row * transform_.source_row_count], transform_.rows_per_plane * transform_.source_row_count};
    }

    /// Rows past the end of the frame are omitted, which is equivalent to zero padding.
    template <class Visitor>
    void for_each_plane_row(const Visitor& visit_row) const {
        parallel_for_ranges(resources_.thread_count, layout_.frames(), [&](Range frames, Index) {
            for (Index frame = frames.begin; frame < frames.end; ++frame) {
                for (Index plane_row = 0; plane_row < plane_layout.height; ++plane_row) {
                    const Index first_row = plane_row / transform_.rows_per_plane * tile_stride_;
                    visit_row(
                        plane_row / transform_.rows_per_plane, plane_row % transform_.rows_per_plane,
                        values_ + frame * layout_.get_frame_size() + first_row * layout_.get_row_size(),
                        std::min(transform_.source_row_count, layout_.height - first_row),
                        get_plane(0) + frame * plane_layout.get_frame_size() + plane_row * layout_.get_row_size());
                }
            }
        });
    }

    const Resources& resources_;
    const plan::RowTransform& transform_;
    std::vector<T> weights_;
    T* values_;
    BatchLayout layout_;
    Index tile_stride_;
    Index plane_step_;
    Buffer<T> buffer_;
};

/// Transforms the two operands of the pass into planes, convolves the planes, and transforms the result back.
template <class T>
void convolve_by_rows(const Resources& resources, const plan::RowAlgorithm& algorithm,
                      const DirectConvolutionArguments<T>& arguments) {
    const ConvolutionDescriptor& convolution = arguments.convolution;
    const Index side = convolution.window.space;
    const Index tile_height = algorithm.output.source_row_count;
    const Index tile_count = ceil_div(arguments.output_layout.height, tile_height);
    const BatchLayout filter_layout =
        BatchLayout::from_clip_shape({arguments.input_layout.channels / convolution.group_count,
                                      convolution.filter_count * convolution.window.time, side, side});
    const TransformedRows<T> input(resources, algorithm.input, arguments.input, arguments.input_layout, tile_count,
                                   tile_height * convolution.stride.space);
    const TransformedRows<T> weights(resources, algorithm.filter, arguments.weights, filter_layout, 1, side);
    const TransformedRows<T> output(resources, algorithm.output, arguments.output, arguments.output_layout, tile_count,
                                    tile_height);
    const TransformedRows<T>& result = arguments.pass == ConvolutionPass::forward         ? output
                                       : arguments.pass == ConvolutionPass::backward_data ? input
                                                                                          : weights;
    for (const TransformedRows<T>* operand : {&input, &weights, &output}) {
        if (operand != &result) operand->transform_to_planes();
    }
    // Parallelise over planes if the thread count divides the plane count, and otherwise within each plane.
    const bool splits_by_plane = algorithm.input.plane_count % resources.thread_count == 0;
    Resources plane_resources = resources;
    if (splits_by_plane) plane_resources.thread_count = 1;
    const Index points_per_plane = algorithm.output.plane_count / algorithm.input.plane_count;
    parallel_for(splits_by_plane ? resources.thread_count : 1, algorithm.input.plane_count, [&](Index plane, Index) {
        for (Index point = plane * points_per_plane; point < (plane + 1) * points_per_plane; ++point) {
            DirectConvolution<T>(plane_resources, {convolution, arguments.pass, input.plane_layout, output.plane_layout,
                                                   input.get_plane(plane), weights.get_plane(point),
                                                   output.get_plane(point), nullptr, algorithm.input.rows_per_plane,
                                                   algorithm.input.rows_per_plane, point > plane * points_per_plane})
                .run();
        }
    });
    result.transform_from_planes(arguments.bias);
}

}  // namespace dorsal::cpu
