#pragma once

#include <cstdint>
#include <functional>

#include "dorsal/core/matrix.hpp"

// The operations that an RSA searchlight requires of a backend, which implements them by overloading
// `count_permutation_exceedances` and `make_sphere_rsa_scorer`.

namespace dorsal::plan {

/// The channel indices of the sphere around each centre, for a range of consecutive centres.
using Spheres = std::span<const std::vector<Index>>;

/// The distances that can be computed from a Gram matrix of patterns. All comparators are invariant to a common factor.
enum class GramDistance { correlation, cosine, squared, euclidean };

/// With two channels every correlation is 1 or -1, and only rounding error would determine their ranks.
constexpr Index get_min_channel_count(GramDistance distance) {
    return distance == GramDistance::correlation ? 3 : distance == GramDistance::cosine ? 2 : 1;
}

/// Prepared model RDMs, and the permutations of their conditions to score.
struct PermutedModels {
    Matrix<float> square_rdms;          ///< A row for each model.
    Matrix<std::int32_t> permutations;  ///< A row for each round.
};

/// Permuted scores are in float32, so one that is at most this far below the observed score counts as a tie.
inline constexpr double float_tie_tolerance = 2e-6;

struct NullCounts {
    Matrix<std::int32_t>
        exceedance_counts;  ///< Models x centres: the number of rounds with a score >= the observed score.
    Matrix<float> maxima;   ///< Models x rounds: the maximum score over the centres.
};

struct BlockScores {
    Matrix<double> scores;  ///< Centres x models.
    NullCounts null_counts;
};

struct SphereRsaArguments {
    const Matrix<double>& channels_by_conditions;  ///< Channels x conditions.
    GramDistance distance;
    bool is_ranked;
    bool is_centred;
    double fixed_squared_norm;     ///< The squared norm by which to normalise each RDM, or 0 to use its sum of squares.
    const Matrix<double>& models;  ///< Prepared model RDMs, one a row.
    const PermutedModels& permuted_models;
};

using BlockScorer = std::function<BlockScores(Spheres)>;

/// Returns the two condition indices of each pair, in the order of an RDM's values.
inline std::vector<std::int32_t> make_pair_indices(Index condition_count) {
    std::vector<std::int32_t> pair_indices;
    for (std::int32_t a = 0; a < condition_count; ++a) {
        for (std::int32_t b = a + 1; b < condition_count; ++b) pair_indices.insert(pair_indices.end(), {a, b});
    }
    return pair_indices;
}

}  // namespace dorsal::plan
