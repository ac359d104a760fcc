#pragma once

#include "dorsal/decode/decoder.hpp"
#include "experiment_inputs.hpp"

// Analysis functions that several experiments share.

namespace dorsal::peng2024 {

inline constexpr auto fdr = stats::Correction::benjamini_hochberg;

inline Decoder make_paper_decoder() {
    return {.components = 20, .backend = {.threads = 1}};
}

/// Each fold holds out one instance of every action.
inline std::vector<Fold> make_instance_folds(const ExperimentInputs& inputs) {
    return hold_out(inputs.actions.instances());
}

/// The paper's permutation, which shuffles an RDM's entries as if they were independent.
inline ResamplingDistribution compute_shuffled_null(const Rdm& rdm, const std::function<double(const Rdm&)>& statistic,
                                                    const ResamplingOptions& rounds) {
    return collect_rounds(rounds, "Shuffling", [&](Index, Random& random) {
        Values entries(rdm.values().begin(), rdm.values().end());
        random.shuffle(entries);
        return Values{statistic(Rdm(std::move(entries)))};
    })[0];
}

inline TestResult test_against_null(double observed, const ResamplingDistribution& null_distribution) {
    const auto exceedance_count = std::count_if(null_distribution.values.begin(), null_distribution.values.end(),
                                                [&](double value) { return value >= observed; });
    return {"shuffling entries", observed,
            static_cast<double>(1 + exceedance_count) / static_cast<double>(1 + null_distribution.values.size())};
}

/// Tests the sum of `observed` weighted by `weights`, using the paired bootstrap `distributions`.
inline TestResult test_contrast(const std::string& name, const Values& observed,
                                const std::vector<ResamplingDistribution>& distributions,
                                const std::map<Index, double>& weights) {
    double estimate = 0;
    ResamplingDistribution combined{Values(distributions[0].values.size())};
    for (const auto& [index, weight] : weights) {
        estimate += weight * observed[index];
        for (std::size_t round = 0; round < combined.values.size(); ++round)
            combined.values[round] += weight * distributions[index].values[round];
    }
    return {name, estimate, combined};
}

/// Returns the weights of a least-squares slope over evenly spaced values, keyed by `offset` plus each of `indices`.
inline std::map<Index, double> compute_slope_weights(const std::vector<Index>& indices, Index offset = 0) {
    const auto count = static_cast<double>(indices.size());
    std::map<Index, double> weights;
    for (const Index index : indices) {
        const auto position = static_cast<double>(weights.size());
        weights[offset + index] = 12 * (position - (count - 1) / 2) / (count * (count * count - 1));
    }
    return weights;
}

inline Values make_ranks(Index count) {
    const std::vector<Index> indices = make_indices(count);
    return {indices.begin(), indices.end()};
}

/// Returns `compute_value(subject, region)`, as subjects x regions.
template <class Function>
Matrix<double> tabulate_subjects_by_region(ExperimentInputs& inputs, Index display, Index region_count,
                                           const Function& compute_value) {
    const Subjects& subjects = inputs.get_subjects(display);
    Matrix<double> table(subjects.size(), region_count);
    parallel_for(inputs.context.threads, table.size(), [&](Index cell, Index) {
        table.data()[cell] = compute_value(subjects[cell / region_count], cell % region_count);
    });
    return table;
}

inline std::vector<std::string> get_region_names(Index count = visual_region_count) {
    return {region_names.begin(), region_names.begin() + count};
}

/// Returns both `tables` stacked by rows, and the between-subjects factor that identifies each row's display.
inline std::pair<Matrix<double>, stats::BetweenFactor> stack_groups(const std::array<Matrix<double>, 2>& tables) {
    Matrix<double> stacked(tables[0].rows() + tables[1].rows(), tables[0].cols());
    stacked << tables[0], tables[1];
    std::vector<std::string> groups(tables[0].rows(), get_display_name(0));
    groups.resize(stacked.rows(), get_display_name(1));
    return {stacked, {"display", Labels(groups)}};
}

/// Avatars minus point lights in each column: Student's t of `published`, and Welch's of `valid`.
inline std::array<TestResults, 2> test_display_differences(const std::array<Matrix<double>, 2>& published,
                                                           const std::array<Matrix<double>, 2>& valid) {
    std::array<TestResults, 2> tests;
    for (Index column = 0; column < published[0].cols(); ++column) {
        tests[0].emplace_back("Student",
                              stats::independent_t(copy_column(published[0], column), copy_column(published[1], column),
                                                   stats::Tail::two_sided, stats::Variances::equal));
        tests[1].emplace_back("Welch",
                              stats::independent_t(copy_column(valid[0], column), copy_column(valid[1], column)));
    }
    return tests;
}

inline std::array<TestResults, 2> test_display_differences(const std::array<Matrix<double>, 2>& tables) {
    return test_display_differences(tables, tables);
}

inline TestResult negate_effect(TestResult result) {
    result.estimate = -result.estimate;
    result.interval = {-result.interval.high, -result.interval.low};
    result.test_name += ", negated";
    return result;
}

inline TestResults select_tests(const TestResults& tests, const std::vector<Index>& indices) {
    TestResults selected;
    for (const Index index : indices) selected.push_back(tests.at(index));
    return selected;
}

/// Records each display's table of subjects x regions in `results`, and returns a figure of their means.
inline report::Markup show_regions(ExperimentReport& results, const std::string& measure,
                                   const std::array<Matrix<double>, 2>& tables, double reference = not_a_number) {
    std::vector<report::Profile> profiles;
    for (const Index display : displays) {
        profiles.push_back(make_mean_profile(get_display_name(display), tables[display]));
        results.add_table(measure + ", " + get_display_name(display),
                          Labels(make_indices(tables[display].rows())).names(), get_region_names(tables[0].cols()),
                          tables[display]);
    }
    return report::make_profile_figure(get_region_names(tables[0].cols()), profiles, measure, reference);
}

/// Tests that generalise over both subjects and stimuli. `compute_effects` takes one subject's valid RDM of each region
/// and a sample of stimulus indices, and returns any number of effects.
inline TestResults bootstrap_subjects_and_stimuli(
    ExperimentInputs& inputs, Index display,
    const std::function<Values(rsa::RdmSpan, const std::vector<Index>&)>& compute_effects) {
    const Subjects& subjects = inputs.get_subjects(display);
    const auto bind_stimuli = [&](stats::Counts stimulus_counts) -> stats::WeightedStatistic {
        Matrix<double> table;
        for (Index subject = 0; subject < std::ssize(subjects); ++subject) {
            const Values effects = compute_effects(subjects[subject].valid_rdms, stats::expand_counts(stimulus_counts));
            table.resize(std::ssize(effects), std::ssize(subjects));
            table.col(subject) = matrix_view(effects.data(), table.rows(), 1);
        }
        return [table](stats::Counts subject_counts) {
            Values means(table.rows());
            for (Index row = 0; row < table.rows(); ++row)
                means[row] = stats::compute_weighted_mean(get_row_span(table, row), subject_counts);
            return means;
        };
    };
    const ResamplingOptions rounds = inputs.rounds.limit_rounds(500);
    const stats::TwoFactorBootstrap bootstrap(std::ssize(subjects), inputs.actions.size(), bind_stimuli, rounds);
    TestResults tests;
    for (Index index = 0; index < std::ssize(bootstrap.get_observed()); ++index)
        tests.emplace_back("bootstrap of subjects and stimuli", bootstrap.test(index));
    return tests;
}

/// Returns Spearman's rho between `a` and `b`, resampled to the indices in `stimuli`.
inline double compare_resampled_rdms(const Rdm& a, const Rdm& b, const std::vector<Index>& stimuli) {
    return rsa::compare(a.resample(stimuli), b.resample(stimuli));
}

/// The action boundary is tested by permuting videos within classes, and the class boundary by permuting whole actions.
inline TestResult test_boundary(const ExperimentInputs& inputs, const Rdm& rdm, Index level) {
    const rsa::Hierarchy hierarchy = inputs.make_hierarchy();
    const auto compute_effect = [&](const std::vector<Index>& order) {
        return Values{rsa::boundary_effects(rdm.select(order), hierarchy)[level]};
    };
    const auto test = stats::permutation_test(
        level == 0 ? stats::Shuffle::within(inputs.action_classes) : stats::Shuffle::whole(inputs.actions),
        compute_effect, inputs.rounds)[0];
    return {level == 0 ? "permuting videos within classes" : "permuting whole actions", test.score, test.p};
}

}  // namespace dorsal::peng2024
