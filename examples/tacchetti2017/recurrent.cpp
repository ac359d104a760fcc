// Figure S1: all three comparisons again, for the recurrent model.

#include "recognition.hpp"
#include "similarity.hpp"

namespace dorsal::tacchetti2017 {

void run_recurrent(ExperimentInputs& inputs, ExperimentReport& results) {
    if (!inputs.has_model("recurrent")) return;
    results.begin_section("recurrent", "The recurrent model", ExperimentReport::DataSource::models);
    const RecognitionAnalysis same_view_analysis(inputs, RecognitionAnalysis::Views::same);
    same_view_analysis.show_accuracies(results, {"4", "recurrent"}, "figS1a", "Figure S1a. The same view.");
    same_view_analysis.add_claim(results, "S1a", "Recurrence gains nothing in the same view", {{"recurrent", "4"}},
                                 Hypothesis::no_positive_effect);
    const RecognitionAnalysis cross_view_analysis(inputs, RecognitionAnalysis::Views::across);
    cross_view_analysis.show_accuracies(results, {"4", "recurrent"}, "figS1b", "Figure S1b. Across views.");
    cross_view_analysis.add_claim(results, "S1b", "Recurrence gains nothing across views", {{"recurrent", "4"}},
                                  Hypothesis::no_positive_effect);

    results.begin_section("recurrent", "The recurrent model against MEG", ExperimentReport::DataSource::brain);
    const SimilarityAnalysis similarity(inputs, {"4", "recurrent"});
    similarity.show_scores(results, "figS1c", "Figure S1c.");
    similarity.add_claim(results, "S1c", "Recurrence is no closer to the MEG", {{"recurrent", "4"}},
                         Hypothesis::no_positive_effect);
}

}  // namespace dorsal::tacchetti2017
