// As in a user's .cu file, making a network with a new pooling operation compiles that operation's kernels.

#include "dorsal/cuda.cuh"
#include "support/user_operation.hpp"

namespace dorsal::test {

Network<Cuda> make_sum_network(const Cuda& backend, const SumPool& pool, const Shape& input) {
    return make_network(backend, pool, {input});
}

}  // namespace dorsal::test
