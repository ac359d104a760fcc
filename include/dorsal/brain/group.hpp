#pragma once

#include "dorsal/brain/clusters.hpp"
#include "dorsal/core/patterns.hpp"
#include "dorsal/cpu/backend.hpp"
#include "dorsal/cpu/panel.hpp"
#include "dorsal/stats/corrections.hpp"
#include "dorsal/stats/permutation.hpp"
#include "dorsal/stats/t_tests.hpp"

// Group-level inference at every point of a map or a time course.

namespace dorsal {

/// All except `fdr` permute the signs of whole subjects, and control the family-wise error rate.
enum class MapCorrection { fdr, maximum, cluster_mass, tfce };

inline MapCorrection parse_map_correction(const std::string& name) {
    return static_cast<MapCorrection>(find_index(name, {"fdr", "max", "cluster", "tfce"}, "correction"));
}

struct GroupOptions {
    MapCorrection correction = MapCorrection::tfce;
    double chance = 0;
    stats::Tail tail = stats::Tail::greater;
    double cluster_p = 0.01;  ///< The uncorrected p below which points form clusters, for cluster mass.
    double alpha = 0.05;      ///< The corrected p up to which clusters are listed.
    ResamplingOptions rounds{};
};

/// Adjacent significant points, all on one side of chance.
struct Cluster {
    std::vector<Index> points;
    Index peak;  ///< The point with the most extreme t.
    double p;    ///< The minimum corrected p of `points`.
};

/// One value per point. The tests are NaN where any subject is NaN, or all subjects are 0, or all are at chance.
struct GroupMaps {
    std::vector<double> mean;
    std::vector<double> standard_error;
    std::vector<double> t;
    std::vector<double> p;
    std::vector<double> corrected_p;
    std::vector<Cluster> clusters{};  ///< In descending order of size.
    ChannelScreening screening{};
    Index rounds = 0;  ///< The number of sign assignments, including the observed one.
    bool is_exact = false;
};

namespace detail {

/// Whether `value` could be `reference` after rounding to float32.
inline bool is_equal_in_float32(double value, double reference) {
    return std::abs(value - reference) <= std::numeric_limits<float>::epsilon() * std::abs(reference);
}

/// Computes the cluster or maximum statistic from the sums over sign-flipped subjects. Each thread has a copy.
class SignFlipStatistic {
public:
    SignFlipStatistic(const Matrix<double>& centred, const Neighbourhoods& adjacency, const GroupOptions& options)
        : finder(adjacency),
          options_(options),
          subject_count_(static_cast<double>(centred.rows())),
          sums_of_squares_(centred.array().square().colwise().sum()),
          t_(centred.cols()),
          statistic_(centred.cols()) {
        if (!(options.cluster_p > 0 && options.cluster_p < 0.5))
            fail("the cluster-forming p must be above 0 and below 0.5; got {:g}", options.cluster_p);
        threshold_ = quantile(complement(boost::math::students_t{static_cast<double>(subject_count_ - 1)},
                                         options.cluster_p / (options.tail == stats::Tail::two_sided ? 2 : 1)));
    }

    /// Larger values are more extreme, for every `options.tail`.
    const std::vector<double>& operator()(const double* sums) {
        const Eigen::Map<const Eigen::ArrayXd> sum(sums, sums_of_squares_.size());
        Eigen::Map<Eigen::ArrayXd> t(t_.data(), sums_of_squares_.size());
        Eigen::Map<Eigen::ArrayXd> statistic(statistic_.data(), sums_of_squares_.size());
        // The lower bound keeps t finite when a flip makes all subjects equal, and 0 at an excluded point.
        t = sum / ((subject_count_ * sums_of_squares_ - sum.square())
                       .max(1e-6 * sums_of_squares_ + std::numeric_limits<double>::min()) /
                   (subject_count_ - 1))
                      .sqrt();
        if (options_.tail == stats::Tail::less) t = -t;
        statistic = 0;
        for (int side = options_.tail == stats::Tail::two_sided ? 2 : 1; side > 0; --side) {
            if (options_.correction == MapCorrection::maximum) statistic = statistic.max(t);
            if (options_.correction == MapCorrection::cluster_mass) finder.compute_masses(t_, threshold_, statistic_);
            if (options_.correction == MapCorrection::tfce) finder.compute_tfce(t_, statistic_);
            t = -t;
        }
        return statistic_;
    }

