#pragma once

#include "dorsal/cpu/input_spectra.hpp"
#include "dorsal/cpu/responses.hpp"

namespace dorsal::cpu {

/// Frequency-domain filtering of one pass's tiles by one bank, a block of filters at a time. A block's spectra are
/// completed a few frequencies at a time, applied to every tile while they are in the cache, and discarded.
template <class T>
class SpectralFilter {
public:
    /// The two large arrays, which all banks and passes share.
    struct Workspace {
        Buffer<T> filter_rows;  ///< kx x space parity x row pairs x frame pairs x channels x time parity x filters.
        Buffer<T> products;     ///< tiles x output frame pairs x kx x ky x parity x filters.
    };

    SpectralFilter(const Resources& resources, const BatchLayout& input, const plan::Tiling& tiling,
                   const ResponseWriter<T>& responses, Workspace& workspace)
        : resources_(resources),
          input_layout_(input),
          tiling_(tiling),
          responses_(responses),
          workspace_(workspace),
          window_(responses.get_descriptor().window),
          tile_output_shape_(responses.get_descriptor().infer_output(tiling.get_tile_shape(input.channels))) {}

    void run(const InputSpectra<T>& spectra) {
        const Index filter_count = responses_.get_descriptor().filter_count;
        for (Index first_filter = 0; first_filter < filter_count;
             first_filter += plan::CostModelParameters::get_filter_block_size()) {
            filter_range_ = {first_filter,
                             std::min(first_filter + plan::CostModelParameters::get_filter_block_size(), filter_count)};
            panel_width_ = round_up(filter_range_.size(), DORSAL_DISPATCH(resources_.instruction_set, lanes<T>));
            transform_filter_rows();
            multiply_spectra(spectra);
            write_outputs(spectra.get_tile_range());
        }
    }

private:
    using TransformMatrices = plan::FourierMatrices<T>;
    static constexpr Index ky_block_size = 4;
    static constexpr Index kt_block_size = 3;

    Index get_kt_count() const { return tiling_.time.length / 2; }
    Index get_ky_count() const { return tiling_.rows.length / 2; }
    Index get_kx_count() const { return tiling_.columns.length / 2; }
    Index get_side_pair_count() const { return plan::get_folded_length(window_.space); }
    Index get_frame_pair_count() const { return plan::get_folded_length(window_.time); }
    Index get_output_pair_count() const { return plan::get_folded_length(tile_output_shape_.time); }
    Index get_plane_size() const { return input_layout_.channels * 2 * panel_width_; }
    Index get_frame_spectrum_size() const { return get_kx_count() * get_ky_count() * 8 * panel_width_; }
    void multiply(const GemmArguments<T>& product) const {
        DORSAL_DISPATCH(resources_.instruction_set, multiply<T>)(product);
    }

    /// Folds the block's filters, makes the filter index the innermost axis, and transforms along their rows.
    void transform_filter_rows() {
        const auto fold_corners = DORSAL_DISPATCH(resources_.instruction_set, run_butterfly<T, ButterflyKind::fold>);
        const auto transpose = DORSAL_DISPATCH(resources_.instruction_set, transpose<T, false>);
        const TransformMatrices horizontal = TransformMatrices::make_forward(tiling_.columns.length, window_.space);
        const Index channel_count = input_layout_.channels;
        const Index side = window_.space;
        const Index line_count = get_side_pair_count() * get_frame_pair_count();
        auto filter_major = resources_.allocate_scratch<T>(panel_width_ * 8 * channel_count);
        auto channel_major = resources_.allocate_scratch<T>(4 * get_side_pair_count() * get_plane_size());

        parallel_for(resources_.thread_count, line_count, [&](Index line, Index worker) {
            std::fill(filter_major[worker] + filter_range_.size() * 8 * channel_count,
                      filter_major[worker] + panel_width_ * 8 * channel_count, T(0));
            for (Index x = 0; x < get_side_pair_count(); ++x) {
                for (Index filter = 0; filter < filter_range_.size(); ++filter) {
                    ButterflyArguments<T> fold_arguments{.inputs = {}, .outputs = {}, .size = channel_count};
                    for (Index corner = 0; corner < 8; ++corner) {
                        const Index row =
                            plan::get_mirrored_index(line % get_frame_pair_count(), window_.time, corner & 4) * side +
                            plan::get_mirrored_index(line / get_frame_pair_count(), side, corner & 2);
                        fold_arguments.inputs[corner] =
                            responses_.get_weights(filter_range_.begin + filter) +
                            (row * side + plan::get_mirrored_index(x, side, corner & 1)) * channel_count;
                        fold_arguments.outputs[corner] = filter_major[worker] + (filter * 8 + corner) * channel_count;
                    }
                    fold_corners(fold_arguments);
                }
                for (Index parity = 0; parity < 8; ++parity) {
                    T* output = channel_major[worker] + (parity % 4 * get_side_pair_count() + x) * get_plane_size() +
                                parity / 4 * panel_width_;
                    transpose({filter_major[worker] + parity * channel_count, 8 * channel_count},
                              {output, 2 * panel_width_}, panel_width_, channel_count);
                }
            }
            for (Index parity = 0; parity < 4; ++parity) {
                multiply(make_transform_product(
                    horizontal, parity % 2,
                    {channel_major[worker] + parity * get_side_pair_count() * get_plane_size(), get_plane_size()},
                    {workspace_.filter_rows.data() + (parity * line_count + line) * get_plane_size(),
                     4 * line_count * get_plane_size()},
                    get_plane_size(), StoreMode::stream));
            }
            fence_streaming_stores();
        });
    }

