// Experiment 2, Figure 5: recognising a held-out actor's actions in the view that was not used for training.

#include "recognition.hpp"

namespace dorsal::tacchetti2017 {

void run_across_views(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("across-views", "Experiment 2: across views", ExperimentReport::DataSource::models);
    const RecognitionAnalysis recognition(inputs, RecognitionAnalysis::Views::across);
    const auto models = recognition.show_accuracies(results, {"1", "2", "3", "4"}, "fig5",
                                                    "Figure 5. Trained on one view and tested on the other.");
    recognition.show_anova(results, models);
    recognition.test_above_chance(results, "5a", models);
    recognition.add_claim(results, "5b", "Model 4 beats model 3", {{"4", "3"}});
    recognition.add_claim(results, "5c", "Model 3 beats model 1", {{"3", "1"}});
    recognition.add_claim(results, "5d", "Model 3 beats model 2", {{"3", "2"}});
}

}  // namespace dorsal::tacchetti2017
