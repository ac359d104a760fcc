#pragma once

#include <array>
#include <map>
#include <optional>

#include "dorsal/cuda/handles.hpp"

// Convolutions through cuDNN's graph API.

namespace dorsal::gpu {

class CudnnDescriptor {
public:
    explicit CudnnDescriptor(cudnnBackendDescriptorType_t type) {
        cudnnBackendDescriptor_t handle = nullptr;
        check_status(cudnnBackendCreateDescriptor(type, &handle), "create a descriptor");
        handle_ = {handle, cudnnBackendDestroyDescriptor};
    }

    cudnnBackendDescriptor_t get_handle() const { return handle_.get(); }

    template <class Value>
    void set_array(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, std::span<const Value> values) {
        check_status(cudnnBackendSetAttribute(get_handle(), name, type, std::ssize(values), values.data()),
                     "set an attribute");
    }

    template <class Value>
    void set_value(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, const Value& value) {
        set_array<Value>(name, type, {&value, 1});
    }

    void set_integers(cudnnBackendAttributeName_t name, const std::vector<std::int64_t>& values) {
        set_array<std::int64_t>(name, CUDNN_TYPE_INT64, values);
    }

    /// Keeps `child` alive.
    void set_descriptor(cudnnBackendAttributeName_t name, const CudnnDescriptor& child) {
        set_value(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, child.get_handle());
        children_.push_back(child);
    }

    /// Writes the attribute to a prefix of `values`, and returns that prefix.
    template <class Value>
    std::span<Value> get_array(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                               std::span<Value> values) const {
        std::int64_t count = 0;
        check_status(cudnnBackendGetAttribute(get_handle(), name, type, std::ssize(values), &count, values.data()),
                     "read an attribute");
        return values.first(std::min<std::size_t>(count, values.size()));
    }

    std::vector<CudnnDescriptor> get_descriptors(cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t type,
                                                 int max_count) const {
        std::vector<CudnnDescriptor> descriptors;
        std::vector<cudnnBackendDescriptor_t> handles(max_count);
        for (auto& handle : handles) {
            descriptors.emplace_back(type);
            handle = descriptors.back().get_handle();
        }
        const auto returned_handles = get_array(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::span(handles));
        descriptors.erase(descriptors.begin() + std::ssize(returned_handles), descriptors.end());
        return descriptors;
    }

    /// Returns false if cuDNN does not support the descriptor's configuration.
    bool try_finalise() const { return cudnnBackendFinalize(get_handle()) == CUDNN_STATUS_SUCCESS; }
    void finalise() const { check_status(cudnnBackendFinalize(get_handle()), "finalise a descriptor"); }

private:
    std::vector<CudnnDescriptor> children_;
    std::shared_ptr<void> handle_;
};

/// Float32 convolutions with channels last. Each shape's plan is the first deterministic result of cuDNN's heuristic,
/// so that a resumed run gives the same result. Plans are not benchmarked, for the same reason.
class CudnnConvolutions {
public:
    CudnnConvolutions(const DeviceSettings& settings, cudaStream_t stream)
        : handle_(make_handle(cudnnDestroy, cudnnCreate, "create a handle")), tf32_(settings.tf32) {
        check_status(cudnnSetStream(handle_.get(), stream), "set the stream");
    }

    /// Returns false, with nothing queued, if there is no plan or its workspace exceeds the free memory.
    template <class Device>
    bool try_convolve(Device& device, const UniformConvolution<float>& arguments) {
        const Problem problem = describe_problem(arguments);
        const auto [entry, is_new] = plans_.try_emplace(problem);
        if (is_new) entry->second = find_plan(problem);
        if (!entry->second || entry->second->workspace_bytes > device.get_free_memory()) return false;
        const Buffer<char> workspace(device, entry->second->workspace_bytes);
        CudnnDescriptor variant_pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
        variant_pack.set_integers(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {0, 1, 2});
        variant_pack.set_array<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
                                      std::array<void*, 3>{arguments.input, arguments.weights, arguments.output});
        variant_pack.set_value<void*>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace.get_address());
        variant_pack.finalise();
        check_status(
            cudnnBackendExecute(handle_.get(), entry->second->descriptor.get_handle(), variant_pack.get_handle()),
            "convolve");
        return true;
    }

private:
    using Extents = std::vector<std::int64_t>;

    struct Problem {
        ConvolutionPass pass;
        bool accumulate;
        std::int64_t alignment;
        std::array<Extents, 3> tensors;  ///< Input, weights and output: the count, the channels, then 2 or 3 axes.
        Extents padding_before;
        Extents padding_after;
        Extents stride;

        auto operator<=>(const Problem&) const = default;
    };

    struct Plan {
        CudnnDescriptor descriptor;
        std::int64_t workspace_bytes;
    };

    /// The attribute names that differ between the three passes.
    struct PassAttributes {
        cudnnBackendDescriptorType_t type;
        cudnnBackendAttributeName_t alpha;
        cudnnBackendAttributeName_t beta;
        cudnnBackendAttributeName_t convolution;
        std::array<cudnnBackendAttributeName_t, 3> tensors;
    };

    static PassAttributes get_attributes(ConvolutionPass pass) {
#define DORSAL_PASS(Type, Prefix, Input, Weights, Output)                                                             \
    PassAttributes {                                                                                                  \
        CUDNN_BACKEND_OPERATION_CONVOLUTION_##Type##_DESCRIPTOR, Prefix##_ALPHA, Prefix##_BETA, Prefix##_CONV_DESC, { \
            Prefix##_##Input, Prefix##_##Weights, Prefix##_##Output                                                   \
        }                                                                                                             \
    }
        if (pass == ConvolutionPass::forward)
            return DORSAL_PASS(FORWARD, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD, X, W, Y);
        if (pass == ConvolutionPass::backward_data)
            return DORSAL_PASS(BACKWARD_DATA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA, DX, W, DY);
        return DORSAL_PASS(BACKWARD_FILTER, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER, X, DW, DY);