    /// Finishes the filters' spectra, multiplies at each frequency, and transforms the products back over time.
    void multiply_spectra(const InputSpectra<T>& spectra) {
        const TransformMatrices vertical = TransformMatrices::make_forward(tiling_.rows.length, window_.space);
        const TransformMatrices temporal = TransformMatrices::make_forward(tiling_.time.length, window_.time);
        const TransformMatrices inverse_temporal = TransformMatrices::make_inverse(
            tiling_.time.length, tile_output_shape_.time, 0.25);  // `to_parities` has a gain of 4.
        const Index tile_count = spectra.get_tile_range().size();
        const Index line_size = get_frame_pair_count() * get_plane_size();
        const Index tile_step =
            get_kt_count() * 8 * panel_width_ + 16;  // The padding maps tiles to different cache sets.
        const Index ky_block_count = ceil_div(get_ky_count(), ky_block_size);
        auto spatial_spectra = resources_.allocate_scratch<T>(ky_block_size * 4 * line_size);
        auto filter_spectra = resources_.allocate_scratch<T>(kt_block_size * 4 * get_plane_size());
        auto products = resources_.allocate_scratch<T>(tile_count * tile_step);

        parallel_for(resources_.thread_count, get_kx_count() * ky_block_count, [&](Index task, Index worker) {
            const Index kx = task / ky_block_count;
            const Range ky_range = partition_range(get_ky_count(), ky_block_count, task % ky_block_count);
            for (Index parity = 0; parity < 4; ++parity) {
                multiply({.a = {vertical[parity / 2] + ky_range.begin * get_side_pair_count(), get_side_pair_count()},
                          .b = {workspace_.filter_rows.data() + (kx * 4 + parity) * get_side_pair_count() * line_size,
                                line_size},
                          .c = {spatial_spectra[worker] + parity * line_size, 4 * line_size},
                          .m = ky_range.size(),
                          .n = line_size,
                          .k = get_side_pair_count()});
            }
            for (Index ky = ky_range.begin; ky < ky_range.end; ++ky) {
                const Index spatial_frequency = kx * get_ky_count() + ky;
                for (Index kt = 0; kt < get_kt_count(); kt += kt_block_size) {
                    const Index kt_count = std::min(kt_block_size, get_kt_count() - kt);
                    DORSAL_DISPATCH(resources_.instruction_set, build_filter_spectra<T>)
                    ({spatial_spectra[worker] + (ky - ky_range.begin) * 4 * line_size, filter_spectra[worker],
                      temporal[0] + kt * get_frame_pair_count(), temporal[1] + kt * get_frame_pair_count(), kt_count,
                      get_frame_pair_count(), input_layout_.channels, panel_width_});
                    for (Index frequency = 4 * kt; frequency < 4 * (kt + kt_count); ++frequency) {
                        DORSAL_DISPATCH(resources_.instruction_set, multiply_complex<T>)
                        ({spectra.get_spectrum(spatial_frequency, frequency),
                          filter_spectra[worker] + (frequency - 4 * kt) * get_plane_size(),
                          {products[worker] + frequency * 2 * panel_width_, tile_step},
                          tile_count,
                          input_layout_.channels,
                          panel_width_});
                    }
                }
                for (Index tile = 0; tile < tile_count; ++tile) {
                    invert_temporal_transform(inverse_temporal, products[worker] + tile * tile_step,
                                              workspace_.products.data() +
                                                  tile * get_output_pair_count() * get_frame_spectrum_size() +
                                                  spatial_frequency * 8 * panel_width_);
                }
            }
            fence_streaming_stores();
        });
    }

