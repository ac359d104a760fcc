#pragma once

#include "dorsal/cpu/kernels.hpp"
#include "dorsal/cpu/resources.hpp"
#include "dorsal/plan/tiling.hpp"

namespace dorsal::cpu {

/// Returns the arguments for multiplying the Fourier matrix of `parity` by `input`, whose rows have `get_row_size`
/// values.
template <class T>
GemmArguments<T> make_transform_product(const plan::FourierMatrices<T>& matrices, Index parity,
                                        StridedRows<const T> input, StridedRows<T> output, Index row_size,
                                        StoreMode store_mode = StoreMode::assign) {
    return {{matrices[parity], matrices.cols()}, input, output, matrices.rows(), row_size, matrices.cols(), store_mode};
}

/// The spectra of one pass's tiles: kx x ky x kt x 4 frequencies x tiles x (real, imaginary) x channels.
template <class T>
class InputSpectra {
public:
    InputSpectra(const Resources& resources, const HostMap<T>& input, const plan::Tiling& tiling, Range tiles)
        : tile_range_(tiles),
          channel_count_(input.layout.channels),
          kt_count_(tiling.time.length / 2),
          ky_count_(tiling.rows.length / 2),
          kx_count_(tiling.columns.length / 2),
          values_(resources.allocate<T>(kx_count_ * ky_count_ * kt_count_ * 8 * tiling.get_tiles_per_pass() *
                                        channel_count_)) {
        transform_space(resources, input, tiling);
        transform_time(resources);
    }

    Range get_tile_range() const { return tile_range_; }

    /// `spatial_frequency` is kx * (number of ky) + ky; `frequency` is 4 * kt + one of the four signs.
    const T* get_spectrum(Index spatial_frequency, Index frequency) const {
        return values_.data() + spatial_frequency * get_spatial_frequency_step() + frequency * get_frequency_step();
    }

private:
    Index get_frequency_step() const { return tile_range_.size() * 2 * channel_count_; }
    Index get_spatial_frequency_step() const { return kt_count_ * 4 * get_frequency_step(); }

    /// In the result, the kt axis holds frame pairs, the frequency axis holds space parities, and the real/imaginary
    /// axis holds time parities.
    void transform_space(const Resources& resources, const HostMap<T>& input, const plan::Tiling& tiling) {
        const auto multiply = DORSAL_DISPATCH(resources.instruction_set, multiply<T>);
        const auto fold_corners = DORSAL_DISPATCH(resources.instruction_set, run_butterfly<T, ButterflyKind::fold>);
        const auto horizontal = plan::FourierMatrices<T>::make_forward(2 * kx_count_, 2 * kx_count_);
        const auto vertical = plan::FourierMatrices<T>::make_forward(2 * ky_count_, 2 * ky_count_);
        const BatchLayout& input_layout = input.layout;
        const Index cell_size = 2 * channel_count_;
        auto folded_rows = resources.allocate_scratch<T>(4 * kx_count_ * cell_size);
        auto planes = resources.allocate_scratch<T>(4 * kx_count_ * ky_count_ * cell_size);

        parallel_for(resources.thread_count, kt_count_ * tile_range_.size(), [&](Index task, Index worker) {
            const Index pair = task % kt_count_;
            const plan::TileCoordinates coordinates = tiling.get_coordinates(tile_range_.begin + task / kt_count_);
            // Cells past the input's edge affect only discarded outputs, so any finite value is valid.
            const auto get_input_index = [](const plan::AxisTiles& axis, Index tile, Index index, Index bit,
                                            Index extent) {
                return std::min(axis.origins[tile] + plan::get_mirrored_index(index, axis.length, bit), extent - 1);
            };
            for (Index y = 0; y < ky_count_; ++y) {
                for (Index x = 0; x < kx_count_; ++x) {
                    ButterflyArguments<T> fold_arguments{.inputs = {}, .outputs = {}, .size = channel_count_};
                    for (Index corner = 0; corner < 8; ++corner) {
                        fold_arguments.inputs[corner] =
                            input.values.data() +
                            get_input_index(tiling.time, coordinates.time, pair, corner & 4, input_layout.frames()) *
                                input_layout.get_frame_size() +
                            get_input_index(tiling.rows, coordinates.row, y, corner & 2, input_layout.height) *
                                input_layout.get_row_size() +
                            get_input_index(tiling.columns, coordinates.column, x, corner & 1, input_layout.width) *
                                channel_count_;
                        fold_arguments.outputs[corner] = folded_rows[worker] +
                                                         (corner % 4 * kx_count_ + x) * cell_size +
                                                         corner / 4 * channel_count_;
                    }
                    fold_corners(fold_arguments);
                }
                for (Index parity = 0; parity < 4; ++parity) {
                    multiply(make_transform_product(
                        horizontal, parity % 2, {folded_rows[worker] + parity * kx_count_ * cell_size, cell_size},
                        {planes[worker] + (parity * kx_count_ * ky_count_ + y) * cell_size, ky_count_ * cell_size},
                        cell_size));
                }
            }
            for (Index line = 0; line < 4 * kx_count_; ++line) {
                const Index parity = line / kx_count_;
                T* output = values_.data() + line % kx_count_ * ky_count_ * get_spatial_frequency_step() +
                            (4 * pair + parity) * get_frequency_step() + task / kt_count_ * cell_size;
                multiply(make_transform_product(vertical, parity / 2,
                                                {planes[worker] + line * ky_count_ * cell_size, cell_size},
                                                {output, get_spatial_frequency_step()}, cell_size, StoreMode::stream));
            }
            fence_streaming_stores();
        });
    }

