#pragma once

#include "dorsal/cuda/device.hpp"
#include "dorsal/cuda/kernels/convolution.hpp"

namespace dorsal::gpu {

/// A convolution that `should_use_winograd`, as 36 matrix products between transforms. Tiles are processed in chunks.
template <class Device, class T>
class WinogradConvolution {
public:
    /// The input's gradient is the output's, convolved with the filters flipped and their channels exchanged.
    WinogradConvolution(Device& device, const ConvolutionArguments<Buffer<T>>& arguments)
        : device_(device),
          arguments_(arguments),
          is_reversed_(arguments.pass == ConvolutionPass::backward_data),
          source_(is_reversed_ ? arguments.output : arguments.input),
          result_(is_reversed_ ? arguments.input : arguments.output),
          padding_(is_reversed_ ? 2 - arguments.convolution.padding_before.space
                                : arguments.convolution.padding_before.space),
          filter_grid_(plan::make_grid(arguments.convolution.filter_count, arguments.input.layout.channels)),
          tile_count_(result_.layout.frames() * ceil_div(result_.layout.height, 4) *
                      ceil_div(result_.layout.width, 4)) {
        narrow_extent(std::max(source_.layout.get_frame_size(), result_.layout.get_frame_size()));
    }

    void run() const {
        if (arguments_.pass == ConvolutionPass::backward_weights) {
            compute_weight_gradient();
        } else {
            convolve();
        }
    }

private:
    static constexpr Index point_count = 36;

    Index get_filter_size() const { return filter_grid_.outer * filter_grid_.inner; }

    Index choose_chunk_size() const {
        const Index tile_bytes = point_count * (source_.layout.channels + result_.layout.channels) * Index{sizeof(T)};
        const Index max_size =
            std::max<Index>(std::min(device_.get_free_memory() / 2, max_scratch_bytes) / tile_bytes, 1);
        return ceil_div(tile_count_, ceil_div(tile_count_, max_size));
    }

    WinogradFrames<T> describe_frames(const DeviceMap<T>& map, Index padding, Range tiles) const {
        return {map.values.get_address(),
                narrow_extent(map.layout.height),
                narrow_extent(map.layout.width),
                narrow_extent(padding),
                narrow_extent(ceil_div(result_.layout.height, 4)),
                narrow_extent(ceil_div(result_.layout.width, 4)),
                tiles.within({0, tile_count_})};
    }

    WinogradFrames<T> describe_filters() const {
        return {arguments_.weights.get_address(), 3, 3, 0, 1, 1, {0, filter_grid_.outer}};
    }

    template <WinogradMatrix Matrix>
    Buffer<T> transform_to_points(const WinogradFrames<T>& frames, const plan::Grid& grid) const {
        Buffer<T> points(device_, point_count * grid.outer * grid.inner);
        launch_for_each(device_, WinogradToPoints<T, Matrix>{grid, frames, is_reversed_, points.get_address()});
        return points;
    }

    template <WinogradMatrix Matrix>
    Buffer<T> transform_tiles(const DeviceMap<T>& map, Index padding, Range tiles) const {
        return transform_to_points<Matrix>(describe_frames(map, padding, tiles),
                                           plan::make_grid(tiles.size(), map.layout.channels));
    }

    void convolve() const {
        const Buffer<T> filters = transform_to_points<WinogradMatrix::filter>(describe_filters(), filter_grid_);
        const Index depth = source_.layout.channels;
        const Index width = result_.layout.channels;
        const Index chunk_size = choose_chunk_size();
        for (Index first = 0; first < tile_count_; first += chunk_size) {
            const Range tiles{first, std::min(first + chunk_size, tile_count_)};
            const Buffer<T> inputs = transform_tiles<WinogradMatrix::input>(source_, padding_, tiles);
            const Buffer<T> products(device_, point_count * tiles.size() * width);
            device_.multiply(GemmArguments<T>{.a = {inputs.get_address(), tiles.size() * depth},
                                              .b = {filters.get_address(), get_filter_size()},
                                              .c = {products.get_address(), tiles.size() * width},
                                              .m = tiles.size(),
                                              .n = width,
                                              .k = depth,
                                              .count = point_count,
                                              .transpose_b = !is_reversed_});
            launch_for_each(device_, WinogradFromPoints<T, WinogradMatrix::output>{
                                         plan::make_grid(tiles.size(), width), products.get_address(), 1,
                                         arguments_.bias != nullptr ? arguments_.bias->get_address() : nullptr,
                                         describe_frames(result_, 0, tiles)});
        }
    }

    /// A small bank's products have too few outputs to saturate the device, so their sums over tiles are split.
    void compute_weight_gradient() const {
        const Index filter_count = filter_grid_.outer;
        const Index channel_count = filter_grid_.inner;
        const Index split_count = std::max<Index>(std::min(Index{512} * 512 / get_filter_size(), tile_count_ / 64), 1);
        const Buffer<T> sums(device_, point_count * split_count * get_filter_size());
        const Index depth = ceil_div(choose_chunk_size(), split_count);
        for (Index first = 0; first < tile_count_; first += split_count * depth) {
            const Range tiles{first, first + split_count * depth};
            const Buffer<T> inputs = transform_tiles<WinogradMatrix::input>(source_, padding_, tiles);
            const Buffer<T> gradients = transform_tiles<WinogradMatrix::output_gradient>(result_, 0, tiles);
            device_.multiply(GemmArguments<T>{.a = {gradients.get_address(), depth * filter_count},
                                              .b = {inputs.get_address(), depth * channel_count},
                                              .c = {sums.get_address(), get_filter_size()},
                                              .m = filter_count,
                                              .n = channel_count,
                                              .k = depth,
                                              .count = point_count * split_count,
                                              .transpose_a = true,
                                              .accumulate = first > 0});
        }
        launch_for_each(device_, WinogradFromPoints<T, WinogradMatrix::filter_gradient>{
                                     filter_grid_, sums.get_address(), split_count, nullptr, describe_filters()});
    }

    Device& device_;
    const ConvolutionArguments<Buffer<T>>& arguments_;
    bool is_reversed_;
    const DeviceMap<T>& source_;
    const DeviceMap<T>& result_;
    Index padding_;
    plan::Grid filter_grid_;  ///< Filters x channels.
    Index tile_count_;
};

}  // namespace dorsal::gpu