    void invert_temporal_transform(const TransformMatrices& inverse_temporal, T* products, T* output) const {
        for (Index kt = 0; kt < get_kt_count(); ++kt) {
            ButterflyArguments<T> butterfly_arguments{.inputs = {}, .outputs = {}, .size = panel_width_};
            for (Index part = 0; part < 8; ++part) {
                T* values = products + (kt * 8 + part) * panel_width_;
                butterfly_arguments.inputs[part] = values;
                butterfly_arguments.outputs[part] = values;
            }
            DORSAL_DISPATCH(resources_.instruction_set,
                            run_butterfly<T, ButterflyKind::to_parities>)(butterfly_arguments);
        }
        for (Index parity = 0; parity < 2; ++parity) {
            const Index offset = parity * 4 * panel_width_;
            multiply(make_transform_product(inverse_temporal, parity, {products + offset, 8 * panel_width_},
                                            {output + offset, get_frame_spectrum_size()}, 4 * panel_width_,
                                            StoreMode::stream));
        }
    }

    /// Inverts the spatial transform, two mirrored frames at a time, and pools the frames while they are in the cache.
    void write_outputs(Range tiles) const {
        const TransformMatrices vertical =
            TransformMatrices::make_inverse(tiling_.rows.length, tile_output_shape_.height);
        const TransformMatrices horizontal =
            TransformMatrices::make_inverse(tiling_.columns.length, tile_output_shape_.width);
        const Index row_size = tile_output_shape_.width * panel_width_;
        const Index frame_size = tile_output_shape_.height * row_size;
        auto columns = resources_.allocate_scratch<T>(vertical.rows() * get_kx_count() * 8 * panel_width_);
        auto parts = resources_.allocate_scratch<T>(horizontal.rows() * 8 * panel_width_);
        auto frames = resources_.allocate_scratch<T>(2 * frame_size + row_size);

        // One thread processes all of a frame's tiles, since they may pool into the same cell.
        const Index tiles_per_frame = tiling_.get_tiles_per_frame();
        const Range time_tiles{tiles.begin / tiles_per_frame, ceil_div(tiles.end, tiles_per_frame)};
        parallel_for(
            resources_.thread_count, time_tiles.size() * get_output_pair_count(), [&](Index task, Index worker) {
                const Index time_tile = time_tiles.begin + task / get_output_pair_count();
                const Index pair = task % get_output_pair_count();
                const std::array<Index, 2> outputs = find_output_frames(time_tile, pair);
                if (outputs[0] < 0 && outputs[1] < 0) return;
                const Range frame_tiles =
                    tiles.within({time_tile * tiles_per_frame, (time_tile + 1) * tiles_per_frame});
                for (Index tile = frame_tiles.begin; tile < frame_tiles.end; ++tile) {
                    const T* spectrum =
                        workspace_.products.data() +
                        ((tile - tiles.begin) * get_output_pair_count() + pair) * get_frame_spectrum_size();
                    invert_spatial_transform(vertical, horizontal, spectrum, columns[worker], parts[worker],
                                             frames[worker]);
                    const plan::TileCoordinates coordinates = tiling_.get_coordinates(tile);
                    for (Index side = 0; side < 2; ++side) {
                        if (outputs[side] < 0) continue;
                        const FrameBlock<T> block{
                            frames[worker] + side * frame_size,
                            tiling_.rows.get_output_range(coordinates.row, window_.space, input_layout_.height),
                            tiling_.columns.get_output_range(coordinates.column, window_.space, input_layout_.width),
                            row_size, panel_width_};
                        responses_.write_block(outputs[side], filter_range_, block, frames[worker] + 2 * frame_size);
                    }
                }
            });
    }

    /// Returns the upper and lower output frames of `pair`, with -1 for a frame that this tile does not write.
    std::array<Index, 2> find_output_frames(Index time_tile, Index pair) const {
        const Range owned_frames = tiling_.time.get_output_range(time_tile, window_.time, input_layout_.frames());
        std::array<Index, 2> frames{};
        for (Index side = 0; side < 2; ++side) {
            const Index start = owned_frames.begin + plan::get_mirrored_index(pair, tile_output_shape_.time, side);
            frames[side] = owned_frames.contains(start) ? responses_.find_output_frame(start) : -1;
        }
        if (frames[0] == frames[1]) frames[1] = -1;
        return frames;
    }

