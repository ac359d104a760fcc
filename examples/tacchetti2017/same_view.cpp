// Experiment 1, Figure 4: recognising a held-out actor's actions in the training view.

#include "recognition.hpp"

namespace dorsal::tacchetti2017 {

void run_same_view(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("same-view", "Experiment 1: the same view", ExperimentReport::DataSource::models);
    const RecognitionAnalysis recognition(inputs, RecognitionAnalysis::Views::same);
    const auto models =
        recognition.show_accuracies(results, {"1", "2", "3", "4"}, "fig4", "Figure 4. Trained and tested on one view.");
    recognition.show_anova(results, models);
    recognition.test_above_chance(results, "4a", models);
    recognition.add_claim(results, "4b", "Model 4 beats each of models 1 to 3", {{"4", "1"}, {"4", "2"}, {"4", "3"}});
    recognition.add_claim(results, "4c", "Models 1 to 3 do not differ", {{"2", "1"}, {"3", "1"}, {"3", "2"}},
                          Hypothesis::no_effect);
}

}  // namespace dorsal::tacchetti2017
