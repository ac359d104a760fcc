#pragma once

#include <Eigen/Eigenvalues>

#include "dorsal/decode/balance.hpp"
#include "dorsal/decode/classifiers.hpp"
#include "dorsal/decode/permutation_units.hpp"
#include "dorsal/stats/permutation.hpp"

namespace dorsal {

/// Returns up to `max_count` leading principal axes of `centred`, as unit rows. Axes with no variance are omitted.
template <class Dense = Eigen::MatrixXd>
Matrix<double> compute_principal_axes(const Matrix<double>& centred, Index max_count, const Cpu& backend = {}) {
    const Matrix<double> features_by_examples = centred.transpose();
    const bool is_dual = centred.cols() > centred.rows();
    const Matrix<double>& gram_input = is_dual ? centred : features_by_examples;
    const Eigen::SelfAdjointEigenSolver<Dense> solver(Dense(compute_gram_matrix(backend, gram_input, gram_input)));
    const auto variances = solver.eigenvalues().array();
    const Index axis_count = std::clamp<Index>((variances > 1e-12 * variances.maxCoeff()).count(), 1, max_count);
    Matrix<double> axes = solver.eigenvectors().rightCols(axis_count).rowwise().reverse().transpose();
    if (is_dual) axes = compute_gram_matrix(backend, axes, features_by_examples);
    for (Index axis = 0; axis < axis_count; ++axis) axes.row(axis).normalize();
    return axes;
}

/// A classifier and its preprocessing, both fitted on the training examples only.
struct Decoder {
    Classifier classifier = LinearSvm{};
    bool standardise = true;  ///< Z-scores each feature. Features are centred in any case.
    Index components = 0;     ///< Principal components to keep; 0 for no PCA.
    Cpu backend{};

    /// Ties go to the class whose name sorts first, so the order of the trials does not matter.
    Labels predict(Matrix<double> train, const Labels& classes, Matrix<double> test) const {
        if (components < 0) fail("the number of components must be >= 0; got {}", components);
        ChannelScaling scaling(train);
        if (!standardise) scaling.factors.setOnes();
        scaling.apply(train);
        scaling.apply(test);
        if (components > 0) {
            const Matrix<double> axes = compute_principal_axes(train, components, backend);
            train = compute_gram_matrix(backend, train, axes);
            test = compute_gram_matrix(backend, test, axes);
        }
        const std::vector<Index> sorted_categories = classes.get_categories_by_name();
        std::vector<Index> predicted = classifier(train, classes.sorted(), test, backend);
        for (Index& code : predicted) code = sorted_categories.at(code);
        return classes.with_codes(std::move(predicted));
    }
};

inline Classifier parse_classifier(const std::string& name, double cost = 1) {
    const std::array<Classifier, 4> classifiers{LinearSvm{cost}, Lda{}, NearestCorrelation{}, KernelRls{}};
    return classifiers[find_index(name, {"svm", "lda", "correlation", "rls"}, "classifier")];
}

namespace detail {

inline void require_decodable(const Matrix<double>& patterns, const Labels& classes, const std::vector<Fold>& folds) {
    if (patterns.rows() != classes.size())
        fail("the patterns have {} trials, but there are {} labels", patterns.rows(), classes.size());
    if (patterns.cols() == 0) fail("the patterns have no features");
    require_finite(patterns, "patterns");
    require_learnable(classes, folds);
}

}  // namespace detail

/// Cross-validates a decoder on trials x features, after `equalise_training_counts`.
template <MatrixLike M>
CrossValidation decode(const M& patterns, const Labels& classes, const std::vector<Fold>& input_folds,
                       const Decoder& decoder = {}) {
    const Matrix<double> x = to_matrix(patterns);
    detail::require_decodable(x, classes, input_folds);
    const std::vector<Fold> folds = equalise_training_counts(classes, input_folds);
    std::vector<Labels> predictions(folds.size());
    parallel_for(decoder.backend.threads, std::ssize(folds), [&](Index fold_index, Index) {
        const Fold& fold = folds[fold_index];
        predictions[fold_index] =
            decoder.predict(select_rows(x, fold.train), classes.select(fold.train), select_rows(x, fold.test));
    });
    return cross_validate(classes, folds, [&](const Fold& fold) { return predictions[&fold - folds.data()]; });
}

/// Repeats the whole cross-validation with labels permuted according to `choose_permutation_scheme`.
template <MatrixLike M>
stats::PermutationTest permute_labels(const M& patterns, const Labels& classes, const std::vector<Fold>& folds,
                                      const Decoder& decoder = {},
                                      const ResamplingOptions& options = {.rounds = 1000}) {
    const Matrix<double> x = to_matrix(patterns);
    detail::require_decodable(x, classes, folds);
    const PermutationScheme scheme = choose_permutation_scheme(x, classes, folds);
    const auto compute_accuracy = [&](const std::vector<Index>& unit_order) {
        std::vector<Index> order = make_indices(classes.size());
        for (std::size_t unit = 0; unit < unit_order.size(); ++unit) {
            for (const Index trial : scheme.trials_of_unit[unit])
                order[trial] = scheme.trials_of_unit[unit_order[unit]][0];
        }
        const Labels permuted = classes.select(order);
        try {
            require_learnable(permuted, folds);
        } catch (const InputError&) {
            return std::vector{not_a_number};  // NaN counts as >= the observed accuracy.
        }
        return std::vector{decode(x, permuted, folds, decoder).accuracy};
    };
    return stats::permutation_test(stats::Shuffle::within(Labels(scheme.stratum_of_unit)), compute_accuracy,
                                   options)[0];
}

}  // namespace dorsal
