#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#ifdef DORSAL_TEST_CUDA
#include <cuda_runtime_api.h>
#endif

#include <iostream>

int main(int argc, char** argv) try {
#ifdef DORSAL_TEST_CUDA
    int device_count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&device_count); status != cudaSuccess) {
        std::cout << "SKIPPED: there is no GPU (" << cudaGetErrorString(status) << ")\n";
        return 77;
    }
#endif
    return Catch::Session().run(argc, argv) == 0 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