    void transform_time(const Resources& resources) {
        const auto multiply = DORSAL_DISPATCH(resources.instruction_set, multiply<T>);
        const auto convert_to_frequencies =
            DORSAL_DISPATCH(resources.instruction_set, run_butterfly<T, ButterflyKind::to_frequencies>);
        const auto temporal = plan::FourierMatrices<T>::make_forward(2 * kt_count_, 2 * kt_count_);
        auto parities = resources.allocate_scratch<T>(kt_count_ * 8 * channel_count_);
        parallel_for(resources.thread_count, kx_count_ * ky_count_, [&](Index spatial_frequency, Index worker) {
            for (Index tile = 0; tile < tile_range_.size(); ++tile) {
                T* tile_values =
                    values_.data() + spatial_frequency * get_spatial_frequency_step() + tile * 2 * channel_count_;
                for (Index parity = 0; parity < 8; ++parity) {
                    GemmArguments<T> product = make_transform_product(
                        temporal, parity / 4,
                        {tile_values + parity % 4 * get_frequency_step() + parity / 4 * channel_count_,
                         4 * get_frequency_step()},
                        {parities[worker] + parity * channel_count_, 8 * channel_count_}, channel_count_);
                    if (spatial_frequency + resources.thread_count < kx_count_ * ky_count_) {
                        product.prefetch_size = kt_count_ * channel_count_;
                        product.prefetch_data = get_spectrum(spatial_frequency + resources.thread_count, 0) +
                                                (8 * tile + parity) * product.prefetch_size;
                    }
                    multiply(product);
                }
                for (Index kt = 0; kt < kt_count_; ++kt) {
                    ButterflyArguments<T> butterfly_arguments{.inputs = {}, .outputs = {}, .size = channel_count_};
                    for (Index part = 0; part < 8; ++part) {
                        butterfly_arguments.inputs[part] = parities[worker] + (kt * 8 + part) * channel_count_;
                        butterfly_arguments.outputs[part] =
                            tile_values + (4 * kt + part / 2) * get_frequency_step() + part % 2 * channel_count_;
                    }
                    convert_to_frequencies(butterfly_arguments);
                }
            }
        });
    }

    Range tile_range_;
    Index channel_count_;
    Index kt_count_;
    Index ky_count_;
    Index kx_count_;
    Buffer<T> values_;
};

}  // namespace dorsal::cpu
