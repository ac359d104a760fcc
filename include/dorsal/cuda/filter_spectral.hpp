#pragma once

#include "dorsal/cuda/box_transform.hpp"
#include "dorsal/cuda/device_bank.hpp"
#include "dorsal/cuda/kernels/spectral_product.hpp"
#include "dorsal/cuda/spectral_plan.hpp"

namespace dorsal::gpu {

/// Returns the number of scratch values that a filter may plan for. The remaining memory is for patch norms and tables.
template <class T, class Device>
Index get_scratch_value_count(Device& device) {
    return plan::CostModelParameters::from_free_memory<T>(device.get_free_memory(), 1).max_scratch_size;
}

/// Frequency-domain filtering, with the CPU's tiles and transform. The filters of all banks share one index range,
/// which is processed in chunks.
template <class Device, class T>
class SpectralFilter {
public:
    SpectralFilter(Device& device, const DeviceMap<T>& input, const std::vector<DeviceBank<T>>& banks)
        : device_(device),
          input_(input),
          banks_(banks),
          channel_count_(round_up(input.layout.channels, channels_per_step)) {
        std::vector<FilterDescriptor> filter_descriptors;
        Buffer<T> squared_cell_norms;
        for (const DeviceBank<T>& bank : banks) {
            filter_descriptors.push_back(bank.view.filtering);
            bank_filters_.push_back({filter_count_, filter_count_ + bank.view.filtering.filter_count});
            filter_count_ = bank_filters_.back().end;
            patch_norms_.push_back(bank.view.filtering.response.normalised
                                       ? compute_patch_norms(bank, squared_cell_norms)
                                       : Buffer<PatchNorm<T>>());
        }
        plan_filtering(filter_descriptors);
    }

    void run() {
        const plan::Tiling& tiling = plan_.tiling;
        for (Index pass = 0; pass < tiling.pass_count; ++pass) {
            const Range tiles = partition_range(tiling.get_tile_count(), tiling.pass_count, pass);
            const Buffer<T> tile_spectra = transform_tiles(tiles);
            for (Index first = 0; first < filter_count_; first += plan_.chunk_size) {
                const Range chunk{first, std::min(first + plan_.chunk_size, filter_count_)};
                const Buffer<T> products = multiply_spectra(tile_spectra, tiles, chunk);
                for (Index bank = 0; bank < std::ssize(banks_); ++bank) pool_products(products, tiles, chunk, bank);
            }
        }
    }

private:
    using Transform = BoxTransform<Device, T>;

    struct CachedSpectra {
        std::vector<const void*> weights;  ///< Of each bank.
        Shape tile;
        Buffer<T> values;
    };

    /// Chooses the plan, and computes or looks up the spectra of all filters if the plan caches them.
    void plan_filtering(std::span<const FilterDescriptor> filter_descriptors) {
        FilterCache* cache = banks_[0].source->cache;
        const BatchLayout& in = input_.layout;
        const FilterCache::Key key{banks_[0].source->weights, in.height, in.width};
        std::vector<const void*> weights;
        weights.reserve(banks_.size());
        for (const DeviceBank<T>& bank : banks_) weights.push_back(bank.source->weights);
        SpectralMemory memory{get_scratch_value_count<T>(device_)};
        if (cache != nullptr && !cache->entries.contains(key)) {
            memory.cache_value_count = cache->free_bytes / Index{sizeof(T)};
        } else if (cache != nullptr) {
            const auto& cached = std::any_cast<const CachedSpectra&>(cache->entries[key]);
            if (cached.weights == weights) {
                memory.cached_tile = cached.tile;
                filter_spectra_ = cached.values;
            }
        }
        plan_ = SpectralPlanner(in, filter_descriptors, memory).choose_plan();
        tile_ = plan_.tiling.get_tile_shape(channel_count_);
        if (cache == nullptr || !plan_.caches_filter_spectra || memory.cached_tile.is_known()) return;
        filter_spectra_ = transform_filters({0, filter_count_});
        cache->entries[key] = CachedSpectra{weights, tile_, filter_spectra_};
        cache->free_bytes -= filter_spectra_.size() * Index{sizeof(T)};
    }

