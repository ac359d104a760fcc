#pragma once

#include "dorsal/rsa/distances.hpp"
#include "dorsal/rsa/layers.hpp"
#include "dorsal/rsa/partial.hpp"
#include "dorsal/rsa/simulated_trials.hpp"
#include "dorsal/stats/calibration.hpp"

// Checks the default tests and intervals on simulated studies, whose true effects are known.

namespace dorsal::rsa {

struct SimulatedDesign {
    Index stimuli = 36;
    Index subjects = 10;
    double noise = 2;    ///< The variance of the measurement noise, relative to that of one source.
    Index rounds = 200;  ///< The number of rounds of each bootstrap and permutation test.
    AnyComparator comparator = Spearman{};
};

/// Each study draws new stimuli, as points in several independent feature spaces, its sources. An RDM is a weighted sum
/// of the sources' squared distances. Subjects differ in their weights, and have independent noise.
class SimulatedStudy {
public:
    SimulatedStudy(const SimulatedDesign& design, Random& random) : design_(design), random_(random) {
        for (int source = 0; source < 4; ++source) sources.push_back(draw_random_rdm(6));
    }

    Rdm mix_sources(const std::vector<double>& weights) const {
        return detail::compute_weighted_sum(std::span(sources).first(weights.size()), weights);
    }

    /// Each weight is multiplied by a log-normal factor with the log-scale standard deviation `log_standard_deviation`.
    std::vector<Rdm> subjects(const std::vector<double>& weights, double log_standard_deviation = 0.5) const {
        std::vector<Rdm> rdms;
        for (Index subject = 0; subject < design_.subjects; ++subject) {
            std::vector<double> subject_weights = weights;
            for (double& weight : subject_weights) weight *= std::exp(log_standard_deviation * random_.normal());
            rdms.push_back(add_noise(mix_sources(subject_weights)));
        }
        return rdms;
    }

    /// The first source's weight is normal, with mean `mean` and standard deviation 1. `weights` are the other
    /// sources'.
    std::vector<Rdm> draw_varying_subjects(double mean, std::vector<double> weights) const {
        weights.insert(weights.begin(), 0);
        std::vector<Rdm> rdms;
        for (Index subject = 0; subject < design_.subjects; ++subject) {
            weights[0] = mean + random_.normal();
            rdms.push_back(add_noise(mix_sources(weights)));
        }
        return rdms;
    }

    /// Computes each subject's RDM from independently drawn trials. `labels` is `trials.labels`, optionally without
    /// runs.
    std::vector<Rdm> draw_trial_rdms(const SimulatedTrials& trials, double effect, const TrialLabels& labels,
                                     DistanceKind distance) const {
        std::vector<Rdm> rdms;
        rdms.reserve(design_.subjects);
        for (Index subject = 0; subject < design_.subjects; ++subject)
            rdms.push_back(rdm_of_trials(trials.draw_subject(effect, random_), labels, {distance}, Cpu{.threads = 1}));
        return rdms;
    }

    ResamplingOptions rounds() const {
        return {.rounds = design_.rounds, .seed = Seed{random_.generate_bits()}, .threads = 1};
    }

    std::vector<Rdm> sources;

private:
    Rdm add_noise(const Rdm& rdm) const {
        return detail::compute_weighted_sum(std::vector{rdm, draw_random_rdm(12)}, std::vector{1.0, design_.noise});
    }

    Rdm draw_random_rdm(Index channel_count) const {
        const Matrix<double> patterns =
            Matrix<double>::NullaryExpr(design_.stimuli, channel_count, [&] { return random_.normal(); });
        return Rdm::from_pairs(design_.stimuli, [&](Index a, Index b) {
            return SquaredEuclideanPerChannel{}(get_row_span(patterns, a), get_row_span(patterns, b));
        });
    }

