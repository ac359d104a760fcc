#include "dorsal/stats/orthonormal_basis.hpp"

#include "support/catch.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("An orthonormal basis keeps the earlier vectors, and ignores a dependent, zero or NaN vector") {
    stats::OrthonormalBasis basis;
    basis.add_vector(Eigen::Vector3d(3e-12, 4e-12, 0));
    basis.add_vector(Eigen::Vector3d(3e12, 4e12, 0));
    basis.add_vector(Eigen::Vector3d::Zero());
    basis.add_vector(Eigen::Vector3d::Constant(std::nan("")));
    basis.add_vector(Eigen::Vector3d(3, 4, 2));
    REQUIRE(basis.get_axes().size() == 2);
    CHECK(basis.get_axes()[0].isApprox(Eigen::Vector3d(0.6, 0.8, 0)));
    CHECK(basis.get_axes()[1].isApprox(Eigen::Vector3d(0, 0, 1)));
    basis.truncate_axes(1);
    CHECK(basis.project_out(Eigen::Vector3d(7, 1, 5)).isApprox(Eigen::Vector3d(4, -3, 5)));
}

TEST_CASE("The axes of nearly dependent vectors are orthogonal to rounding error") {
    stats::OrthonormalBasis basis;
    basis.add_vector(Eigen::Vector3d(0.1, 0.7, 0.3));
    basis.add_vector(Eigen::Vector3d(0.1, 0.7, 0.3 + 1e-7));
    REQUIRE(basis.get_axes().size() == 2);
    CHECK(basis.get_axes()[0].dot(basis.get_axes()[1]) == within_abs(0, 1e-14));
}

}  // namespace
}  // namespace dorsal::test