    /// Squared patch norms are summed directly, since a transform's rounding error would exceed those of low-amplitude
    /// patches.
    Buffer<PatchNorm<T>> compute_patch_norms(const DeviceBank<T>& bank, Buffer<T>& squared_cell_norms) const {
        const FilterDescriptor& filtering = bank.view.filtering;
        const BatchLayout& in = input_.layout;
        const BatchLayout& out = bank.layout;
        if (squared_cell_norms.size() == 0)
            squared_cell_norms = compute_squared_row_norms<Device, T>(device_, input_.values.get_address(),
                                                                      in.size() / in.channels, in.channels);
        const auto sum_windows = [&](const Buffer<T>& values, const AxisExtents& extents,
                                     const std::vector<Range>& windows) {
            Buffer<T> sums(device_, extents.outer_count * std::ssize(windows) * extents.inner_count);
            pool_axis(device_, values.get_address(), extents, windows, sums.get_address(), false, plan::Sum{});
            return sums;
        };
        const PoolAxis space{filtering.window.space};
        Buffer<T> sums = sum_windows(squared_cell_norms, {1, in.frames(), in.height * in.width},
                                     plan::compute_time_windows(in, out, {filtering.window.time}));
        sums = sum_windows(sums, {out.frames(), in.height, in.width}, list_windows(space, in.height, out.height));
        sums = sum_windows(sums, {out.frames() * out.height, in.width, 1}, list_windows(space, in.width, out.width));
        return compute_norms(device_, sums, filtering.response.patch_epsilon);
    }

    Buffer<T> transform_tiles(Range tiles) const {
        const plan::Tiling& tiling = plan_.tiling;
        const BatchLayout& in = input_.layout;
        std::vector<Cell> origins;
        for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
            const plan::TileCoordinates position = tiling.get_coordinates(tile);
            origins.push_back({tiling.time.origins[position.time], tiling.rows.origins[position.row],
                               tiling.columns.origins[position.column]});
        }
        const Transform transform(device_, Transform::Direction::forward, tile_, tile_);
        const Buffer<T> planes = transform.start_spectra(input_.values.get_address(),
                                                         {in.channels, in.frames(), in.height, in.width}, origins);
        Buffer<T> spectra(device_, tiles.size() * tile_.size());
        transform.finish_spectra(planes, tiles.size(), {spectra.get_address(), narrow_extent(tiles.size())});
        return spectra;
    }

    /// A bank's weights are a map with the filters concatenated along time.
    Buffer<T> transform_filters(Range filters) const {
        Buffer<T> spectra(device_, filters.size() * tile_.size());
        const SpectraView<T> view{spectra.get_address(), narrow_extent(filters.size())};
        const Index run_length = std::min<Index>(plan_.chunk_size, 32);
        for (Index bank = 0; bank < std::ssize(banks_); ++bank) {
            const Range intersection = filters.within(bank_filters_[bank]);
            if (intersection.empty()) continue;
            const FilterDescriptor& filtering = banks_[bank].view.filtering;
            Shape box{input_.layout.channels, filtering.window.time, filtering.window.space, filtering.window.space};
            const Transform transform(device_, Transform::Direction::forward, tile_, box);
            box.time *= filtering.filter_count;
            for (Index first = intersection.begin; first < intersection.end; first += run_length) {
                std::vector<Cell> origins;
                for (Index filter = first; filter < std::min(first + run_length, intersection.end); ++filter)
                    origins.push_back({(filter - bank_filters_[bank].begin) * filtering.window.time, 0, 0});
                transform.finish_spectra(
                    transform.start_spectra(banks_[bank].source->weights->get_address(), box, origins),
                    std::ssize(origins), view.skip_boxes(first - filters.begin));
            }
        }
        return spectra;
    }

