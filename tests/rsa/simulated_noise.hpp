#pragma once

#include "dorsal/core/random.hpp"
#include "dorsal/rsa/distances.hpp"

namespace dorsal::test {

inline Matrix<double> draw_normal_matrix(Index row_count, Index column_count, Random& random) {
    Matrix<double> values(row_count, column_count);
    for (double& value : std::span(values.data(), values.size())) value = random.normal();
    return values;
}

/// Trials x channels of unit variance, where each channel is a scaled sum of five consecutive independent ones.
inline Matrix<double> draw_smooth_noise(Index trial_count, Index channel_count, Random& random) {
    constexpr Index window_size = 5;
    const Matrix<double> white_noise = draw_normal_matrix(trial_count, channel_count + window_size, random);
    Matrix<double> smooth_noise = Matrix<double>::Zero(trial_count, channel_count);
    for (Index shift = 0; shift < window_size; ++shift) smooth_noise += white_noise.middleCols(shift, channel_count);
    return smooth_noise / std::sqrt(window_size);
}

/// The Euclidean distances of random points in four dimensions.
inline Rdm draw_model_rdm(Index condition_count, Random& random) {
    return rsa::rdm(draw_normal_matrix(condition_count, 4, random), rsa::Euclidean{});
}

/// For each of `gains`: 10 + gain * `signal` + standard normal noise.
inline std::vector<Rdm> draw_subject_rdms(const Rdm& signal, const std::vector<double>& gains, Random& random) {
    std::vector<Rdm> subjects;
    subjects.reserve(gains.size());
    for (const double gain : gains) {
        const auto draw_pair = [&](Index a, Index b) { return 10 + gain * signal(a, b) + random.normal(); };
        subjects.push_back(Rdm::from_pairs(signal.size(), draw_pair));
    }
    return subjects;
}

}  // namespace dorsal::test
