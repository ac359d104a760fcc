#pragma once

#include <Eigen/Eigenvalues>

#include "dorsal/brain/volume.hpp"
#include "dorsal/core/random.hpp"
#include "dorsal/rsa/rdm.hpp"
#include "dorsal/store/array.hpp"

// Simulated recordings with a known geometry, for checking that an analysis recovers the simulated effect.

namespace dorsal {

inline Matrix<double> draw_normal_noise(Index row_count, Index column_count, Random& random) {
    Matrix<double> values(row_count, column_count);
    for (double& value : std::span(values.data(), values.size())) value = random.normal();
    return values;
}

/// Returns conditions x channels, with a variance of 1 over conditions. The expected squared distances are proportional
/// to the values of `geometry`, or to their closest Euclidean approximation.
template <class Dense = Eigen::MatrixXd>
Matrix<double> draw_patterns_for_rdm(const Rdm& geometry, Index channel_count, Random& random) {
    Dense gram_matrix = geometry.square() / -2;
    gram_matrix.colwise() -= Vector<double>(gram_matrix.rowwise().mean());
    gram_matrix.rowwise() -= Eigen::RowVectorXd(gram_matrix.colwise().mean());
    const Eigen::SelfAdjointEigenSolver<Dense> solver(gram_matrix);
    const Vector<double> variances = solver.eigenvalues().cwiseMax(0);
    if (!(variances.sum() > 0)) return Matrix<double>::Zero(geometry.size(), channel_count);
    // The symmetric root does not depend on the eigenvectors' signs.
    const Dense scaled = solver.eigenvectors() * (variances / variances.mean()).cwiseSqrt().asDiagonal();
    return Dense(scaled.lazyProduct(solver.eigenvectors().transpose()))
        .lazyProduct(draw_normal_noise(geometry.size(), channel_count, random));
}

/// A geometry whose amplitude is a Gaussian in time. `peak` and `width` are in seconds.
struct SimulatedResponse {
    Rdm geometry;
    double peak;
    double width;
};

/// Returns conditions x channels x times. Subjects with equal `pattern_random` differ only in their noise.
inline Array simulate_epochs(const std::vector<SimulatedResponse>& responses, Index channel_count,
                             const std::vector<double>& times, double noise_deviation, Random pattern_random,
                             Random& noise_random) {
    const Index condition_count = responses.at(0).geometry.size();
    Matrix<double> values =
        noise_deviation * draw_normal_noise(condition_count * channel_count, std::ssize(times), noise_random);
    for (const auto& [geometry, peak, width] : responses) {
        const Matrix<double> patterns = draw_patterns_for_rdm(geometry, channel_count, pattern_random);
        for (Index sample = 0; sample < values.cols(); ++sample)
            values.col(sample) += std::exp(-std::pow((times[sample] - peak) / width, 2) / 2) *
                                  matrix_view(patterns.data(), patterns.size(), 1);
    }
    return {{condition_count, channel_count, values.cols()}, {values.data(), values.data() + values.size()}};
}

/// A slab of 3 mm voxels that contains cubic regions, five per row.
struct SimulatedBrain {
    static constexpr Index side = 5;

    explicit SimulatedBrain(Index region_count)
        : grid(Geometry::make_regular(
              {2 + (side + 2) * std::min<Index>(region_count, 5), 2 + (side + 2) * ceil_div(region_count, 5), side + 2},
              {3, 3, 3})) {
        const Geometry cube = Geometry::make_regular({side, side, side});
        for (Index region = 0; region < region_count; ++region) {
            std::vector<Index> voxels;
            for (Index voxel = 0; voxel < cube.get_voxel_count(); ++voxel) {
                const auto [x, y, z] = cube.get_cell(voxel);
                voxels.push_back(
                    grid.get_voxel_index({2 + region % 5 * (side + 2) + x, 2 + region / 5 * (side + 2) + y, 1 + z}));
            }
            regions.emplace_back(grid, voxels);
        }
    }

    /// Returns voxels x conditions. Region i has `geometries[i]`. Every voxel has independent noise and baseline.
    Matrix<double> simulate_betas(const std::vector<Rdm>& geometries, double noise_deviation, Random& random) const {
        Matrix<double> values =
            noise_deviation * draw_normal_noise(grid.get_voxel_count(), geometries.at(0).size(), random);
        values.colwise() += Vector<double>(3 * draw_normal_noise(grid.get_voxel_count(), 1, random));
        for (std::size_t region = 0; region < geometries.size(); ++region) {
            const std::vector<Index>& voxels = regions.at(region).get_voxels();
            const Matrix<double> patterns = draw_patterns_for_rdm(geometries[region], std::ssize(voxels), random);
            for (Index voxel = 0; voxel < patterns.cols(); ++voxel)
                values.row(voxels[voxel]) += patterns.col(voxel).transpose();
        }
        return values;
    }

    Geometry grid;
    std::vector<Mask> regions;
};

}  // namespace dorsal
