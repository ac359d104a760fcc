// Figures 4D to F and A6: each layer against the two design RDMs.

#include "analyses.hpp"

namespace dorsal::peng2024 {
namespace {

/// Both displays' layers against one design, avatars first.
struct DesignFit {
    DesignFit(ExperimentInputs& inputs, const Rdm& design) : layers(get_layer_rdms(inputs.get_layers(0))) {
        for (const NetworkLayer& layer : inputs.get_layers(1)) layers.push_back(layer.rdm);
        scores = to_vector(rsa::compare_each(layers, design));
        distributions = rsa::bootstrap(layers, design, rsa::Spearman{}, inputs.rounds);
    }

    std::vector<Rdm> layers;
    Values scores;
    std::vector<ResamplingDistribution> distributions;
};

void show_fit(ExperimentInputs& inputs, ExperimentReport& results, const DesignFit& fit, const Rdm& design,
              const std::string& figure, const std::string& title) {
    const ResamplingDistribution null_distribution =
        compute_shuffled_null(fit.layers[0], [&](const Rdm& rdm) { return rsa::compare(rdm, design); }, inputs.rounds);
    const auto permutation_tests = rsa::permutation_test(fit.layers, design, rsa::Spearman{}, inputs.rounds);
    const Values tau = to_vector(rsa::compare_each(fit.layers, design, rsa::parse_comparator("tau-a").comparator));
    const std::vector<std::string> names = get_layer_names(inputs.get_layers(0));
    std::vector<report::Profile> profiles{{"avatar"}, {"points"}, {"difference"}};
    for (const Index display : displays) {
        TestResults published_tests;
        TestResults valid_tests;
        for (Index layer = display * layer_index::count; layer < (display + 1) * layer_index::count; ++layer) {
            profiles[display].values.push_back(fit.scores[layer]);
            profiles[display].intervals.push_back(fit.distributions[layer].percentile_interval());
            published_tests.push_back(test_against_null(fit.scores[layer], null_distribution));
            valid_tests.emplace_back(
                format_text("tau-a {}; rho, permuting videos, corrected", report::decimals(tau[layer], 3)),
                fit.scores[layer], permutation_tests[layer].corrected_p);
        }
        results.add_tests(title + ", " + get_display_name(display), names, published_tests, valid_tests);
    }
    for (Index layer = 0; layer < layer_index::count; ++layer)
        profiles[2].values.push_back(fit.scores[layer] - fit.scores[layer_index::count + layer]);
    results.add_figure(
        figure,
        report::make_profile_figure(names, profiles, "Spearman's rho", null_distribution.percentile_interval(0.9).high),
        format_text("Layers against the {}, with 95% intervals over videos. The dashes are the paper's 95th percentile "
                    "of shuffled entries.",
                    title));
}

/// The paper regresses the design on a layer's entries and the display, and tests their interaction.
void compare_displays(ExperimentInputs& inputs, ExperimentReport& results, const DesignFit& fit) {
    const Rdm design = inputs.make_full_design();
    Values repeated_design(design.values().begin(), design.values().end());
    std::vector<Index> groups(repeated_design.size(), 0);
    repeated_design.insert(repeated_design.end(), design.values().begin(), design.values().end());
    groups.resize(repeated_design.size(), 1);
    TestResults published_tests;
    TestResults valid_tests;
    for (Index layer = 0; layer < layer_index::count; ++layer) {
        Values entries;
        for (const Index rdm_index : {layer, layer_index::count + layer})
            entries.insert(entries.end(), fit.layers[rdm_index].values().begin(), fit.layers[rdm_index].values().end());
        const stats::Anova ancova = stats::anova(
            repeated_design, {.between = {{"display", Labels(groups)}}, .covariates = {{"layer", entries, true}}});
        published_tests.emplace_back("ANCOVA", ancova["display x layer"], &stats::Effect::uncorrected);
        valid_tests.push_back(test_contrast("avatar - points, bootstrap of videos", fit.scores, fit.distributions,
                                            {{layer, 1}, {layer_index::count + layer, -1}}));
    }
    published_tests = adjust_p_values(published_tests, fdr);
    valid_tests = adjust_p_values(valid_tests, fdr);
    results.add_tests("differences between displays, FDR", get_layer_names(inputs.get_layers(0)), published_tests,
                      valid_tests);
    std::vector<Index> claimed_layers = layer_index::get_stream_layers(layer_index::spatial);
    claimed_layers.insert(claimed_layers.end(), {layer_index::temporal + 4, layer_index::fusion});
    TestResults unsigned_tests = select_tests(valid_tests, claimed_layers);
    for (TestResult& test : unsigned_tests) test = test.estimate < 0 ? negate_effect(test) : test;
    results.add_claim("4f", "The display matters in all spatial layers, and in temporal and fusion Conv5",
                      select_largest_p(select_tests(published_tests, claimed_layers)),
                      select_largest_p(unsigned_tests));
}

}  // namespace

void run_layer_designs(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("layer-designs", "Layers against the design (Figures 4D to F and A6)",
                          ExperimentReport::DataSource::models);
    DesignFit full_fit(inputs, inputs.make_full_design());
    const DesignFit action_fit(inputs, inputs.make_action_design());
    show_fit(inputs, results, full_fit, inputs.make_full_design(), "fig4def", "full design");
    show_fit(inputs, results, action_fit, inputs.make_action_design(), "figA6", "action-only design");
    compare_displays(inputs, results, full_fit);
    // Both designs were bootstrapped with the same seed, so their distributions are paired.
    full_fit.scores.insert(full_fit.scores.end(), action_fit.scores.begin(), action_fit.scores.end());
    full_fit.distributions.insert(full_fit.distributions.end(), action_fit.distributions.begin(),
                                  action_fit.distributions.end());
    for (const Index display : displays) {
        const Index display_offset = display * layer_index::count;
        const auto get_stream_scores = [&](Index stream, Index offset) {
            Values scores;
            for (const Index layer : layer_index::get_stream_layers(stream))
                scores.push_back(full_fit.scores[offset + layer]);
            return scores;
        };
        for (const Index stream : {layer_index::spatial, layer_index::temporal}) {
            const std::string name = stream == layer_index::spatial ? "spatial" : "temporal";
            results.add_claim(
                format_text("4e {} {}", name, get_display_name(display)),
                format_text("The {} stream fits the design better with depth", name),
                {"regression over layers",
                 stats::linear_trend(make_ranks(6), get_stream_scores(stream, display_offset))},
                test_contrast("slope, bootstrap of videos", full_fit.scores, full_fit.distributions,
                              compute_slope_weights(layer_index::get_stream_layers(stream), display_offset)));
        }
        std::map<Index, double> weights;
        for (const Index layer : layer_index::get_stream_layers(layer_index::temporal))
            weights.insert(
                {{display_offset + layer, -1.0 / 6}, {2 * layer_index::count + display_offset + layer, 1.0 / 6}});
        results.add_claim(
            "A6 " + get_display_name(display),
            "The temporal stream fits the action-only design better than the full one",
            {"paired over layers",
             stats::paired_t(get_stream_scores(layer_index::temporal, 2 * layer_index::count + display_offset),
                             get_stream_scores(layer_index::temporal, display_offset))},
            test_contrast("bootstrap of videos", full_fit.scores, full_fit.distributions, weights));
    }
}

}  // namespace dorsal::peng2024