    const SimulatedDesign& design_;
    Random& random_;
};

struct Coverage {
    std::string interval;
    double rate;  ///< The fraction of 95% intervals that contained the true value.
};

struct Calibration {
    std::vector<stats::ErrorRates> tests;
    std::vector<Coverage> intervals;
};

namespace detail {

template <class Item>
double find_min_p(const std::vector<Item>& items, double Item::* p_member) {
    double min_p = 1;
    for (const Item& item : items) min_p = std::fmin(min_p, item.*p_member);
    return min_p;
}

inline std::vector<Coverage> estimate_coverage(const SimulatedDesign& design, const ResamplingOptions& options) {
    const std::vector<double> weights{1, 0.5, 0, 1};
    ResamplingOptions reference_options = options;
    reference_options.rounds = 20'000;
    reference_options.seed.value += 1;
    const std::vector<ResamplingDistribution> true_scores =
        collect_rounds(reference_options, "Simulating: true scores", [&](Index, Random& random) {
            const SimulatedStudy study(design, random);
            return compute_mean_scores(
                compute_score_table(std::span(study.sources).first(2), study.subjects(weights), design.comparator),
                stats::make_unit_counts(design.subjects));
        });
    const double true_score = true_scores[0].mean();
    const double true_difference = true_score - true_scores[1].mean();
    const std::vector<ResamplingDistribution> coverage_indicators =
        collect_rounds(options, "Simulating: intervals", [&](Index, Random& random) {
            const SimulatedStudy study(design, random);
            const std::vector<Rdm> subjects = study.subjects(weights);
            const Evaluation evaluation =
                evaluate({study.sources[0], study.sources[1]}, subjects, design.comparator, study.rounds());
            const auto compute_coverage_indicator = [](Interval interval, double value) {
                return interval.low <= value && value <= interval.high ? 1.0 : 0.0;
            };
            return std::vector{compute_coverage_indicator(evaluation.models[0].interval, true_score),
                               compute_coverage_indicator(evaluation.differences[0].interval, true_difference)};
        });
    return {{"A model's score", coverage_indicators[0].mean()},
            {"The difference of two models", coverage_indicators[1].mean()}};
}

}  // namespace detail

/// The false-positive rate and power of each default test, and the coverage of the intervals.
inline Calibration calibrate(const SimulatedDesign& design, const ResamplingOptions& options = {.rounds = 1000}) {
    if (design.stimuli < 8 || design.subjects < 2)
        fail("calibration requires at least 8 stimuli and 2 subjects; got stimuli={}, subjects={}", design.stimuli,
             design.subjects);
    if (!(design.noise >= 0)) fail("the noise variance must be >= 0; got {:g}", design.noise);
    const AnyComparator& comparator = design.comparator;
    Calibration result;
    const auto add_tests = [&](const std::vector<std::string>& test_names,
                               const std::function<std::vector<double>(const SimulatedStudy&, double)>& run_tests) {
        const auto simulate = [&](Random& random, bool with_effect) {
            return run_tests({design, random}, with_effect ? 1 : 0);
        };
        result.tests.append_range(stats::estimate_error_rates(test_names, simulate, options));
    };
    const auto get_three_sources = [](const SimulatedStudy& study) {
        return std::vector(study.sources.begin(), study.sources.begin() + 3);
    };

    const auto test_models = [&](const SimulatedStudy& study, const std::vector<Rdm>& subjects) {
        const std::vector<ModelFit> fits =
            evaluate(get_three_sources(study), subjects, comparator, study.rounds()).models;
        return std::vector{fits[0].p, detail::find_min_p(fits, &ModelFit::corrected_p)};
    };
    const auto test_partial = [](const SimulatedStudy& study, const std::vector<Rdm>& subjects) {
        const Evaluation partial =
            evaluate_partial({study.mix_sources({1, 1})}, subjects, study.sources[1], Pearson{}, study.rounds());
        return std::vector{partial.models[0].p};
    };
    const auto get_weights_at = [](double depth, double gain) { return std::vector{gain * (1 - depth), gain * depth}; };
    const auto test_order = [&](const SimulatedStudy& study, const std::vector<std::vector<Rdm>>& regions) {
        std::vector<Rdm> layers;
        for (const double depth : {0.0, 0.25, 0.5, 0.75, 1.0})
            layers.push_back(study.mix_sources(get_weights_at(depth, 1)));
        return std::vector{layer_order(layers, regions, comparator, study.rounds()).slope.p};
    };

    // Under each null hypothesis, the last source keeps the subjects correlated with each other.
    add_tests({"A model is related to the data", "Any of three models is"},
              [&](const SimulatedStudy& study, double effect) {
                  return test_models(study, study.subjects({0.4 * effect, 0, 0, 1}));
              });
    add_tests({"One subject: a model is related to the data", "One subject: any of three is"},
              [&](const SimulatedStudy& study, double effect) {
                  return test_models(study, {study.subjects({0.8 * effect, 0, 0, 1})[0]});
              });
    add_tests({"Two models differ", "Any two of three differ"}, [&](const SimulatedStudy& study, double effect) {
        const std::vector<Rdm> subjects = study.subjects({1 + effect, 1, 1, 1});
        const auto differences = evaluate(get_three_sources(study), subjects, comparator, study.rounds()).differences;
        return std::vector{differences[0].p, detail::find_min_p(differences, &ModelDifference::corrected_p)};
    });
    add_tests({"A model is below the noise ceiling"}, [&](const SimulatedStudy& study, double effect) {
        const std::vector<Rdm> subjects = study.subjects({1, 0, 0, effect}, 0);
        return std::vector{
            evaluate({study.sources[0]}, subjects, comparator, study.rounds()).models[0].below_ceiling_p};
    });
    add_tests({"A partial Pearson correlation is positive"}, [&](const SimulatedStudy& study, double effect) {
        return test_partial(study, study.subjects({0.4 * effect, 1, 0, 1}));
    });
    add_tests({"Later regions match deeper layers"}, [&](const SimulatedStudy& study, double effect) {
        std::vector<std::vector<Rdm>> regions;
        for (const double step : {-0.15, 0.0, 0.15})
            regions.push_back(study.subjects(get_weights_at(0.5 + effect * step, 1)));
        return test_order(study, regions);
    });

    add_tests({"Subjects vary about zero: a model is related to the data", "Subjects vary about zero: any of three is"},
              [&](const SimulatedStudy& study, double effect) {
                  return test_models(study, study.draw_varying_subjects(effect, {0, 0, 1}));
              });
    add_tests({"Subjects vary about zero: a non-negative fit is", "Subjects vary about zero: the best layer is"},
              [&](const SimulatedStudy& study, double effect) {
                  const std::vector<Model> models{{get_three_sources(study), Fitting::non_negative},
                                                  {get_three_sources(study), Fitting::selected}};
                  const std::vector<Rdm> subjects = study.draw_varying_subjects(1.5 * effect, {0, 0, 1});
                  const std::vector<ModelFit> fits =
                      evaluate_fitted(models, subjects, comparator, study.rounds()).models;
                  return std::vector{fits[0].p, fits[1].p};
              });
    add_tests({"Subjects vary about zero: a partial correlation is positive"},
              [&](const SimulatedStudy& study, double effect) {
                  return test_partial(study, study.draw_varying_subjects(effect, {1, 0, 1}));
              });
    add_tests({"Later regions are less reliable: they match deeper layers"},
              [&](const SimulatedStudy& study, double effect) {
                  std::vector<std::vector<Rdm>> regions;
                  for (const auto& [depth, gain] : {std::pair{0.0, 1.0}, {0.4, 0.4}, {0.8, 0.15}})
                      regions.push_back(study.subjects(get_weights_at(effect * depth, gain)));
                  return test_order(study, regions);
              });
    const auto add_trial_test = [&](const std::string& name, const SimulatedTrials& trials, bool has_runs,
                                    DistanceKind distance) {
        const TrialLabels labels{trials.labels.conditions, has_runs ? trials.labels.runs : Labels()};
        add_tests({name}, [&](const SimulatedStudy& study, double effect) {
            const std::vector<Rdm> subjects = study.draw_trial_rdms(trials, 0.2 * effect, labels, distance);
            return std::vector{
                evaluate({trials.make_category_rdm()}, subjects, comparator, study.rounds()).models[0].p};
        });
    };
    const SimulatedTrials unbalanced_trials(design.stimuli, 3, 0);
    add_trial_test("Unequal trial counts, smooth noise: a category, by crossnobis", unbalanced_trials, true,
                   DistanceKind::crossnobis);
    add_trial_test("Unequal trial counts, smooth noise: a category, by the default distance", unbalanced_trials, true,
                   DistanceKind::automatic);
    add_trial_test("The same without run labels", unbalanced_trials, false, DistanceKind::automatic);
    add_trial_test("Consecutive trials share noise: a category, by the default distance", {design.stimuli, 1, 0.7},
                   true, DistanceKind::automatic);
    result.intervals = detail::estimate_coverage(design, options);
    return result;
}

}  // namespace dorsal::rsa
