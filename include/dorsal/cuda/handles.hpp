#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <cusolverDn.h>

#include "dorsal/cuda/device.hpp"

// The statuses and handles of CUDA's libraries.

namespace dorsal::gpu {

inline void check_status(cudaError_t status, const char* action) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // Clears the error, which the next launch would otherwise report again.
    fail<DeviceError>("CUDA: cannot {}: {}", action, cudaGetErrorString(status));
}

inline void check_status(cublasStatus_t status, const char* action) {
    if (status != CUBLAS_STATUS_SUCCESS)
        fail<DeviceError>("cuBLAS: cannot {}: {}", action, cublasGetStatusString(status));
}

inline void check_status(cusolverStatus_t status, const char* action) {
    if (status != CUSOLVER_STATUS_SUCCESS)
        fail<DeviceError>("cuSOLVER: cannot {} (status {})", action, static_cast<int>(status));
}

inline void check_status(cudnnStatus_t status, const char* action) {
    if (status != CUDNN_STATUS_SUCCESS) fail<DeviceError>("cuDNN: cannot {}: {}", action, cudnnGetErrorString(status));
}

/// Calls `create`, and returns an owner of the handle that calls `destroy`. `action` is for the error message.
template <class Handle, class Status, class Create>
std::shared_ptr<Handle> make_handle(Status (*destroy)(Handle*), const Create& create, const char* action) {
    Handle* handle = nullptr;
    check_status(create(&handle), action);
    return {handle, destroy};
}

}  // namespace dorsal::gpu
