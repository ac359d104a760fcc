#pragma once

#include "dorsal/brain/searchlight.hpp"
#include "dorsal/cpu/panel.hpp"
#include "dorsal/decode/decoder.hpp"

namespace dorsal {
namespace detail {

/// Decodes a sphere with a linear SVM. One Gram matrix of the trials serves both training and testing.
/// Each thread has a copy.
class SphereSvm {
public:
    SphereSvm(const Matrix<double>& channels_by_trials, const Labels& classes, const std::vector<Fold>& folds,
              const LinearSvm& svm, const Decoder& decoder)
        : channels_by_trials_(channels_by_trials),
          classes_(classes.sorted()),
          folds_(folds),
          svm_options_(svm),
          algebra_(decoder.backend.instruction_set),
          svm_(decoder.backend.instruction_set) {
        std::vector<Index> test_trials;
        for (const Fold& fold : folds) {
            std::vector<std::vector<Index>> trials_by_class(classes_.categories());
            for (const Index trial : fold.train) trials_by_class[classes_[trial]].push_back(trial);
            training_trials_.push_back(std::move(trials_by_class));
            test_trials.insert(test_trials.end(), fold.test.begin(), fold.test.end());
        }
        true_labels_ = classes_.select(test_trials);
        if (!decoder.standardise) return;
        // A channel's scale in a fold is the same in every sphere.
        auto factors = std::make_shared<Matrix<double>>(channels_by_trials.rows(), std::ssize(folds));
        parallel_for_ranges(
            decoder.backend.threads, ceil_div(channels_by_trials.rows(), 256), [&](Range blocks, Index) {
                for (Index first_channel = 256 * blocks.begin; first_channel < 256 * blocks.end; first_channel += 256) {
                    const Matrix<double> trials =
                        channels_by_trials
                            .middleRows(first_channel, std::min<Index>(256, channels_by_trials.rows() - first_channel))
                            .transpose();
                    for (Index fold = 0; fold < factors->cols(); ++fold)
                        factors->col(fold).segment(first_channel, trials.cols()) =
                            ChannelScaling(select_rows(trials, folds[fold].train)).factors;
                }
            });
        scale_factors_ = std::move(factors);
    }

    double compute_accuracy(const std::vector<Index>& channel_indices) {
        predicted_.clear();
        for (Index fold = 0; fold < std::ssize(folds_); ++fold) {
            if (fold == 0 || scale_factors_) compute_gram_matrix(channel_indices, fold);
            svm_.train(gram_matrix_.get_view(), training_trials_[fold], svm_options_.cost, svm_options_.tolerance);
            for (const Index trial : folds_[fold].test) {
                const double* const row = gram_matrix_[trial];
                predicted_.push_back(svm_.predict_by_vote([&](Index machine) {
                    double sum = 0;
                    for (Index term = svm_.binary_svms[machine].terms.begin; term < svm_.binary_svms[machine].terms.end;
                         ++term)
                        sum += svm_.weights[term] * row[svm_.examples[term]];
                    return sum;
                }));
            }
        }
        return compute_mean_recall(true_labels_, [&](Index trial) { return predicted_[trial] == true_labels_[trial]; });
    }

private:
    /// The SVMs have a bias, so they are translation invariant. Subtracting the first trial preserves precision.
    void compute_gram_matrix(const std::vector<Index>& channel_indices, Index fold) {
        const Index trial_count = channels_by_trials_.cols();
        sphere_.resize(std::ssize(channel_indices), trial_count);
        gram_matrix_.resize(sphere_.get_step(), trial_count);
        for (Index row = 0; row < std::ssize(channel_indices); ++row) {
            const auto values = channels_by_trials_.row(channel_indices[row]).array();
            Eigen::Map<Eigen::ArrayXd>(sphere_[row], trial_count) =
                (values - values[0]) * (scale_factors_ ? (*scale_factors_)(channel_indices[row], fold) : 1);
        }
        algebra_.compute_column_products(sphere_.get_view(), std::ssize(channel_indices), sphere_.get_step(),
                                         gram_matrix_.get_mutable_view());
        for (Index a = 1; a < trial_count; ++a) {
            for (Index b = 0; b < a; ++b) gram_matrix_[a][b] = gram_matrix_[b][a];
        }
    }

    const Matrix<double>& channels_by_trials_;
    Labels classes_;
    const std::vector<Fold>& folds_;
    LinearSvm svm_options_;
    std::vector<std::vector<std::vector<Index>>> training_trials_;  ///< Indexed by fold, then by class.
    Labels true_labels_;
    std::shared_ptr<const Matrix<double>> scale_factors_;

    cpu::PanelAlgebra algebra_;
    cpu::Panel<double> sphere_;
    cpu::Panel<double> gram_matrix_;
    OneVsOneSvm svm_;
    std::vector<Index> predicted_;
};

}  // namespace detail

/// Returns each sphere's cross-validated balanced accuracy.
inline SearchlightMaps decoding_searchlight(const Matrix<double>& channels_by_trials,
                                            const Neighbourhoods& neighbourhoods, const Labels& classes,
                                            const std::vector<Fold>& folds, const Decoder& decoder = {},
                                            const Progress& progress = {}) {
    if (channels_by_trials.cols() != classes.size())
        fail("the data have {} trials, but there are {} class labels", channels_by_trials.cols(), classes.size());
    require_learnable(classes, folds);
    const int threads = decoder.backend.get_resources().thread_count;
    const auto* svm = decoder.classifier.target<LinearSvm>();
    if (svm == nullptr || decoder.components != 0) {
        Decoder serial_decoder = decoder;
        serial_decoder.backend.threads = 1;
        const auto compute_sphere_accuracy = [&](const Matrix<double>& patterns) {
            return decode(patterns, classes, folds, serial_decoder).accuracy;
        };
        return searchlight(channels_by_trials, neighbourhoods, compute_sphere_accuracy,
                           {.threads = threads, .progress = progress});
    }
    const std::vector<Fold> equalised_folds = equalise_training_counts(classes, folds);
    std::vector workers(threads, detail::SphereSvm(channels_by_trials, classes, equalised_folds, *svm, decoder));
    detail::SphereErrorCollector errors;
    SearchlightMaps maps = detail::sweep_centres(
        channels_by_trials, neighbourhoods, 2048, threads, progress, [&](plan::Spheres spheres, Index) {
            Matrix<double> block_scores = Matrix<double>::Constant(std::ssize(spheres), 1, not_a_number);
            detail::for_each_sphere(threads, spheres, [&](Index sphere, Index worker) {
                errors.try_invoke([&] { block_scores(sphere, 0) = workers[worker].compute_accuracy(spheres[sphere]); });
            });
            return block_scores;
        });
    errors.require_defined_score(maps);
    return maps;
}

}  // namespace dorsal
