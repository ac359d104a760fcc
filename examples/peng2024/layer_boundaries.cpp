// Figure 4G: are videos more alike within an action, and within a class?

#include "analyses.hpp"

namespace dorsal::peng2024 {

void run_layer_boundaries(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("layer-boundaries", "Boundaries in the layers", ExperimentReport::DataSource::models);
    const rsa::Hierarchy hierarchy = inputs.make_hierarchy();
    const std::vector<std::string> names = get_layer_names(inputs.get_layers(0));
    std::vector<report::Profile> profiles;
    for (const Index display : displays) {
        for (const Index level : {0, 1}) {
            const std::string name = (level == 0 ? "action " : "class ") + get_display_name(display);
            const auto compute_effect = [&](const Rdm& rdm) { return rsa::boundary_effects(rdm, hierarchy)[level]; };
            profiles.push_back(report::Profile{name});
            report::Profile& profile = profiles.back();
            TestResults published_tests;
            TestResults valid_tests;
            for (const NetworkLayer& layer : inputs.get_layers(display)) {
                profile.values.push_back(compute_effect(layer.rdm));
                published_tests.push_back(test_against_null(
                    compute_effect(layer.rdm), compute_shuffled_null(layer.rdm, compute_effect, inputs.rounds)));
                valid_tests.push_back(test_boundary(inputs, layer.rdm, level));
            }
            published_tests = adjust_p_values(published_tests, fdr);
            valid_tests = adjust_p_values(valid_tests, fdr);
            results.add_tests(name + ", FDR", names, published_tests, valid_tests);
            const std::vector<Index> fusion_layers{layer_index::fusion, layer_index::fusion + 1,
                                                   layer_index::fusion + 2};
            results.add_claim(
                "4g " + name,
                format_text("Every fusion layer has a boundary between {}", level == 0 ? "actions" : "classes"),
                select_largest_p(select_tests(published_tests, fusion_layers)),
                select_largest_p(select_tests(valid_tests, fusion_layers)));
            const std::vector<Index> early_layers{layer_index::spatial, layer_index::spatial + 1, layer_index::temporal,
                                                  layer_index::temporal + 1};
            results.add_claim("4h " + name,
                              level == 0 ? "Some early layer already has the action boundary"
                                         : "No early layer has the class boundary",
                              select_smallest_p(select_tests(published_tests, early_layers)),
                              select_smallest_p(select_tests(valid_tests, early_layers)),
                              level == 0 ? Hypothesis::positive_effect : Hypothesis::no_positive_effect);
        }
    }
    results.add_figure("fig4g", report::make_profile_figure(names, profiles, "rise in dissimilarity"),
                       "Figure 4G. The step in mean dissimilarity across each boundary.");
}

}  // namespace dorsal::peng2024
