#pragma once

#include "dorsal/layers/max_pool.hpp"
#include "dorsal/layers/step.hpp"

namespace dorsal {

/// As MaxPool, with a user-defined binary operation `Op`. It must be associative and commutative, because a region is
/// reduced one axis at a time. For the Cuda backend, mark it `__host__ __device__` and compile the file with nvcc.
template <class Op, Region PoolRegion, Stride PoolStride = Stride{}>
struct Pool {
    static constexpr std::string_view kind = "Pool";

    Region region = PoolRegion;
    Stride stride = PoolStride;
    Op op{};

    constexpr ShapeResult output(const Shapes& input) const { return make_max_pool().output(input); }

    constexpr Reach reach() const {
        Reach result = make_max_pool().reach();
        result.is_max_reducible = false;
        return result;
    }

    template <class B, class T>
    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& result) const {
        const detail::PoolStages stages = make_max_pool().get_stages();
        Maps<B, T> maps = input;
        const auto apply_stage = [&](const auto& stage) {
            if (!stage.is_needed()) return;
            Maps<B, T> pooled = detail::allocate_output<B, T>(context.backend, stage, maps);
            stage.forward(context, maps, pooled, op);
            maps = pooled;
        };
        apply_stage(stages.space);
        apply_stage(stages.time);
        apply_stage(stages.channels);
        result = maps;
    }

private:
    constexpr MaxPool<PoolRegion, PoolStride> make_max_pool() const { return {region, stride}; }
};

}  // namespace dorsal
