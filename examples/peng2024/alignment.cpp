// Figures 6 and A4: which layer fits each region, and do later regions fit deeper layers?

#include "analyses.hpp"

namespace dorsal::peng2024 {
namespace {

/// A network's layers in order of depth.
struct LayerHierarchy {
    std::string name;
    std::array<Layers, 2> layers;  ///< For each display.
    Values depths;
    Index first_late_layer;  ///< The index of the first of the layers that fit best in the paper.
};

LayerHierarchy make_two_stream_hierarchy(ExperimentInputs& inputs) {
    LayerHierarchy hierarchy{"two-stream", {}, {1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7, 8}, 10};
    for (const Index display : displays) {
        const Layers& network_layers = inputs.get_layers(display);
        for (Index depth = 0; depth < 5; ++depth)
            hierarchy.layers[display].insert(
                hierarchy.layers[display].end(),
                {network_layers[layer_index::spatial + depth], network_layers[layer_index::temporal + depth]});
        hierarchy.layers[display].insert(hierarchy.layers[display].end(), network_layers.begin() + layer_index::fusion,
                                         network_layers.end());
    }
    return hierarchy;
}

/// Returns subjects x layers: each correlation divided by the paper's noise ceiling.
Matrix<double> compute_normalised_fits(const Layers& layers, const std::vector<Rdm>& subjects) {
    return rsa::compare_each(get_layer_rdms(layers), subjects).transpose() / rsa::peng::ceiling(subjects);
}

void show_fits(ExperimentInputs& inputs, ExperimentReport& results, const LayerHierarchy& hierarchy,
               const std::string& figure, const std::string& id) {
    const std::vector<std::string> names = get_layer_names(hierarchy.layers[0]);
    const Index late_layer_count = std::ssize(names) - hierarchy.first_late_layer;
    std::vector<report::Panel> panels;
    std::array<TestResults, 2> late_layer_tests;
    std::array<Matrix<double>, 2> best_fits;
    std::array<Matrix<double>, 2> valid_best_fits;
    for (Index region = 0; region < visual_region_count; ++region) {
        std::array<Matrix<double>, 2> normalised_fits;
        std::array<Matrix<double>, 2> valid_normalised_fits;
        double threshold = 0;
        for (const Index display : displays) {
            const std::vector<Rdm> subjects = inputs.get_region_rdms(display, region, Analysis::published);
            const std::vector<Rdm> valid_subjects = inputs.get_region_rdms(display, region, Analysis::valid);
            const std::vector<Rdm> layers = get_layer_rdms(hierarchy.layers[display]);
            normalised_fits[display] = compute_normalised_fits(hierarchy.layers[display], subjects);
            best_fits[display].resize(std::ssize(subjects), visual_region_count);
            best_fits[display].col(region) = normalised_fits[display].rightCols(late_layer_count).rowwise().mean();
            valid_normalised_fits[display] = compute_normalised_fits(hierarchy.layers[display], valid_subjects);
            valid_best_fits[display].resize(std::ssize(subjects), visual_region_count);
            valid_best_fits[display].col(region) =
                valid_normalised_fits[display].rightCols(late_layer_count).rowwise().mean();
            const double ceiling = rsa::peng::ceiling(subjects);
            const ResamplingDistribution null_distribution = compute_shuffled_null(
                layers[0], [&](const Rdm& rdm) { return rsa::compare(rdm, subjects) / ceiling; }, inputs.rounds);
            threshold = std::max(threshold, null_distribution.percentile_interval(0.9).high);
            const rsa::Evaluation fit = rsa::evaluate(layers, valid_subjects, rsa::Spearman{}, inputs.rounds);
            TestResults published_tests;
            TestResults valid_tests;
            for (Index layer = 0; layer < std::ssize(layers); ++layer) {
                published_tests.push_back(
                    test_against_null(normalised_fits[display].col(layer).mean(), null_distribution));
                valid_tests.emplace_back("rho, bootstrap of subjects and stimuli, corrected", fit.models[layer].score,
                                         fit.models[layer].corrected_p, fit.models[layer].interval);
            }
            const std::string table_name = region_names[region] + ", " + get_display_name(display);
            results.add_tests(table_name, names, published_tests, valid_tests);
            results.record_value(
                "ceilings, " + table_name,
                {{"published", ceiling}, {"lower", fit.ceiling->lower}, {"upper", fit.ceiling->upper}});
            late_layer_tests[0].emplace_back(
                table_name + ", late - early layers",
                stats::one_sample_t(
                    to_vector(best_fits[display].col(region) -
                              normalised_fits[display].leftCols(hierarchy.first_late_layer).rowwise().mean())));
            late_layer_tests[1].push_back(bootstrap_subjects_and_stimuli(
                inputs, display, [&](rsa::RdmSpan regions, const std::vector<Index>& stimuli) {
                    const Matrix<double> correlations =
                        rsa::compare_each(rsa::resample_rdms(layers, stimuli), regions[region].resample(stimuli));
                    return Values{correlations.bottomRows(late_layer_count).mean() -
                                  correlations.topRows(hierarchy.first_late_layer).mean()};
                })[0]);
        }
        panels.push_back(
            {region_names[region], report::make_profile_figure(names,
                                                               {make_mean_profile("avatar", normalised_fits[0]),
                                                                make_mean_profile("points", normalised_fits[1])},
                                                               "rho over the ceiling", threshold)});
        const auto [student, welch] = test_display_differences(normalised_fits, valid_normalised_fits);
        results.add_tests(region_names[region] + ", avatar - points, FDR", names, adjust_p_values(student, fdr),
                          adjust_p_values(welch, fdr));
    }
    results.add_figure(
        figure, report::arrange_panels(panels, 1300),
        format_text("Layers of the {} network against each region: means and standard errors over subjects. "
                    "The dashes are the 95th percentile of shuffled entries.",
                    hierarchy.name));
    results.add_claim(id + " late", format_text("Late layers of the {} network fit every region best", hierarchy.name),
                      select_largest_p(late_layer_tests[0]), select_largest_p(late_layer_tests[1]));
    const auto average_regions = [](const std::array<Matrix<double>, 2>& fits) {
        return std::array<Matrix<double>, 2>{fits[0].rowwise().mean(), fits[1].rowwise().mean()};
    };
    const auto [student, welch] =
        test_display_differences(average_regions(best_fits), average_regions(valid_best_fits));
    if (hierarchy.name == "two-stream")
        results.add_claim(id + " display", "They fit better for point lights than for avatars",
                          negate_effect(student[0]), negate_effect(welch[0]));
}

/// Returns the published test, the valid test, and the depth of each subject's best layer in each region.
std::tuple<TestResult, TestResult, Matrix<double>> test_order(ExperimentInputs& inputs, const LayerHierarchy& hierarchy,
                                                              Index display, SimulatedEffect effect) {
    const auto fit_order = [&](Analysis analysis, Index max_rounds) {
        std::vector<std::vector<Rdm>> regions(visual_region_count);
        for (Index region = 0; region < visual_region_count; ++region)
            regions[region] = inputs.get_region_rdms(display, region, analysis, effect);
        return rsa::layer_order(get_layer_rdms(hierarchy.layers[display]), regions, rsa::Spearman{},
                                inputs.rounds.limit_rounds(max_rounds));
    };
    // The published test takes only the best layers, which do not depend on the rounds.
    const Matrix<double> depths =
        fit_order(Analysis::published, 10).best_layers.transpose().unaryExpr([&](Index layer) {
            return hierarchy.depths[layer];
        });
    Values trends;
    for (Index subject = 0; subject < depths.rows(); ++subject) {
        const double rho = rsa::Spearman{}(make_ranks(visual_region_count), get_row_span(depths, subject));
        trends.push_back(std::isnan(rho) ? 0 : rho);  // A constant depth has no trend.
    }
    return {{"rho of depth and region, over subjects", stats::one_sample_t(trends)},
            {"layers a region, bootstrap of subjects and stimuli", fit_order(Analysis::valid, 1000).slope},
            depths};
}

void show_order(ExperimentInputs& inputs, ExperimentReport& results, const LayerHierarchy& hierarchy,
                const std::string& figure, const std::string& id) {
    const bool is_simulated = inputs.arguments.brain.empty();
    std::vector<report::Profile> profiles;
    for (const SimulatedEffect effect : {SimulatedEffect::hierarchy, SimulatedEffect::none}) {
        for (const Index display : displays) {
            if (!is_simulated && effect == SimulatedEffect::none) continue;
            const std::string name =
                get_display_name(display) + (!is_simulated                          ? ""
                                             : effect == SimulatedEffect::hierarchy ? ", hierarchy planted"
                                                                                    : ", none planted");
            const auto [published_test, valid_test, depths] = test_order(inputs, hierarchy, display, effect);
            profiles.push_back(make_mean_profile(name, depths));
            results.add_claim(format_text("{} {}", id, name),
                              format_text("Later regions do not fit deeper layers of the {} network", hierarchy.name),
                              published_test, valid_test, Hypothesis::no_positive_effect);
            if (!is_simulated) continue;
            results.record_value("finds a hierarchy, " + name,
                                 {{"published", published_test.is_positive()}, {"sound", valid_test.is_positive()}});
            results.add_paragraph(format_text("With {}, the paper's test finds {}, and the sound test finds {}.", name,
                                              published_test.is_positive() ? "one" : "none",
                                              valid_test.is_positive() ? "one" : "none"));
        }
    }
    results.add_figure(figure, report::make_profile_figure(get_region_names(), profiles, "depth of the best layer"),
                       "Means and standard errors over subjects.");
}

}  // namespace

void run_alignment(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("alignment", "Layers against regions (Figure 6)", ExperimentReport::DataSource::brain);
    const LayerHierarchy hierarchy = make_two_stream_hierarchy(inputs);
    show_fits(inputs, results, hierarchy, "fig6a", "6a");
    show_order(inputs, results, hierarchy, "fig6b", "6b");
}

void run_alexnet_alignment(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("alexnet", "AlexNet against regions (Figure A4)", ExperimentReport::DataSource::brain);
    const LayerHierarchy hierarchy{
        "AlexNet",
        {inputs.get_layers(0, NetworkKind::alexnet), inputs.get_layers(1, NetworkKind::alexnet)},
        {1, 2, 3, 4, 5, 6, 7, 8},
        5};
    show_fits(inputs, results, hierarchy, "figA4a", "A4");
    show_order(inputs, results, hierarchy, "figA4b", "A4");
    for (const Index display : displays) {
        const Rdm& two_stream_rdm = inputs.get_layers(display).back().rdm;
        const Rdm& alexnet_rdm = find_layer(hierarchy.layers[display], "fc7").rdm;
        const auto compute_fit_difference = [&](rsa::RdmSpan regions, const std::vector<Index>& stimuli) {
            double sum = 0;
            for (const Rdm& rdm : regions.first(visual_region_count))
                sum += compare_resampled_rdms(rdm, two_stream_rdm, stimuli) -
                       compare_resampled_rdms(rdm, alexnet_rdm, stimuli);
            return Values{sum / visual_region_count};
        };
        Values differences;
        for (const Subject& subject : inputs.get_subjects(display))
            differences.push_back(compute_fit_difference(subject.rdms, make_indices(two_stream_rdm.size()))[0]);
        results.add_claim("A4 lower " + get_display_name(display),
                          "AlexNet's last hidden layer fits worse than the two-stream network's",
                          {"over subjects", stats::one_sample_t(differences)},
                          bootstrap_subjects_and_stimuli(inputs, display, compute_fit_difference)[0]);
    }
}

}  // namespace dorsal::peng2024
