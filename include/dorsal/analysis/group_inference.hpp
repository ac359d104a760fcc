#pragma once

#include "dorsal/analysis/execution_context.hpp"
#include "dorsal/analysis/option.hpp"
#include "dorsal/brain/group.hpp"
#include "dorsal/brain/latency.hpp"

// Inference over subjects, as `group`, `timecourse` and studies share it.

namespace dorsal::analysis {

inline const std::map<std::string, stats::Tail> tails_by_name{
    {"two-sided", stats::Tail::two_sided}, {"greater", stats::Tail::greater}, {"less", stats::Tail::less}};

struct InferenceOptions {
    std::string correction = "tfce";
    std::string tail = "greater";
    std::optional<double> chance{};
    double cluster_p = 0.01;
    double alpha = 0.05;
    Index round_count = 10'000;
    std::uint64_t seed = 0;

    GroupOptions make_group_options(const ExecutionContext& context) const {
        GroupOptions options{parse_map_correction(correction),
                             chance.value_or(0),
                             tails_by_name.at(tail),
                             cluster_p,
                             alpha,
                             {round_count, Seed{seed}, context.threads, context.progress}};
        options.rounds.validate();
        return options;
    }
};

inline constexpr const char* inference_option_group = "Inference over subjects";

inline void append_inference_options(OptionTable& table, InferenceOptions& inference) {
    append_options(
        table, inference_option_group,
        {{"correction", &inference.correction, "tfce, cluster, max or fdr"},
         {.name = "tail",
          .value = &inference.tail,
          .help = "The side of the chance level that is tested",
          .choices = {std::from_range, std::views::keys(tails_by_name)}},
         {"cluster_p", &inference.cluster_p, "The uncorrected p that forms clusters, for --correction cluster"},
         {"alpha", &inference.alpha, "The corrected p that counts as significant"},
         {"rounds", &inference.round_count, "Sign flips, and rounds of the latency's bootstrap"},
         {"seed", &inference.seed, "Seed for those rounds"}});
}

struct TimeCourseTest {
    Index subject_count;
    Latency latency;
    std::vector<double> mean;
    std::optional<GroupMaps> maps{};  ///< Absent for one subject, and if no score is defined.
    std::vector<Interval> band{};     ///< The 95% interval of `mean` at each time.
    double min_p = 0;                 ///< The smallest corrected p that the test can give.
};

/// Returns the smallest corrected p that the sign flips of `maps` can give; 0 if there were none.
inline double compute_min_p(const GroupMaps& maps, stats::Tail tail = stats::Tail::greater) {
    if (maps.rounds == 0) return 0;
    return (maps.is_exact && tail == stats::Tail::two_sided ? 2.0 : 1.0) / static_cast<double>(maps.rounds);
}

/// `curves` is subjects x times.
inline TimeCourseTest test_time_course(const Matrix<double>& curves, const std::vector<double>& times,
                                       const GroupOptions& options) {
    TimeCourseTest test{curves.rows(),
                        latency(curves, times, options.chance, options.rounds),
                        {curves.data(), curves.data() + curves.cols()}};
    if (curves.rows() == 1 || curves.array().isNaN().all()) return test;
    const GroupMaps& maps = test.maps.emplace(group_test(curves, make_sample_adjacency(curves.cols()), options));
    test.mean = maps.mean;
    test.min_p = compute_min_p(maps, options.tail);
    const double critical_t = quantile(boost::math::students_t(static_cast<double>(curves.rows() - 1)), 0.975);
    for (const auto& [mean, standard_error] : std::views::zip(maps.mean, maps.standard_error))
        test.band.push_back({mean - critical_t * standard_error, mean + critical_t * standard_error});
    return test;
}

}  // namespace dorsal::analysis
