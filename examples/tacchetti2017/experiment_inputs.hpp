#pragma once

#include "arguments.hpp"
#include "common/paper.hpp"
#include "common/valid_rdm.hpp"
#include "dorsal/brain/epochs.hpp"
#include "dorsal/models/held_out.hpp"
#include "dorsal/stimuli/action_set.hpp"

namespace dorsal::tacchetti2017 {

using namespace papers;

enum class TuningSplit { by_clip, by_actor };

/// One model's results in one fold.
struct FoldResult {
    /// For each tuning, trained view and tested view: counts of true x predicted actions.
    std::vector<Matrix<Index>> confusions;
    std::vector<double> rdm;  ///< Of the videos that the subjects saw.

    const Matrix<Index>& get_confusion_matrix(TuningSplit tuning, Index train_view, Index test_view) const {
        return confusions[4 * static_cast<Index>(tuning) + 2 * train_view + test_view];
    }

    static void visit_fields(auto& self, const auto& visit) { visit(self.confusions, self.rdm); }
};

/// One subject's MEG, with each trial labelled by its video and, if known, its run.
struct Subject {
    Epochs epochs;
    rsa::TrialLabels labels;
};

/// The stimuli, and the lazily computed models and recordings.
class ExperimentInputs : public ExperimentContext {
public:
    ExperimentInputs(const Arguments& paper_arguments, const ExecutionContext& execution_context, Seed run_seed);

    /// `model` is "1" to "4", or "recurrent".
    bool has_model(const std::string& model) const {
        return std::count(arguments.models.begin(), arguments.models.end(), model) > 0;
    }
    const std::vector<FoldResult>& get_fold_results(const std::string& model);
    const std::vector<Subject>& get_subjects();
    Json get_settings() const;

    const Arguments& arguments;
    stimuli::ActionSet action_set;
    stimuli::ActionSet meg_stimuli;  ///< The videos that the subjects saw. Real ones have only clips and actions.
    std::vector<Fold> folds;         ///< Each fold holds out one actor.

private:
    void make_stimuli();
    Json get_model_settings(const std::string& model) const;
    Matrix<float> compute_fixed_features(const std::string& model, const Fold& fold);
    Matrix<float> compute_learned_features(const std::string& model, const Fold& fold) const;
    FoldResult classify_fold(const Matrix<float>& features, const Fold& fold) const;

    std::string stimuli_digest_;
    std::vector<Index> classified_indices_;  ///< The indices in `action_set` of the clips of the two classified views.
    std::vector<Clip> feature_clips_;        ///< Those clips, followed by `meg_stimuli`. Features have a row for each.
    std::optional<TemplateResponses> responses_;
    std::map<std::string, std::vector<FoldResult>> fold_results_;
    std::vector<Subject> subjects_;
};

inline std::string format_model_title(const std::string& model) {
    return model == "recurrent" ? model : "model " + model;
}

void run_overview(ExperimentInputs& inputs, ExperimentReport& results);
void run_same_view(ExperimentInputs& inputs, ExperimentReport& results);
void run_across_views(ExperimentInputs& inputs, ExperimentReport& results);
void run_meg(ExperimentInputs& inputs, ExperimentReport& results);
void run_recurrent(ExperimentInputs& inputs, ExperimentReport& results);
void run_meg_over_time(ExperimentInputs& inputs, ExperimentReport& results);

}  // namespace dorsal::tacchetti2017
