// The bandwidth of each pooling kernel, in bytes read and written per second, and this machine's memory bandwidth.

#include <cstring>

#include "support.hpp"

namespace dorsal::bench {
namespace {

// Both are several times larger than a last-level cache.
constexpr Shape even_shape{.channels = 72, .time = 60, .height = 128, .width = 76};
constexpr Shape odd_shape{.channels = 51, .time = 89, .height = 101, .width = 93};

void set_bandwidth(benchmark::State& state, Index value_count, double seconds) {
    state.counters["bytes_per_second"] = {static_cast<double>(value_count * Index{sizeof(float)}) / seconds,
                                          benchmark::Counter::kDefaults, benchmark::Counter::kIs1000};
}

/// All threads stream once through a map that is as large as the kernels' input.
template <bool Copy>
void measure_memory_bandwidth(benchmark::State& state) {
    const Cpu cpu;
    auto source = cpu.allocate<float>(even_shape.size());
    auto destination = cpu.allocate<float>(even_shape.size());
    cpu.fill(source, 0.0F);
    const auto stream_buffer = [&] {
        parallel_for(cpu.threads, cpu.threads, [&](Index thread, Index) {
            const Range range = partition_range(source.size(), cpu.threads, thread);
            const std::size_t bytes = range.size() * sizeof(float);
            const void* result = Copy
                                     ? std::memcpy(destination.data() + range.begin, source.data() + range.begin, bytes)
                                     : std::memchr(source.data() + range.begin, 1, bytes);
            benchmark::DoNotOptimize(result);
        });
        return 0;
    };
    set_bandwidth(state, (Copy ? 2 : 1) * source.size(), measure_median_seconds(state, stream_buffer));
}

#ifdef DORSAL_HAS_CUDA
void measure_device_bandwidth(benchmark::State& state) {
    constexpr Index size = Index{1} << 28;
    const Cuda cuda;
    const auto source = cuda.allocate<float>(size);
    const auto destination = cuda.allocate<float>(size);
    cuda.open().wait();
    const auto copy_buffer = [&] {
        gpu::check_status(
            cudaMemcpy(destination.get_address(), source.get_address(), size * sizeof(float), cudaMemcpyDeviceToDevice),
            "copy");
        gpu::check_status(cudaDeviceSynchronize(), "copy");
        return 0;
    };
    set_bandwidth(state, 2 * size, measure_median_seconds(state, copy_buffer));
}
#endif

template <Backend B, class Pool>
void register_pool_benchmark(const std::string& name, const Shape& shape, const Pool& pool) {
    // A GPU needs several queued kernels to amortise launch and synchronisation latency.
    constexpr Index repeat_count = std::same_as<B, Cpu> ? 1 : 20;
    register_benchmark(name + (shape == odd_shape ? "/odd" : "/even"), [=](benchmark::State& state) {
        const B backend;
        const auto network = make_network(backend, pool, {shape});
        const auto input = make_noise_batch(backend, shape);
        set_bandwidth(
            state, shape.size() + network.infer_output_shapes({shape})[0].shape.size(),
            measure_median_seconds(state, [&] { return run_and_wait(network, input, repeat_count); }, repeat_count));
    });
}

template <Backend B>
void register_pool_benchmarks(const std::string& prefix) {
    for (const Shape& shape : {even_shape, odd_shape}) {
        std::vector<Index> group_of_channel = make_indices(shape.channels);
        for (Index& group : group_of_channel)
            group = group * 2 / 17;  // Groups of 8 or 9 consecutive channels, as in model 3.
        const ChannelGroups structured = ChannelGroups::by_label(Labels(group_of_channel));
        register_pool_benchmark<B>(prefix + "space", shape, MaxPool<Region{.space = 4}, Stride{.space = 2}>{});
        register_pool_benchmark<B>(prefix + "time", shape, MaxPool<Region{.time = 3}, Stride{.time = 2}>{});
        register_pool_benchmark<B>(prefix + "channel", shape, MaxPool<Region{.channels = 3}>{});
        register_pool_benchmark<B>(prefix + "structured", shape, ChannelPool<>{structured});
        register_pool_benchmark<B>(prefix + "unstructured", shape, ChannelPool<>{structured.shuffled(Seed{1})});
        register_pool_benchmark<B>(prefix + "global", shape, MaxPool<Region{.space = whole, .time = whole}>{});
    }
}

bool register_all_pool_benchmarks() {
    register_benchmark("pool/memory_read", measure_memory_bandwidth<false>);
    register_benchmark("pool/memory_copy", measure_memory_bandwidth<true>);
    register_pool_benchmarks<Cpu>("pool/");
#ifdef DORSAL_HAS_CUDA
    register_benchmark("cuda/pool/memory_copy", measure_device_bandwidth);
    register_pool_benchmarks<Cuda>("cuda/pool/");
#endif
    return true;
}

[[maybe_unused]] const bool pools_registered = register_all_pool_benchmarks();

}  // namespace
}  // namespace dorsal::bench
