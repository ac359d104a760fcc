#pragma once

#include "dorsal/cuda/device_backend.hpp"
#include "dorsal/cuda/kernels/searchlight.hpp"
#include "dorsal/plan/searchlight.hpp"

// The RSA searchlight and its permutations on a device. Only scores, counts and maxima are downloaded.

namespace dorsal {
namespace gpu {

inline const ConditionPair* as_pairs(const Buffer<std::int32_t>& pair_indices) {
    return reinterpret_cast<const ConditionPair*>(pair_indices.get_address());
}

/// Writes the exceedance counts of `centres` to `counts`, and merges their maxima into it.
template <class Device>
void count_permutations(Device& device, const Buffer<float>& rdms, const Matrix<double>& scores, Range centres,
                        const plan::PermutedModels& models, plan::NullCounts& counts) {
    const Index permutation_count = models.permutations.rows();
    const Index condition_count = models.permutations.cols();
    const Index pair_count = condition_count * (condition_count - 1) / 2;
    const Index centre_count = centres.size();
    const Buffer<std::int32_t> pairs = get_table(device, plan::make_pair_indices(condition_count));
    const Buffer<std::int32_t> orders = upload_buffer(device, models.permutations.data(), models.permutations.size());
    const Buffer<std::int32_t> exceedance_counts(device, centre_count);
    const Index chunk_size =
        std::clamp<Index>(std::min(device.get_free_memory() / 2, max_scratch_bytes) / 4 / (pair_count + centre_count),
                          1, permutation_count);
    const Buffer<float> permuted(device, chunk_size * pair_count);
    const Buffer<float> products(device, chunk_size * centre_count);
    for (Index model = 0; model < scores.cols(); ++model) {
        const Buffer<float> square_model =
            upload_buffer(device, &models.square_rdms(model, 0), models.square_rdms.cols());
        const Buffer<float> maxima = upload_buffer(device, &counts.maxima(model, 0), permutation_count);
        const Vector<float> host_thresholds =
            (scores.col(model).segment(centres.begin, centre_count).array() - plan::float_tie_tolerance).cast<float>();
        const Buffer<float> thresholds = upload_buffer(device, host_thresholds.data(), centre_count);
        device.fill(exceedance_counts.get_address(), centre_count, std::int32_t{0});
        for (Index first = 0; first < permutation_count; first += chunk_size) {
            const Index count = std::min(chunk_size, permutation_count - first);
            launch_for_each(device, PermuteModel{plan::make_grid(count, pair_count), square_model.get_address(),
                                                 condition_count, orders.get_address() + first * condition_count,
                                                 as_pairs(pairs), permuted.get_address()});
            device.multiply(GemmArguments<float>{.a = {permuted.get_address()},
                                                 .b = {rdms.get_address()},
                                                 .c = {products.get_address()},
                                                 .m = count,
                                                 .n = centre_count,
                                                 .k = pair_count,
                                                 .transpose_b = true});
            enqueue_kernel(device, SummarisePermutationsKernel{{},
                                                               products.get_address(),
                                                               count,
                                                               narrow_extent(centre_count),
                                                               thresholds.get_address(),
                                                               exceedance_counts.get_address(),
                                                               maxima.get_address() + first});
        }
        device.download(&counts.exceedance_counts(model, centres.begin), exceedance_counts.get_address(),
                        centre_count * Index{sizeof(std::int32_t)});
        device.download(&counts.maxima(model, 0), maxima.get_address(), permutation_count * Index{sizeof(float)});
    }
}

/// Returns the RDMs of `spheres`, as centres x pairs.
template <class Device>
Buffer<double> compute_sphere_rdms(Device& device, int thread_count, const plan::SphereRsaArguments& arguments,
                                   const Buffer<double>& channels_by_conditions, plan::Spheres spheres) {
    const Index centre_count = std::ssize(spheres);
    const Index condition_count = arguments.channels_by_conditions.cols();
    if (condition_count > SphereRdmKernel::max_condition_count)
        fail("a searchlight on a GPU supports at most {} conditions; got {}", SphereRdmKernel::max_condition_count,
             condition_count);
    std::vector<std::int32_t> starts{0};
    for (const std::vector<Index>& sphere : spheres)
        starts.push_back(narrow_extent(starts.back() + std::ssize(sphere)));
    const Buffer<std::int32_t> indices(device, starts.back());
    parallel_for_ranges(thread_count, centre_count, [&](Range range, Index) {
        std::vector<std::int32_t> concatenated_indices;
        concatenated_indices.reserve(starts[range.end] - starts[range.begin]);
        for (const std::vector<Index>& sphere : spheres.subspan(range.begin, range.size()))
            concatenated_indices.insert(concatenated_indices.end(), sphere.begin(), sphere.end());
        device.upload(indices.get_address() + starts[range.begin], concatenated_indices.data(),
                      std::ssize(concatenated_indices) * Index{sizeof(std::int32_t)});
    });
    const Buffer<std::int32_t> start_table = upload_buffer(device, starts);
    const DeviceSpheres view{channels_by_conditions.get_address(), narrow_extent(condition_count),
                             start_table.get_address(), indices.get_address()};
    const bool is_centred = arguments.distance == plan::GramDistance::correlation;
    Buffer<PatternMoments> moments;
    if (is_centred || arguments.distance == plan::GramDistance::cosine) {
        moments = Buffer<PatternMoments>(device, centre_count * condition_count);
        launch_for_each(device, ComputePatternMoments{plan::make_grid(centre_count, condition_count), view, is_centred,
                                                      moments.get_address()});
    }
    const Buffer<std::int32_t> pairs = get_table(device, plan::make_pair_indices(condition_count));
    Buffer<double> rdms(device, centre_count * arguments.models.cols());
    enqueue_kernel(device, SphereRdmKernel{{},
                                           view,
                                           centre_count,
                                           narrow_extent(arguments.models.cols()),
                                           as_pairs(pairs),
                                           moments.get_address(),
                                           arguments.distance == plan::GramDistance::euclidean,
                                           narrow_extent(plan::get_min_channel_count(arguments.distance)),
                                           rdms.get_address()});
    return rdms;
}

/// Writes the rows `centres` of `scores`, and returns the prepared `rdms` in float32.
template <class Device>
Buffer<float> score_rdms(Device& device, const plan::SphereRsaArguments& arguments, const Buffer<double>& rdms,
                         Range centres, Matrix<double>& scores) {
    const Index centre_count = centres.size();
    const Index pair_count = arguments.models.cols();
    Buffer<double> sorted;
    if (arguments.is_ranked) {
        sorted = Buffer<double>(device, rdms.size());
        device.sort_rows(rdms.get_address(), sorted.get_address(), centre_count, pair_count);
    }
    Buffer<float> float_rdms(device, rdms.size());
    enqueue_kernel(device, PrepareRdmsKernel{{},
                                             centre_count,
                                             narrow_extent(pair_count),
                                             sorted.get_address(),
                                             arguments.is_centred,
                                             arguments.fixed_squared_norm,
                                             rdms.get_address(),
                                             float_rdms.get_address()});
    const Buffer<double> models = upload_buffer(device, arguments.models.data(), arguments.models.size());
    const Buffer<double> products(device, centre_count * arguments.models.rows());
    device.multiply(GemmArguments<double>{.a = {rdms.get_address()},
                                          .b = {models.get_address()},
                                          .c = {products.get_address()},
                                          .m = centre_count,
                                          .n = arguments.models.rows(),
                                          .k = pair_count,
                                          .transpose_b = true});
    device.download(&scores(centres.begin, 0), products.get_address(), products.size() * Index{sizeof(double)});
    return float_rdms;
}

/// Calls `process_chunk(centres, counts)` on ranges of centres whose RDMs take a fraction of the free device memory.
template <class Device, class ProcessChunk>
plan::NullCounts for_each_centre_chunk(Device& device, Index centre_count, Index pair_count, Index model_count,
                                       Index permutation_count, const ProcessChunk& process_chunk) {
    plan::NullCounts counts{Matrix<std::int32_t>::Zero(model_count, centre_count),
                            Matrix<float>::Constant(model_count, permutation_count, -HUGE_VALF)};
    const Index chunk_size = std::clamp<Index>(
        std::min(device.get_free_memory() / 64, Index{1} << 30U) / (pair_count + 256), 1, centre_count);
    for (Index first = 0; first < centre_count; first += chunk_size)
        process_chunk(Range{first, std::min(first + chunk_size, centre_count)}, counts);
    return counts;
}

template <class Device>
void require_exact_products(const DeviceBackend<Device>& backend) {
    if (backend.tf32) fail("searchlight permutations require tf32=false: TF32 rounding prevents the detection of ties");
}

}  // namespace gpu

template <class Device>
plan::NullCounts count_permutation_exceedances(const DeviceBackend<Device>& backend, const Matrix<float>& rdms,
                                               const Matrix<double>& scores, const plan::PermutedModels& models) {
    gpu::require_exact_products(backend);
    Device& device = backend.open();
    return gpu::for_each_centre_chunk(
        device, rdms.rows(), rdms.cols(), scores.cols(), models.permutations.rows(),
        [&](Range centres, plan::NullCounts& counts) {
            gpu::count_permutations(device,
                                    gpu::upload_buffer(device, &rdms(centres.begin, 0), centres.size() * rdms.cols()),
                                    scores, centres, models, counts);
        });
}

/// Uploads the data once. The matrices that `arguments` refers to must outlive the result.
template <class Device>
plan::BlockScorer make_sphere_rsa_scorer(const DeviceBackend<Device>& backend,
                                         const plan::SphereRsaArguments& arguments) {
    const Index permutation_count = arguments.permuted_models.permutations.rows();
    if (permutation_count > 0) gpu::require_exact_products(backend);
    return
        [backend, arguments, permutation_count,
         channels_by_conditions = gpu::upload_buffer(backend.open(), arguments.channels_by_conditions.data(),
                                                     arguments.channels_by_conditions.size())](plan::Spheres spheres) {
            Device& device = backend.open();
            Matrix<double> scores(spheres.size(), arguments.models.rows());
            plan::NullCounts null_counts = gpu::for_each_centre_chunk(
                device, scores.rows(), arguments.models.cols(), scores.cols(), permutation_count,
                [&](Range centres, plan::NullCounts& counts) {
                    const gpu::Buffer<float> rdms = gpu::score_rdms(
                        device, arguments,
                        gpu::compute_sphere_rdms(device, backend.threads, arguments, channels_by_conditions,
                                                 spheres.subspan(centres.begin, centres.size())),
                        centres, scores);
                    if (permutation_count > 0)
                        gpu::count_permutations(device, rdms, scores, centres, arguments.permuted_models, counts);
                });
            return plan::BlockScores{std::move(scores), std::move(null_counts)};
        };
}

}  // namespace dorsal
