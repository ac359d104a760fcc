#pragma once

#include "dorsal/layers/network.hpp"
#include "dorsal/layers/pool.hpp"
#include "support/gpu.hpp"

namespace dorsal::test {

/// A user-defined pooling operation.
struct Add {
    template <class T>
    DORSAL_HOST_DEVICE T operator()(T a, T b) const {
        return a + b;
    }
};

using SumPool = Pool<Add, Region{.space = dynamic, .time = 2, .channels = 2}, Stride{2, 3}>;

#ifdef DORSAL_TEST_CUDA
/// Defined in cuda/user_operation.cu.
Network<Cuda> make_sum_network(const Cuda& backend, const SumPool& pool, const Shape& input);
#else
template <class B>
Network<B> make_sum_network(const B& backend, const SumPool& pool, const Shape& input) {
    return make_network(backend, pool, {input});
}
#endif

}  // namespace dorsal::test