    Buffer<T> multiply_spectra(const Buffer<T>& tile_spectra, Range tiles, Range chunk) const {
        const bool is_cached = filter_spectra_.size() > 0;
        const Buffer<T> spectra = is_cached ? filter_spectra_ : transform_filters(chunk);
        const Range stored = is_cached ? Range{0, filter_count_} : chunk;
        const Index cell_count = tile_.size() / channel_count_;
        const Index pitch = round_up(chunk.size(), 8);
        Buffer<T> products(device_, cell_count * tiles.size() * pitch);
        enqueue_kernel(device_, SpectralProductKernel<T>{
                                    {},
                                    {tile_spectra.get_address(), narrow_extent(tiles.size())},
                                    SpectraView<T>{spectra.get_address(), narrow_extent(stored.size())}.skip_boxes(
                                        chunk.begin - stored.begin),
                                    products.get_address(),
                                    narrow_extent(cell_count / 8),
                                    narrow_extent(channel_count_ / channels_per_step),
                                    narrow_extent(tiles.size()),
                                    narrow_extent(chunk.size()),
                                    narrow_extent(pitch),
                                    device_.uses_tf32(),
                                    device_.get_multiprocessor_count()});
        return products;
    }

    /// Applies the inverse transform to the `products` in `chunk` of bank `bank_index`, and pools the result.
    void pool_products(const Buffer<T>& products, Range tiles, Range chunk, Index bank_index) const {
        const Range filters = chunk.within(bank_filters_[bank_index]);
        if (filters.empty()) return;
        const DeviceBank<T>& bank = banks_[bank_index];
        const FilterDescriptor& filtering = bank.view.filtering;
        const plan::Tiling& tiling = plan_.tiling;
        const BatchLayout& in = input_.layout;
        const Shape box = filtering.infer_output(tile_);
        std::vector<TileOutputs> outputs;
        std::vector<Index> frames;
        for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
            const plan::TileCoordinates position = tiling.get_coordinates(tile);
            outputs.push_back({tiling.rows.get_output_range(position.row, filtering.window.space, in.height),
                               tiling.columns.get_output_range(position.column, filtering.window.space, in.width)});
            const Range starts = tiling.time.get_output_range(position.time, filtering.window.time, in.frames());
            for (Index start = starts.begin; start < starts.begin + box.time; ++start)
                frames.push_back(starts.contains(start) ? plan::find_output_frame(in, bank.layout, start) : -1);
        }
        const Buffer<TileOutputs> output_table = upload_buffer(device_, outputs);
        const Buffer<Index> frame_table = upload_buffer(device_, frames);

        // Whole memory sectors are transformed, with a few filters of the neighbouring banks.
        const Range columns{(filters.begin - chunk.begin) / 8 * 8, round_up(filters.end - chunk.begin, 8)};
        const Transform transform(device_, Transform::Direction::inverse, tile_, box);
        const Buffer<T> planes = transform.transform_planes(products.get_address() + columns.begin, tiles.size(),
                                                            columns.size(), round_up(chunk.size(), 8));
        const Index offset = bank_filters_[bank_index].begin;
        const auto pools_whole_frame = [](const auto& target) { return target.axis.window == whole; };
        enqueue_kernel(device_, PoolSpectralKernel<T>{{},
                                                      transform.describe_rows(planes),
                                                      box,
                                                      narrow_extent(columns.size()),
                                                      narrow_extent(chunk.begin + columns.begin - offset),
                                                      {filters.begin - offset, filters.end - offset},
                                                      output_table.get_address(),
                                                      frame_table.get_address(),
                                                      patch_norms_[bank_index].get_address(),
                                                      std::ranges::all_of(bank.source->targets, pools_whole_frame),
                                                      bank.view});
    }

    Device& device_;
    const DeviceMap<T>& input_;
    const std::vector<DeviceBank<T>>& banks_;
    Index channel_count_;  ///< With padding.
    Index filter_count_ = 0;
    std::vector<Range> bank_filters_;
    std::vector<Buffer<PatchNorm<T>>> patch_norms_;
    SpectralPlan plan_;
    Shape tile_;
    Buffer<T> filter_spectra_;  ///< Of all filters, or empty.
};

}  // namespace dorsal::gpu
