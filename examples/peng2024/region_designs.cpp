// Figures 5D to I and A7: each region against the design RDMs, and its boundaries.

#include "analyses.hpp"

namespace dorsal::peng2024 {
namespace {

std::array<Matrix<double>, 2> compute_design_fits(ExperimentInputs& inputs, const Rdm& design, Analysis analysis) {
    const auto compute_fit = [&](const Subject& subject, Index region) {
        return rsa::compare(design, subject.get_rdms(analysis)[region]);
    };
    return {tabulate_subjects_by_region(inputs, 0, visual_region_count, compute_fit),
            tabulate_subjects_by_region(inputs, 1, visual_region_count, compute_fit)};
}

void show_boundaries(ExperimentInputs& inputs, ExperimentReport& results) {
    const rsa::Hierarchy hierarchy = inputs.make_hierarchy();
    std::vector<report::Panel> panels;
    for (const Index level : {0, 1}) {
        const std::string boundary = level == 0 ? "action boundary" : "class boundary";
        std::array<Matrix<double>, 2> effects;
        std::array<Matrix<double>, 2> valid_effects;
        for (const Index display : displays) {
            const auto compute_effects = [&](Analysis analysis) {
                return tabulate_subjects_by_region(
                    inputs, display, visual_region_count, [&](const Subject& subject, Index region) {
                        return rsa::boundary_effects(subject.get_rdms(analysis)[region], hierarchy)[level];
                    });
            };
            effects[display] = compute_effects(Analysis::published);
            valid_effects[display] = compute_effects(Analysis::valid);
            TestResults published_tests;
            TestResults valid_tests;
            for (Index region = 0; region < visual_region_count; ++region) {
                const Values subject_effects = copy_column(valid_effects[display], region);
                published_tests.emplace_back("over subjects",
                                             stats::one_sample_t(copy_column(effects[display], region)));
                // The permutation holds for these subjects only, so a test over subjects must reject too.
                TestResult combined_test = test_boundary(
                    inputs, rsa::mean_rdm(inputs.get_region_rdms(display, region, Analysis::valid)), level);
                combined_test.test_name += ", and over subjects";
                combined_test.p =
                    std::max(combined_test.p, stats::one_sample_t(subject_effects, 0, stats::Tail::greater).p);
                valid_tests.push_back(combined_test);
            }
            published_tests = adjust_p_values(published_tests, fdr);
            valid_tests = adjust_p_values(valid_tests, fdr);
            results.add_tests(format_text("{}, {}, FDR", boundary, get_display_name(display)), get_region_names(),
                              published_tests, valid_tests);
            const std::vector<Index> claimed_regions = level == 0     ? make_indices(visual_region_count)
                                                       : display == 0 ? std::vector<Index>{1, 2, 3}
                                                                      : std::vector<Index>{1, 2, 3, 4};
            results.add_claim((level == 0 ? "5g " : "5h ") + get_display_name(display),
                              level == 0 ? "Every region has the action boundary"
                                         : "Regions beyond V1 have the class boundary, save pSTS for avatars",
                              select_largest_p(select_tests(published_tests, claimed_regions)),
                              select_largest_p(select_tests(valid_tests, claimed_regions)));
        }
        panels.push_back({boundary, show_regions(results, boundary, effects)});
        const auto [student, welch] = test_display_differences(effects, valid_effects);
        results.add_tests(boundary + ", avatar - points", get_region_names(), adjust_p_values(student, fdr),
                          adjust_p_values(welch, fdr));
    }
    results.add_figure("fig5ghi", report::arrange_panels(panels),
                       "Figure 5G to I. The step in mean dissimilarity across each boundary.");
}

/// Display x design x region.
stats::Anova compute_design_anova(ExperimentInputs& inputs, Analysis analysis) {
    const std::array full_fits = compute_design_fits(inputs, inputs.make_full_design(), analysis);
    const std::array action_fits = compute_design_fits(inputs, inputs.make_action_design(), analysis);
    std::array<Matrix<double>, 2> design_fits;
    for (const Index display : displays) {
        design_fits[display].resize(full_fits[display].rows(), 2 * visual_region_count);
        design_fits[display] << full_fits[display], action_fits[display];
    }
    const auto [table, groups] = stack_groups(design_fits);
    return stats::anova(table, {.between = {groups}, .within = {{"design", 2}, {"region", visual_region_count}}});
}

void compare_designs(ExperimentInputs& inputs, ExperimentReport& results) {
    const std::array action_fits = compute_design_fits(inputs, inputs.make_action_design(), Analysis::published);
    results.add_figure("figA7", show_regions(results, "rho with the action-only design", action_fits),
                       "Figure A7. Regions against the action-only design.");
    TestResults differences;
    const std::array designs{inputs.make_full_design(), inputs.make_action_design()};
    for (const Index display : displays) {
        differences.push_back(bootstrap_subjects_and_stimuli(
            inputs, display, [&](rsa::RdmSpan regions, const std::vector<Index>& stimuli) {
                double mean_difference = 0;
                for (const Rdm& rdm : regions.first(visual_region_count))
                    mean_difference += (compare_resampled_rdms(rdm, designs[0], stimuli) -
                                        compare_resampled_rdms(rdm, designs[1], stimuli)) /
                                       visual_region_count;
                return Values{mean_difference};
            })[0]);
    }
    const stats::Anova anova = compute_design_anova(inputs, Analysis::published);
    const stats::Anova valid_anova = compute_design_anova(inputs, Analysis::valid);
    results.add_anova("display x design x region", anova);
    results.add_claim("A7 design", "Regions fit the full design better than the action-only one",
                      {"ANOVA", anova["design"], &stats::Effect::uncorrected}, select_largest_p(differences));
    for (const std::string effect : {"region", "display x design", "design x region", "display x design x region"})
        results.add_claim("A7 " + effect, "The fit to the designs has an effect of " + effect,
                          {"multivariate ANOVA", anova[effect], &stats::Effect::multivariate},
                          {"Greenhouse-Geisser", valid_anova[effect], &stats::Effect::corrected});
}

}  // namespace

void run_region_designs(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("region-designs", "Regions against the design", ExperimentReport::DataSource::brain);
    const Rdm design = inputs.make_full_design();
    const std::array fits = compute_design_fits(inputs, design, Analysis::published);
    results.add_figure("fig5def", show_regions(results, "rho with the full design", fits),
                       "Figure 5D to F. Means and standard errors over subjects.");
    for (const Index display : displays) {
        TestResults published_tests;
        for (const Index region : {1, 3, 4})
            published_tests.emplace_back(
                region_names[region] + " - V1",
                stats::paired_t(copy_column(fits[display], region), copy_column(fits[display], 0)));
        const TestResults valid_tests = bootstrap_subjects_and_stimuli(
            inputs, display, [&](rsa::RdmSpan regions, const std::vector<Index>& stimuli) {
                const double v1_fit = compare_resampled_rdms(regions[0], design, stimuli);
                Values differences;
                for (const Index region : {1, 3, 4})
                    differences.push_back(compare_resampled_rdms(regions[region], design, stimuli) - v1_fit);
                return differences;
            });
        results.add_claim("5d " + get_display_name(display), "MT+, EBA and pSTS fit the design better than V1",
                          select_largest_p(published_tests), select_largest_p(valid_tests));
    }
    const auto [student, welch] = test_display_differences(fits, compute_design_fits(inputs, design, Analysis::valid));
    const TestResults valid_tests = adjust_p_values(welch, stats::Correction::holm);
    results.add_tests("avatar - points", get_region_names(), student, valid_tests);
    results.add_claim("5f", "MT+ fits the design better for avatars than for point lights", student[1], valid_tests[1]);
    show_boundaries(inputs, results);
    compare_designs(inputs, results);
}

}  // namespace dorsal::peng2024
