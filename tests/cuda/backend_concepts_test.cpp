// Which backends satisfy the concepts of plan/backend.hpp.

#include "dorsal/cpu/learning.hpp"
#include "dorsal/cpu/searchlight.hpp"
#include "dorsal/cpu/tridiagonal.hpp"
#include "support/gpu.hpp"
#include "support/reference_backend.hpp"

namespace dorsal::test {
namespace {

static_assert(CompleteBackend<Cpu>);
static_assert(CompleteBackend<Gpu>);

// A backend with only the member operations runs inference, and satisfies no refinement.
static_assert(Backend<ReferenceBackend, double>);
static_assert(!KernelBackend<ReferenceBackend>);
static_assert(!GramBackend<ReferenceBackend>);
static_assert(!SphereRsaBackend<ReferenceBackend>);
static_assert(!std::convertible_to<ReferenceBackend, MatrixBackend>);

/// Overloads `compute_gram_matrix`, but not `factorize_symmetric`.
struct GramOnlyBackend : ReferenceBackend {
    [[maybe_unused]] friend Matrix<double> compute_gram_matrix(const GramOnlyBackend& /*backend*/,
                                                               const Matrix<double>& a, const Matrix<double>& b) {
        return a.lazyProduct(b.transpose());
    }
};

static_assert(std::convertible_to<GramOnlyBackend, MatrixBackend>);
static_assert(!std::convertible_to<GramOnlyBackend, SolverBackend>);

}  // namespace
}  // namespace dorsal::test
