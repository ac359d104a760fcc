#pragma once

#include "dorsal/rsa/ceiling.hpp"

// The papers' original procedures, for reproducing their results. None is a default, because each is biased:
// docs/rsa.md describes the biases and the alternatives.

namespace dorsal::rsa {

/// Makes noise_ceiling average the subjects' RDMs without normalisation, as Peng et al. 2024 and Net2Brain do.
template <Comparator C = Spearman>
    requires(!requires { C::needs_whole_rdm; })
struct RawPooling {
    double operator()(Pairs a, Pairs b) const { return C{}(a, b); }
    std::vector<double> prepare_for_pooling(Pairs values) const { return {values.begin(), values.end()}; }
};

namespace peng {

/// Each subject's Spearman correlation with the mean RDM, which includes that subject, averaged.
inline double ceiling(RdmSpan subjects) {
    return noise_ceiling(subjects, RawPooling<>{}).upper;
}

/// The paper's explained "variance" for each subject: the correlation divided by the ceiling, unsquared.
inline std::vector<double> explained_share(const Rdm& model, RdmSpan subjects) {
    const double upper_ceiling = ceiling(subjects);
    std::vector<double> fractions;
    for (const Rdm& subject : subjects) fractions.push_back(compare(model, subject) / upper_ceiling);
    return fractions;
}

}  // namespace peng

namespace tacchetti {

struct SubsamplingOptions {
    Index stimuli = 30;  ///< Drawn without replacement in each round, and shared by all models.
    Index score_rounds = 50;
    Index bound_rounds = 100;
    Seed seed{};
};

struct NormalisedScores {
    double ceiling;  ///< The highest correlation of a subject with the others' mean RDM, in any round.
    double
        floor;  ///< The highest correlation of a model with the group's RDM after permuting its stimuli, in any round.
    std::vector<ResamplingDistribution> correlations;  ///< Spearman's, for each model and round.
    std::vector<ResamplingDistribution> scores;        ///< (correlation - floor) / (ceiling - floor), not clamped.
};

/// `group` is the RDM of the recordings averaged over subjects, and `subjects` are the individual RDMs.
inline NormalisedScores normalised_scores(const std::vector<Rdm>& models, const Rdm& group, RdmSpan subjects,
                                          const SubsamplingOptions& options = {}) {
    if (models.empty() || subjects.size() < 2)
        fail("normalised scores require at least 1 model and 2 subjects; got {} models and {} subjects", models.size(),
             subjects.size());
    std::vector<Rdm> recordings(subjects.begin(), subjects.end());
    recordings.push_back(group);
    const detail::AlignedRdms rdms(models, recordings);
    if (options.stimuli < 3 || options.stimuli > rdms.condition_count)
        fail("options.stimuli must be from 3 to {}; got {}", rdms.condition_count, options.stimuli);
    ResamplingOptions{options.score_rounds}.validate();
    ResamplingOptions{options.bound_rounds}.validate();
    Random random(options.seed);
    const auto draw_stimuli = [&] {
        std::vector<Index> stimuli = random.permutation(rdms.condition_count);
        stimuli.resize(options.stimuli);
        return stimuli;
    };
    // Matches conditions by index: `compare` would align their labels and undo a permutation.
    const auto correlate_rdms = [](const Rdm& a, const Rdm& b) {
        return detail::compute_score_table(a, b, Spearman{})(0, 0);
    };

    NormalisedScores result{-1, -1, std::vector<ResamplingDistribution>(models.size()), {}};
    for (Index round = 0; round < options.bound_rounds; ++round) {
        std::vector<Index> stimuli = draw_stimuli();
        std::vector<Rdm> subsampled_subjects;
        for (const Rdm& subject : std::span(rdms.subjects).first(subjects.size()))
            subsampled_subjects.push_back(subject.select(stimuli));
        for (const double correlation :
             detail::make_subject_pool(subsampled_subjects, RawPooling<>{})
                 .compute_leave_one_out_scores(stats::make_unit_counts(std::ssize(subsampled_subjects))))
            result.ceiling = std::fmax(result.ceiling, correlation);

        std::vector<Index> shuffled = stimuli;
        random.shuffle(shuffled);
        const Rdm permuted_group = rdms.subjects.back().select(shuffled);
        for (const Rdm& model : rdms.models)
            result.floor = std::fmax(result.floor, correlate_rdms(model.select(stimuli), permuted_group));
    }
    if (result.ceiling <= result.floor)
        fail<UndefinedStatisticError>("the ceiling must exceed the floor; got ceiling={:g}, floor={:g}", result.ceiling,
                                      result.floor);

    for (Index round = 0; round < options.score_rounds; ++round) {
        const std::vector<Index> stimuli = draw_stimuli();
        const Rdm subsampled_group = rdms.subjects.back().select(stimuli);
        for (std::size_t model = 0; model < models.size(); ++model)
            result.correlations[model].values.push_back(
                correlate_rdms(rdms.models[model].select(stimuli), subsampled_group));
    }
    result.scores = result.correlations;
    for (ResamplingDistribution& model : result.scores) {
        for (double& score : model.values) score = (score - result.floor) / (result.ceiling - result.floor);
    }
    return result;
}

}  // namespace tacchetti
}  // namespace dorsal::rsa
