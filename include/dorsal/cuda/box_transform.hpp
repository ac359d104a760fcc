#pragma once

#include "dorsal/cuda/device.hpp"
#include "dorsal/cuda/kernels/transforms.hpp"

namespace dorsal::gpu {

/// The three-axis transform between boxes of one shape and their spectra in a tile.
template <class Device, class T>
class BoxTransform {
public:
    enum class Direction { forward, inverse };

    BoxTransform(Device& device, Direction direction, const Shape& tile, const Shape& box)
        : device_(device),
          box_(box),
          // Mixing::to_parities has a gain of 4.
          time_(upload_matrices(direction, tile.time, box.time, 0.25)),
          rows_(upload_matrices(direction, tile.height, box.height, 1)),
          columns_(upload_matrices(direction, tile.width, box.width, 1)) {}

    /// Forward: folds the boxes at `origins` in a map, and transforms them along columns and time.
    Buffer<T> start_spectra(const T* map, const Shape& map_shape, const std::vector<Cell>& origins) const {
        const Index signal_count = std::ssize(origins) * round_up(map_shape.channels, channels_per_step);
        const Index pair_count = Index{time_.view.input_count} * rows_.view.input_count * columns_.view.input_count;
        const Buffer<Cell> table = upload_buffer(device_, origins);
        const Buffer<T> folded(device_, 8 * pair_count * signal_count);
        launch_for_each(
            device_, FoldSignals<T>{plan::make_grid(pair_count, signal_count / Lanes<T>::size), map, map_shape, box_,
                                    table.get_address(), narrow_extent(table.size()), as_lanes(folded.get_address())});
        return transform_planes(folded.get_address(), 1, signal_count, signal_count);
    }

    void finish_spectra(const Buffer<T>& planes, Index box_count, SpectraView<T> spectra) const {
        enqueue_kernel(device_, FinishSpectraKernel<T>{{}, describe_rows(planes), narrow_extent(box_count), spectra});
    }

    /// Transforms along columns and time. The signals are `run_count` runs that are `pitch` values apart.
    Buffer<T> transform_planes(T* input, Index run_count, Index run_length, Index pitch) const {
        Buffer<T> planes(device_, get_plane_cell_count() * run_count * run_length);
        enqueue_kernel(device_, TransformPlanesKernel<T>{{},
                                                         as_lanes(input),
                                                         as_lanes(planes.get_address()),
                                                         columns_.view,
                                                         time_.view,
                                                         rows_.view.input_count,
                                                         narrow_extent(run_count),
                                                         narrow_extent(run_length / Lanes<T>::size),
                                                         narrow_extent(pitch / Lanes<T>::size)});
        return planes;
    }

    /// Returns the remaining transform, along rows, of the `planes` that transform_planes returned.
    RowTransform<T> describe_rows(const Buffer<T>& planes) const {
        return {as_lanes(planes.get_address()), rows_.view, time_.view.output_count, columns_.view.output_count,
                narrow_extent(planes.size() / get_plane_cell_count())};
    }

private:
    struct Axis {
        Buffer<T> values;
        AxisMatrices<T> view;
    };

    Index get_plane_cell_count() const {
        return Index{8} * time_.view.output_count * rows_.view.input_count * columns_.view.output_count;
    }

    Axis upload_matrices(Direction direction, Index tile_length, Index box_length, double inverse_gain) const {
        const auto matrices = direction == Direction::forward
                                  ? plan::FourierMatrices<T>::make_forward(tile_length, box_length)
                                  : plan::FourierMatrices<T>::make_inverse(tile_length, box_length, inverse_gain);
        AxisMatrices<T> view{nullptr, narrow_extent(matrices.cols()), narrow_extent(matrices.rows())};
        std::vector<T> transposed(2 * matrices.cols() * view.get_pitch());
        for (Index parity = 0; parity < 2; ++parity) {
            for (Index index = 0; index < matrices.rows() * matrices.cols(); ++index) {
                const Index input = parity * matrices.cols() + index % matrices.cols();
                transposed[input * view.get_pitch() + index / matrices.cols()] = matrices[parity][index];
            }
        }
        Buffer<T> values = get_table(device_, transposed);
        view.values = values.get_address();
        return {std::move(values), view};
    }

    Device& device_;
    Shape box_;
    Axis time_;
    Axis rows_;
    Axis columns_;
};

}  // namespace dorsal::gpu
