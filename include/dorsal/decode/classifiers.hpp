#pragma once

#include "dorsal/core/patterns.hpp"
#include "dorsal/decode/rls.hpp"
#include "dorsal/decode/svm.hpp"
#include "dorsal/stats/shrinkage.hpp"

namespace dorsal {

/// Trains on `train`, and returns the index of the predicted class for each row of `test`.
/// It is called from several threads at once.
using Classifier = std::function<std::vector<Index>(const Matrix<double>& train, const Labels& classes,
                                                    const Matrix<double>& test, const Cpu&)>;

namespace detail {

/// Returns, for each row, the first class with the highest score among those that have training examples.
inline std::vector<Index> select_best_classes(const Matrix<double>& scores, const Labels& classes) {
    const auto examples_by_class = classes.members();
    std::vector<Index> predicted(scores.rows());
    for (Index row = 0; row < scores.rows(); ++row)
        predicted[row] = rls::detail::find_best_class(scores.cols(), [&](Index class_index) {
            return examples_by_class[class_index].empty() ? -HUGE_VAL : scores(row, class_index);
        });
    return predicted;
}

}  // namespace detail

/// The class whose mean pattern correlates best with the test pattern.
struct NearestCorrelation {
    std::vector<Index> operator()(const Matrix<double>& train, const Labels& classes, const Matrix<double>& test,
                                  const Cpu& backend) const {
        if (train.cols() < 2)
            fail<UndefinedStatisticError>("a correlation requires at least 2 features; got {}", train.cols());
        return detail::select_best_classes(
            compute_gram_matrix(backend, test, z_score_patterns(category_means(train, classes))), classes);
    }
};

/// Linear discriminant analysis with equal priors. The covariance within classes is shrunk to the identity by Ledoit
/// and Wolf's rule, and inverted over features or over examples, whichever are fewer.
struct Lda {
    std::vector<Index> operator()(const Matrix<double>& train, const Labels& classes, const Matrix<double>& test,
                                  const Cpu& backend) const {
        const Matrix<double> means = category_means(train, classes);
        Matrix<double> residuals = train;
        for (Index row = 0; row < train.rows(); ++row) residuals.row(row) -= means.row(classes[row]);
        const Matrix<double> features_by_examples = residuals.transpose();
        const bool is_dual = train.cols() > train.rows();
        const Matrix<double>& gram_input = is_dual ? residuals : features_by_examples;
        const Matrix<double> scatter = compute_gram_matrix(backend, gram_input, gram_input);

        const double mean_variance = scatter.trace() / static_cast<double>(train.cols());
        Matrix<double> weights = means;
        if (const double shrinkage = std::max(stats::compute_identity_shrinkage(residuals, scatter), 1e-8);
            shrinkage < 1) {
            const Vector<double> shift = Vector<double>::Constant(1, mean_variance * shrinkage / (1 - shrinkage));
            const auto factorisation = factorize_symmetric(backend, scatter);
            weights = is_dual ? means - compute_gram_matrix(
                                            backend,
                                            factorisation->solve(shift, compute_gram_matrix(backend, means, residuals)),
                                            features_by_examples)
                              : factorisation->solve(shift, means);
        }
        Matrix<double> scores = compute_gram_matrix(backend, test, weights);
        for (Index class_index = 0; class_index < means.rows(); ++class_index)
            scores.col(class_index).array() -= weights.row(class_index).dot(means.row(class_index)) / 2;
        return detail::select_best_classes(scores, classes);
    }
};

/// Kernel RLS with a Gaussian kernel, tuned by leave-one-out on the training examples.
struct KernelRls {
    std::vector<Index> operator()(const Matrix<double>& train, const Labels& classes, const Matrix<double>& test,
                                  const Cpu& backend) const {
        const auto search = rls::leave_one_out(train, classes, rls::GaussianFamily{}, {.backend = backend});
        return detail::select_best_classes(
            rls::fit(train, classes, search.best_kernel, search.best_lambda, backend).scores(test), classes);
    }
};

}  // namespace dorsal
