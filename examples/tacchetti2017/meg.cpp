// Figures 6 and 7: representational similarity between the models and the MEG.

#include "similarity.hpp"

namespace dorsal::tacchetti2017 {

void run_meg(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("meg", "Agreement with MEG", ExperimentReport::DataSource::brain);
    if (inputs.arguments.brain.empty())
        results.add_paragraph(
            "Planted: the view at 150 ms, and the action at 470 ms. The oracle should therefore win.");
    const SimilarityAnalysis similarity(inputs, {"1", "2", "3", "4", "oracle"});
    std::vector<report::Panel> panels{
        {"MEG", report::rdm_figure(similarity.meg.group, inputs.meg_stimuli.actions, 180)}};
    for (std::size_t model = 0; model < similarity.rdms.size(); ++model)
        panels.push_back(
            {similarity.titles[model], report::rdm_figure(similarity.rdms[model], inputs.meg_stimuli.actions, 180)});
    results.add_figure("fig6", report::arrange_panels(panels), "Figure 6. Dissimilarities, as 1 - Pearson's r.");
    similarity.show_scores(results, "fig7", "Figure 7.");
    similarity.add_claim(results, "7a", "Model 4 is closer to the MEG than model 3", {{"4", "3"}});
    similarity.add_claim(results, "7b", "Model 3 is closer than models 1 and 2", {{"3", "1"}, {"3", "2"}});
    similarity.add_claim(results, "7c", "The networks are closer than the oracle",
                         {{"1", "oracle"}, {"2", "oracle"}, {"3", "oracle"}, {"4", "oracle"}});
    TestResults published_tests;
    TestResults valid_tests;
    for (std::size_t model = 0; model + 1 < similarity.models.size(); ++model) {
        const rsa::ModelFit& fit = similarity.valid.models[model];
        published_tests.emplace_back(similarity.titles[model] + ", over rounds",
                                     stats::one_sample_t(similarity.published.scores[model].values));
        valid_tests.emplace_back(similarity.titles[model] + ", bootstrap of subjects and stimuli", fit.score, fit.p,
                                 fit.interval);
    }
    if (!valid_tests.empty())
        results.add_claim("7d", "Each network is related to the MEG", select_largest_p(published_tests),
                          select_largest_p(valid_tests));
}

}  // namespace dorsal::tacchetti2017