#undef DORSAL_PASS
    }

    static Problem describe_problem(const UniformConvolution<float>& arguments) {
        const ConvolutionDescriptor& convolution = arguments.convolution;
        const Shape output = convolution.infer_output(arguments.shape);
        const bool has_time = arguments.shape.time > 1 || output.time > 1 || convolution.window.time > 1 ||
                              convolution.padding_before.time > 0;
        const auto list_axes = [&](Index time, Index rows, Index columns) {
            return has_time ? Extents{time, rows, columns} : Extents{rows, columns};
        };
        const auto list_extents = [&](Index count, const Shape& shape) {
            Extents extents = list_axes(shape.time, shape.height, shape.width);
            extents.insert(extents.begin(), {count, shape.channels});
            return extents;
        };
        const auto is_aligned = [](const float* address) {
            return reinterpret_cast<std::uintptr_t>(address) % 16 == 0;
        };
        return {
            arguments.pass,
            arguments.accumulate,
            is_aligned(arguments.input) && is_aligned(arguments.weights) && is_aligned(arguments.output) ? 16 : 4,
            {list_extents(arguments.count, arguments.shape),
             list_extents(convolution.filter_count, arguments.get_filter_shape()),
             list_extents(arguments.count, output)},
            list_axes(convolution.padding_before.time, convolution.padding_before.space,
                      convolution.padding_before.space),
            list_axes(convolution.padding_after.time, convolution.padding_after.space, convolution.padding_after.space),
            list_axes(convolution.stride.time, convolution.stride.space, convolution.stride.space)};
    }

    static CudnnDescriptor describe_tensor(const Problem& problem, int index) {
        const Extents& extents = problem.tensors[index];
        Extents strides(extents.size(), 1);
        strides[0] = extents[1];
        for (std::size_t axis = extents.size() - 1; axis >= 2; --axis) {
            strides[axis] = strides[0];
            strides[0] *= extents[axis];
        }
        CudnnDescriptor tensor(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
        tensor.set_value(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT);
        tensor.set_integers(CUDNN_ATTR_TENSOR_DIMENSIONS, extents);
        tensor.set_integers(CUDNN_ATTR_TENSOR_STRIDES, strides);
        tensor.set_integers(CUDNN_ATTR_TENSOR_UNIQUE_ID, {index});
        tensor.set_integers(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {problem.alignment});
        tensor.finalise();
        return tensor;
    }

    static CudnnDescriptor describe_operation(const Problem& problem) {
        CudnnDescriptor convolution(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
        convolution.set_value(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT);
        convolution.set_value(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION);
        convolution.set_integers(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {std::ssize(problem.stride)});
        convolution.set_integers(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, problem.padding_before);
        convolution.set_integers(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, problem.padding_after);
        convolution.set_integers(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, problem.stride);
        convolution.set_integers(CUDNN_ATTR_CONVOLUTION_DILATIONS, Extents(problem.stride.size(), 1));
        convolution.finalise();
        const PassAttributes attributes = get_attributes(problem.pass);
        CudnnDescriptor operation(attributes.type);
        operation.set_value(attributes.alpha, CUDNN_TYPE_FLOAT, 1.0F);
        operation.set_value(attributes.beta, CUDNN_TYPE_FLOAT, problem.accumulate ? 1.0F : 0.0F);
        operation.set_descriptor(attributes.convolution, convolution);
        for (int index = 0; index < 3; ++index)
            operation.set_descriptor(attributes.tensors[index], describe_tensor(problem, index));
        return operation;
    }

    /// Checks the engine's numerical notes, so that NVIDIA_TF32_OVERRIDE cannot change the precision.
    bool is_acceptable(const CudnnDescriptor& configuration) const {
        const auto engine =
            configuration.get_descriptors(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1);
        std::array<cudnnBackendNumericalNote_t, CUDNN_NUMERICAL_NOTE_TYPE_COUNT> notes{};
        return std::ranges::none_of(engine.at(0).get_array<cudnnBackendNumericalNote_t>(
                                        CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, notes),
                                    [&](cudnnBackendNumericalNote_t note) {
                                        return note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
                                               note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
                                               (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && !tf32_);
                                    });
    }

    std::optional<Plan> find_plan(const Problem& problem) const {
        const CudnnDescriptor operation = describe_operation(problem);
        if (!operation.try_finalise()) return std::nullopt;
        CudnnDescriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
        graph.set_descriptor(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation);
        // The enumerators for the handle are marked deprecated, but cuDNN 9 documents both as required.
        graph.set_value(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle_.get());
        if (!graph.try_finalise()) return std::nullopt;
        CudnnDescriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
        heuristic.set_descriptor(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph);
        heuristic.set_value(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, CUDNN_HEUR_MODE_A);
        if (!heuristic.try_finalise()) return std::nullopt;
        for (const CudnnDescriptor& configuration :
             heuristic.get_descriptors(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, 64)) {
            if (!is_acceptable(configuration)) continue;
            Plan plan{CudnnDescriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR), 0};
            plan.descriptor.set_descriptor(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
            plan.descriptor.set_value(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle_.get());
            if (!plan.descriptor.try_finalise()) continue;
            plan.descriptor.get_array(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64,
                                      std::span(&plan.workspace_bytes, 1));
            if (plan.workspace_bytes <= max_scratch_bytes) return plan;
        }
        return std::nullopt;
    }

    std::shared_ptr<cudnnContext> handle_;
    bool tf32_;
    std::map<Problem, std::optional<Plan>> plans_;
};

}  // namespace dorsal::gpu