    ClusterFinder finder;

private:
    const GroupOptions& options_;
    double subject_count_;
    Eigen::ArrayXd sums_of_squares_;  ///< Invariant under sign flips.
    double threshold_;
    std::vector<double> t_;
    std::vector<double> statistic_;
};

/// Sets `maps.corrected_p` from the null distribution of the maximum statistic. Round 0 has the observed signs.
inline void correct_by_sign_flipping(const Matrix<double>& centred, SignFlipStatistic& statistic,
                                     const ResamplingOptions& options, GroupMaps& maps) {
    constexpr Index batch_size = 6;
    options.validate();
    const Index subject_count = centred.rows();
    maps.is_exact = subject_count < 30 && Index{1} << subject_count <= options.rounds;
    maps.rounds = maps.is_exact ? Index{1} << subject_count : options.rounds + 1;
    std::vector<double> observed;
    std::vector<double> maxima(maps.rounds);
    std::vector workers(std::max(options.threads, 1), std::pair{statistic, cpu::Panel<double>()});
    run_rounds(options, "Flipping signs", ceil_div(maps.rounds, batch_size), [&](Range local_range, Index worker) {
        auto& [compute_statistic, sums] = workers[worker];
        sums.resize(batch_size, centred.cols());
        Matrix<double> signs(batch_size, subject_count);
        for (Index first_round = local_range.begin * batch_size; first_round < local_range.end * batch_size;
             first_round += batch_size) {
            for (Index row = 0; row < batch_size; ++row) {
                Random random(options.seed, first_round + row);
                for (Index subject = 0; subject < subject_count; ++subject) {
                    const Index flip_bit = maps.is_exact            ? (first_round + row) >> subject & 1
                                           : first_round + row == 0 ? 0
                                                                    : random.generate_index(2);
                    signs(row, subject) = flip_bit == 0 ? 1 : -1;
                }
            }
            cpu::PanelAlgebra(get_supported_instruction_sets().back())
                .multiply({{signs.data(), subject_count},
                           {centred.data(), centred.cols()},
                           sums.get_mutable_view(),
                           batch_size,
                           centred.cols(),
                           subject_count});
            for (Index round = first_round; round < std::min(first_round + batch_size, maps.rounds); ++round) {
                const std::vector<double>& values = compute_statistic(sums[round - first_round]);
                maxima[round] = Eigen::Map<const Eigen::ArrayXd>(values.data(), centred.cols()).maxCoeff();
                if (round == 0) observed = values;
            }
        }
    });
    std::ranges::sort(maxima);
    for (const Index point : maps.screening.usable_channels) {
        const auto exceedance_count =
            maxima.end() - std::ranges::lower_bound(maxima, stats::compute_tie_threshold(observed[point], 1e-10));
        maps.corrected_p[point] = static_cast<double>(exceedance_count) / static_cast<double>(maps.rounds);
    }
}

/// Sets to `chance` each value that differs from it only by float32 rounding. A `chance` within 0.005 of 1 / k, such as
/// 0.333, also matches 1 / k itself.
inline Matrix<double> round_to_chance(Matrix<double> maps, double chance) {
    const double class_count = std::round(1 / chance);
    const double fraction = class_count >= 2 && std::abs(chance - 1 / class_count) < 0.005 ? 1 / class_count : chance;
    for (double& value : std::span(maps.data(), maps.size())) {
        if (is_equal_in_float32(value, chance) || is_equal_in_float32(value, fraction)) value = chance;
    }
    return maps;
}

/// Keeps points that are constant over subjects, such as 100% accuracy, unless they equal `chance` or 0, which is the
/// fill value outside a mask.
inline ChannelScreening screen_points(const Matrix<double>& points_by_subjects, double chance) {
    return ChannelScreening::screen_channels(points_by_subjects,
                                             [chance](double value) { return value != 0 && value != chance; });
}

inline void list_clusters(ClusterFinder& finder, double alpha, GroupMaps& maps) {
    for (const double sign : {1.0, -1.0}) {
        std::vector<double> significant_t(maps.t.size());
        for (std::size_t point = 0; point < significant_t.size(); ++point)
            significant_t[point] = maps.corrected_p[point] <= alpha ? sign * maps.t[point] : 0;
        for (const std::vector<Index>& points : finder.find_clusters(significant_t, 0)) {
            Cluster cluster{points, points[0], 1};
            for (const Index point : points) {
                if (significant_t[point] > significant_t[cluster.peak]) cluster.peak = point;
                cluster.p = std::min(cluster.p, maps.corrected_p[point]);
            }
            maps.clusters.push_back(std::move(cluster));
        }
    }
    std::ranges::stable_sort(maps.clusters,
                             [](const Cluster& a, const Cluster& b) { return a.points.size() > b.points.size(); });
}

}  // namespace detail

/// A one-sample t-test against chance at each point of subjects x points, corrected for the number of points.
/// To compare two conditions of the same subjects, pass their difference.
inline GroupMaps group_test(const Matrix<double>& subject_maps, const Neighbourhoods& adjacency,
                            const GroupOptions& options = {}) {
    const Matrix<double> maps = detail::round_to_chance(subject_maps, options.chance);
    if (maps.rows() < 2) fail("a group test requires at least 2 subjects; got {}", maps.rows());
    if (maps.cols() != adjacency.centres)
        fail("the maps have {} points, but the adjacency has {}", maps.cols(), adjacency.centres);
    if (!(options.alpha > 0 && options.alpha < 1)) fail("alpha must be above 0 and below 1; got {:g}", options.alpha);
    const Matrix<double> points_by_subjects = maps.transpose();
    const std::vector nan_map(maps.cols(), not_a_number);
    GroupMaps result{
        nan_map, nan_map, nan_map, nan_map, nan_map, {}, detail::screen_points(points_by_subjects, options.chance)};
    Matrix<double> centred = Matrix<double>::Zero(maps.rows(), maps.cols());
    for (Index point = 0; point < maps.cols(); ++point) result.mean[point] = points_by_subjects.row(point).mean();
    parallel_for_ranges(
        options.rounds.threads, std::ssize(result.screening.usable_channels), [&](Range local_range, Index) {
            for (const Index point :
                 std::span(result.screening.usable_channels).subspan(local_range.begin, local_range.size())) {
                const auto [count, mean, variance] =
                    stats::detail::Moments::from_sample(get_row_span(points_by_subjects, point));
                result.standard_error[point] = std::sqrt(variance / count);
                result.t[point] = (mean - options.chance) / result.standard_error[point];
                result.p[point] = stats::detail::compute_t_p_value(result.t[point], count - 1, options.tail);
                centred.col(point) = maps.col(point).array() - options.chance;
            }
        });
    detail::SignFlipStatistic statistic(centred, adjacency, options);
    if (options.correction == MapCorrection::fdr) {
        result.corrected_p = stats::adjust(result.p, stats::Correction::benjamini_hochberg);
    } else {
        detail::correct_by_sign_flipping(centred, statistic, options.rounds, result);
    }
    detail::list_clusters(statistic.finder, options.alpha, result);
    return result;
}

}  // namespace dorsal
