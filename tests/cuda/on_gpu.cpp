// The tests that every backend shares, on a real GPU, and those that need one.

#include "cuda/backend_test.cpp"
#include "layers/operations_test.cpp"
#include "train/layers_test.cpp"
#include "train/pytorch_reference_test.cpp"

namespace dorsal::test {
namespace {

TEST_CASE("A missing device, a failed allocation and a failed launch throw, and the device remains usable",
          "[errors]") {
    CHECK_ERROR(DeviceError, Cuda{.device = 99}.open(), "99");
    const Cuda cuda;
    CHECK_ERROR(OutOfMemoryError, cuda.allocate<float>(Index{1} << 42), "16777216 MiB");
    CHECK_ERROR(DeviceError, cuda.open().launch({.block_count = 1, .thread_count = 2048}, gpu::PrepareRdmsKernel{}),
                "launch");
    auto buffer = cuda.allocate<float>(3);
    cuda.fill(buffer, 2.0F);
    std::vector<float> values(3);
    cuda.download(buffer, 0, std::span(values));
    CHECK(values == std::vector<float>(3, 2));
}

TEST_CASE("Concurrent uploads of any size are complete") {
    const Cuda cuda;
    Random random(Seed{1});
    const std::vector<float> values = make_random_values(Index{1} << 25, random);
    auto buffer = cuda.allocate<float>(std::ssize(values));
    parallel_for(8, 26, [&](Index exponent, Index) {
        const Range range{(Index{1} << exponent) / 2, Index{1} << exponent};
        cuda.upload(std::span(values).subspan(range.begin, range.size()), buffer, range.begin);
    });
    CHECK((copy_to_host<float>(cuda, buffer) == values));
}

TEST_CASE("At the paper's size, features agree with the CPU's to 1e-4", "[full size]") {
    const auto clips = stimuli::action_set({.actors = 3}).clips;
    REQUIRE(std::ssize(clips) * clips[0].shape.time > 4096);  // More than one batch.
    const Stcnn model = sample_stcnn(Cuda{}, clips);
    const Matrix<float> expected = extract(make_network(Cpu{}, model), clips);
    const auto compute_error = [&](const Cuda& cuda) {
        return (extract(make_network(cuda, model), clips) - expected).cwiseAbs().maxCoeff() / expected.maxCoeff();
    };
    const float float32_error = compute_error({});
    const float tf32_error = compute_error({.tf32 = true});
    std::cout << "Error against the CPU: float32 " << float32_error << ", TF32 " << tf32_error << '\n';
    CHECK(float32_error < 1e-4);
    CHECK(compute_error({.memory_budget = Index{3} << 30}) < 1e-4);
}

}  // namespace
}  // namespace dorsal::test
