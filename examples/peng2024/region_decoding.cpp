// Figure 5A to C: decoding the action from each region.

#include "analyses.hpp"

namespace dorsal::peng2024 {

void run_region_decoding(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("region-decoding", "Decoding the regions", ExperimentReport::DataSource::brain);
    if (inputs.arguments.brain.empty())
        results.add_paragraph(
            "Planted, from V1 to pSTS: temporal conv1, conv2 and conv4, and fusion conv5 and fc2, of a network trained "
            "from another seed. The controls hold noise.");
    const std::vector<Fold> folds = make_instance_folds(inputs);
    std::array<Matrix<double>, 2> accuracies;
    for (const Index display : displays) {
        accuracies[display] = tabulate_subjects_by_region(
            inputs, display, std::ssize(region_names), [&](const Subject& subject, Index region) {
                return decode(subject.patterns[region], inputs.actions, folds, make_paper_decoder()).accuracy;
            });
        const Values differences = to_vector(accuracies[display].leftCols(visual_region_count).rowwise().mean() -
                                             accuracies[display].rightCols(4).rowwise().mean());
        const TestResult test("over subjects", stats::one_sample_t(differences));
        results.add_claim("5a " + get_display_name(display), "The visual regions decode better than the controls", test,
                          test);
    }
    results.add_figure(
        "fig5abc", show_regions(results, "accuracy", accuracies, 1 / static_cast<double>(inputs.actions.categories())),
        "Figure 5A to C. Means and standard errors over subjects; the dashes are chance.");
    const std::array<Matrix<double>, 2> visual_accuracies{accuracies[0].leftCols(visual_region_count),
                                                          accuracies[1].leftCols(visual_region_count)};
    const auto [table, groups] = stack_groups(visual_accuracies);
    const stats::Anova anova = stats::anova(table, {.between = {groups}, .within = {{"region", visual_region_count}}});
    results.add_anova("display x region", anova);
    results.add_claim("5b", "Decoding differs between regions", {"ANOVA", anova["region"], &stats::Effect::uncorrected},
                      {"Greenhouse-Geisser", anova["region"], &stats::Effect::corrected});
    const auto [student, welch] = test_display_differences(visual_accuracies);
    const TestResults valid_tests = adjust_p_values(welch, stats::Correction::holm);
    results.add_tests("avatar - points", get_region_names(), student, valid_tests);
    results.add_claim("5c", "V1 decodes avatars worse than point lights", negate_effect(student[0]),
                      negate_effect(valid_tests[0]));
}

}  // namespace dorsal::peng2024
