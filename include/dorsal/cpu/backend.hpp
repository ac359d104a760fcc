#pragma once

#include "dorsal/core/explicit_instantiation.hpp"
#include "dorsal/cpu/filter.hpp"
#include "dorsal/cpu/pool.hpp"
#include "dorsal/cpu/resample.hpp"
#include "dorsal/plan/backend.hpp"
#include "dorsal/plan/pooling.hpp"

namespace dorsal {

/// The CPU backend: `Cpu{}` or `Cpu{.threads = 8}`. Copies share their memory and its budget.
struct Cpu {
    int threads = get_default_thread_count();

    /// The total bytes for parameters, feature maps and scratch. Batches and tiles shrink to fit.
    Index memory_budget = cpu::get_default_memory_budget();

    InstructionSet instruction_set = get_supported_instruction_sets().back();
    Algorithm algorithm = Algorithm::automatic;
    std::shared_ptr<cpu::PagePool> page_pool = std::make_shared<cpu::PagePool>();

    template <class T>
    using Buffer = cpu::Buffer<T>;

    cpu::Resources get_resources() const {
        if (threads < 1) fail("threads must be at least 1; got {}", threads);
        if (instruction_set > get_supported_instruction_sets().back())
            fail("instruction_set {} is not supported by this processor, which supports up to {}",
                 name_of(instruction_set), name_of(get_supported_instruction_sets().back()));
        return {threads, instruction_set, memory_budget, page_pool};
    }

    Index free_memory() const { return get_resources().get_free_memory(); }

    template <class T>
    Buffer<T> allocate(Index size) const {
        return get_resources().allocate<T>(size);
    }

    template <class T>
    void upload(std::span<const T> values, Buffer<T>& buffer, Index offset) const {
        std::copy(values.begin(), values.end(), buffer.data() + offset);
    }

    template <class T>
    void download(const Buffer<T>& buffer, Index offset, std::span<T> values) const {
        std::copy_n(buffer.data() + offset, values.size(), values.begin());
    }

    template <class T>
    void fill(Buffer<T>& buffer, T value) const {
        parallel_for_ranges(threads, buffer.size(), [&](Range range, Index) {
            T* values = buffer.data();
#pragma omp simd
            for (Index index = range.begin; index < range.end; ++index) values[index] = value;
        });
    }

    template <class T>
    void resample(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output, const Resampling& vertical,
                  const Resampling& horizontal) const {
        cpu::resample(get_resources(), input, output, vertical, horizontal);
    }

    template <class T>
    void filter(const FeatureMap<Buffer<T>>& input, std::span<const FilterBank<Buffer<T>>> banks) const {
        cpu::filter(get_resources(), algorithm, input, banks);
    }

    template <class T>
    void pool_space(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output, PoolAxis axis,
                    bool merge) const {
        cpu::pool_space(get_resources(), input, output, axis, merge);
    }

    template <class T>
    void pool_time(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output, PoolAxis axis) const {
        cpu::pool_time(get_resources(), input, output, axis);
    }

    template <class T>
    void pool_channels(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output,
                       const ChannelGroupIndices& groups) const {
        cpu::pool_channels(get_resources(), input, output, groups);
    }

    // Pooling with a user-defined operation.

    template <class T, class Op>
    void pool_space(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output, PoolAxis axis, bool merge,
                    const Op& op) const {
        cpu::for_each_cell(threads,
                           plan::make_spatial_pool_kernel(input.values.data(), input.layout, output.values.data(),
                                                          output.layout, {axis, axis}, merge, op));
    }

    template <class T, class Op>
    void pool_time(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output, PoolAxis axis,
                   const Op& op) const {
        const std::vector<Range> windows = plan::compute_time_windows(input.layout, output.layout, axis);
        cpu::for_each_cell(threads, plan::make_temporal_pool_kernel(input.values.data(), output.values.data(),
                                                                    output.layout, windows.data(), op));
    }

    template <class T, class Op>
    void pool_channels(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output,
                       const ChannelGroupIndices& groups, const Op& op) const {
        cpu::for_each_cell(threads,
                           plan::make_channel_pool_kernel(input.values.data(), input.layout, output.values.data(),
                                                          groups.get_group_count(), groups.starts.data(),
                                                          groups.channel_indices.data(), op));
    }

    template <class T>
    void copy_channels(const FeatureMap<Buffer<T>>& input, FeatureMap<Buffer<T>>& output, Index first_channel) const {
        const Index channel_count = input.layout.channels;
        parallel_for_ranges(threads, input.layout.size() / channel_count, [&](Range cells, Index) {
            for (Index cell = cells.begin; cell < cells.end; ++cell) {
                std::copy_n(input.values.data() + cell * channel_count, channel_count,
                            output.values.data() + cell * output.layout.channels + first_channel);
            }
        });
    }
};

}  // namespace dorsal

#ifdef DORSAL_INSTANCE
namespace dorsal::cpu {
DORSAL_INSTANCE void filter(const Resources&, Algorithm, const HostMap<float>&,
                            std::span<const FilterBank<Buffer<float>>>);
DORSAL_INSTANCE void resample(const Resources&, const HostMap<float>&, HostMap<float>&, const Resampling&,
                              const Resampling&);
DORSAL_INSTANCE void pool_space(const Resources&, const HostMap<float>&, HostMap<float>&, PoolAxis, bool);
DORSAL_INSTANCE void pool_time(const Resources&, const HostMap<float>&, HostMap<float>&, PoolAxis);
DORSAL_INSTANCE void pool_channels(const Resources&, const HostMap<float>&, HostMap<float>&,
                                   const ChannelGroupIndices&);
}  // namespace dorsal::cpu
#endif
