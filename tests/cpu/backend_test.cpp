#include "support/networks.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("Results do not depend on the number of threads") {
    Random random(Seed{8});
    const std::vector clips{make_random_clip({1, 19, 40, 36}, random), make_random_clip({1, 7, 40, 36}, random)};
    const Sequential<tacchetti::FirstStage, TemplateMatch<35, Window{9, 3}>, tacchetti::Pool2> model;
    CHECK(compute_outputs(make_random_network(Cpu{.threads = 1}, model), clips) ==
          compute_outputs(make_random_network(Cpu{.threads = 5}, model), clips));
}

TEST_CASE("The CPU backend rejects an invalid thread count and an oversized allocation") {
    CHECK_ERROR(InputError, Cpu{.threads = 0}.allocate<float>(1), "threads", "0");
    CHECK_ERROR(OutOfMemoryError, Cpu{}.allocate<float>(Index{1} << 50), "4294967296 MiB");
}

}  // namespace
}  // namespace dorsal::test