    void invert_spatial_transform(const TransformMatrices& vertical, const TransformMatrices& horizontal,
                                  const T* spectrum, T* columns, T* parts, T* frames) const {
        const Index cell_size = 8 * panel_width_;
        const Index column_size = get_ky_count() * cell_size;
        for (Index kx = 0; kx < get_kx_count(); ++kx) {
            // Neighbouring parities differ only across columns, so they share the matrix.
            for (Index parity = 0; parity < 8; parity += 2) {
                GemmArguments<T> product = make_transform_product(
                    vertical, parity / 2 % 2, {spectrum + kx * column_size + parity * panel_width_, cell_size},
                    {columns + kx * cell_size + parity * panel_width_, get_kx_count() * cell_size}, 2 * panel_width_);
                product.prefetch_size = column_size / 4;
                product.prefetch_data = spectrum + (kx + 1) * column_size + parity / 2 * product.prefetch_size;
                multiply(product);
            }
        }
        for (Index y = 0; y < vertical.rows(); ++y) {
            for (Index parity = 0; parity < 8; ++parity) {
                multiply(make_transform_product(
                    horizontal, parity % 2,
                    {columns + y * get_kx_count() * cell_size + parity * panel_width_, cell_size},
                    {parts + parity * panel_width_, cell_size}, panel_width_));
            }
            for (Index x = 0; x < horizontal.rows(); ++x) {
                ButterflyArguments<T> fold_arguments{.inputs = {}, .outputs = {}, .size = panel_width_};
                for (Index corner = 0; corner < 8; ++corner) {
                    const Index row = corner / 4 * tile_output_shape_.height +
                                      plan::get_mirrored_index(y, tile_output_shape_.height, corner & 2);
                    fold_arguments.inputs[corner] = parts + x * cell_size + corner * panel_width_;
                    fold_arguments.outputs[corner] =
                        frames + (row * tile_output_shape_.width +
                                  plan::get_mirrored_index(x, tile_output_shape_.width, corner & 1)) *
                                     panel_width_;
                }
                DORSAL_DISPATCH(resources_.instruction_set, run_butterfly<T, ButterflyKind::fold>)(fold_arguments);
            }
        }
    }

    const Resources& resources_;
    const BatchLayout& input_layout_;
    const plan::Tiling& tiling_;
    const ResponseWriter<T>& responses_;
    Workspace& workspace_;
    Window window_;
    Shape tile_output_shape_;  ///< The shape of the valid outputs of one tile.
    Range filter_range_;
    Index panel_width_ = 0;  ///< The block's filter count, rounded up to a multiple of the lane count.
};

/// Applies banks that share the input's transform.
template <class T>
void filter_spectral(const Resources& resources, const HostMap<T>& input, const std::vector<ResponseWriter<T>>& banks) {
    std::vector<FilterDescriptor> descriptors;
    descriptors.reserve(banks.size());
    for (const ResponseWriter<T>& bank : banks) descriptors.push_back(bank.get_descriptor());
    const plan::Tiling tiling = plan::choose_tiling(
        input.layout, descriptors,
        plan::CostModelParameters::from_free_memory<T>(resources.get_free_memory(), resources.thread_count));

    const Shape tile = tiling.get_tile_shape(input.layout.channels);
    Index filter_rows_size = 0;
    for (const FilterDescriptor& bank : descriptors)
        filter_rows_size = std::max(filter_rows_size, plan::get_filter_rows_size(tile, bank.window));
    typename SpectralFilter<T>::Workspace workspace{
        resources.allocate<T>(filter_rows_size),
        resources.allocate<T>(tiling.get_tiles_per_pass() * tile.size() / tile.channels *
                              plan::CostModelParameters::get_filter_block_size())};
    for (Index pass = 0; pass < tiling.pass_count; ++pass) {
        const InputSpectra<T> spectra(resources, input, tiling,
                                      partition_range(tiling.get_tile_count(), tiling.pass_count, pass));
        for (const ResponseWriter<T>& bank : banks)
            SpectralFilter<T>(resources, input.layout, tiling, bank, workspace).run(spectra);
    }
}

}  // namespace dorsal::cpu
