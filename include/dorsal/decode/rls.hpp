#pragma once

#include "dorsal/cpu/tridiagonal.hpp"
#include "dorsal/decode/folds.hpp"
#include "dorsal/decode/kernels.hpp"

/// Kernel regularised least squares, one class against all, in float64 and with GURLS's conventions:
/// C = (K + n lambda I)^-1 Y for targets Y of +1 and -1, with no intercept. scikit-learn's alpha is n lambda.
namespace dorsal::rls {

/// `count` values from 10^low to 10^high, evenly spaced in the exponent.
inline std::vector<double> logspace(double low, double high, Index count) {
    std::vector<double> values(count);
    for (Index index = 0; index < count; ++index) {
        values[index] = std::pow(
            10, low + (high - low) * static_cast<double>(index) / static_cast<double>(std::max<Index>(count - 1, 1)));
    }
    return values;
}

/// Time is cubic and memory quadratic in the number of examples, so there is a limit.
inline void require_feasible(Index example_count) {
    constexpr Index max_example_count = 20'000;
    if (example_count > max_example_count)
        fail("kernel RLS supports at most {} examples; got {}", max_example_count, example_count);
}

namespace detail {

template <MatrixLike M>
Matrix<double> make_training_set(const M& features, const Labels& classes) {
    Matrix<double> x = to_matrix(features);
    if (x.rows() != classes.size()) fail("there are {} rows of features but {} labels", x.rows(), classes.size());
    require_feasible(x.rows());
    if (x.cols() == 0) fail("the feature matrix has no columns");
    require_two_classes(classes);
    require_finite(x, "features");
    return x;
}

/// Returns classes x examples: +1 for an example's class, and -1 for the others.
inline Matrix<double> make_targets(const Labels& classes) {
    Matrix<double> y = Matrix<double>::Constant(classes.categories(), classes.size(), -1);
    for (Index item = 0; item < classes.size(); ++item) y(classes[item], item) = 1;
    return y;
}

/// Returns the first class with the highest score.
template <class GetScore>
Index find_best_class(Index class_count, const GetScore& get_score) {
    Index best = 0;
    for (Index candidate = 1; candidate < class_count; ++candidate)
        best = get_score(candidate) > get_score(best) ? candidate : best;
    return best;
}

inline void require_valid_penalty(double lambda) {
    if (!(lambda > 0) || !std::isfinite(lambda)) fail("lambda must be positive and finite; got {:g}", lambda);
}

}  // namespace detail

template <Kernel K>
class Classifier {
public:
    template <MatrixLike M>
    Classifier(const M& features, Labels classes, K kernel, double lambda, SolverBackend backend)
        : examples_(detail::make_training_set(features, classes)),
          classes_(std::move(classes)),
          kernel_(std::move(kernel)),
          backend_(std::move(backend)) {
        detail::require_valid_penalty(lambda);
        const auto factorisation = backend_.factorize(compute_kernel_matrix(kernel_, examples_, examples_, backend_));
        weights_ = factorisation->solve(Vector<double>::Constant(1, lambda * static_cast<double>(examples_.rows())),
                                        detail::make_targets(classes_));
    }

    /// rows x classes, in the order of the training labels' names().
    template <MatrixLike M>
    Matrix<double> scores(const M& features) const {
        const Matrix<double> x = to_matrix(features);
        if (x.cols() != examples_.cols())
            fail("the classifier was fitted to {} features; got {}", examples_.cols(), x.cols());
        require_finite(x, "features");
        return backend_.compute_row_products(compute_kernel_matrix(kernel_, x, examples_, backend_), weights_);
    }

    template <MatrixLike M>
    Labels predict(const M& features) const {
        const Matrix<double> values = scores(features);
        std::vector<Index> codes(values.rows());
        for (Index row = 0; row < values.rows(); ++row)
            codes[row] = detail::find_best_class(values.cols(), [&](Index column) { return values(row, column); });
        return classes_.with_codes(std::move(codes));
    }

private:
    Matrix<double> examples_;
    Labels classes_;
    K kernel_;
    SolverBackend backend_;
    Matrix<double> weights_;  ///< classes x examples.
};

template <MatrixLike M, Kernel K>
Classifier<K> fit(const M& features, const Labels& classes, K kernel, double lambda,
                  const SolverBackend& backend = Cpu{}) {
    return {features, classes, std::move(kernel), lambda, backend};
}

struct SearchOptions {
    /// If empty, each kernel gets GURLS's 20, which span its eigenvalues divided by n.
    std::vector<double> lambdas{};
    SolverBackend backend = Cpu{};

    /// One label per example, such as its actor, to leave out whole groups. Leaving out single examples overestimates
    /// accuracy when the training set has near-duplicates of them.
    Labels groups{};
};

template <Kernel K>
struct SearchResult {
    std::vector<K> kernels;
    Matrix<double> lambdas;   ///< kernels x penalties.
    Matrix<double> accuracy;  ///< Balanced leave-one-out accuracy for each element of `lambdas`.
    K best_kernel;
    double best_lambda;
    double best_accuracy;
};

namespace detail {

inline std::vector<double> make_default_lambdas(const SymmetricFactorization& factorisation, Index example_count) {
    constexpr double min_eigenvalue = 2.98e-6;  // GURLS's: 200 times the root of machine epsilon.
    const double largest = std::max(factorisation.compute_eigenvalue(example_count - 1), min_eigenvalue);
    const double smallest = std::max(std::min(1e-8 * largest, factorisation.compute_eigenvalue(0)), min_eigenvalue);
    return logspace(std::log10(smallest / static_cast<double>(example_count)),
                    std::log10(largest / static_cast<double>(example_count)), 20);
}

/// Each example's scores from a fit to the other groups: (shift, class) x examples.
inline Matrix<double> compute_held_out_scores(const Matrix<double>& kernel, const Matrix<double>& y,
                                              const Vector<double>& shifts, const SearchOptions& options) {
    const auto select_columns = [](const Matrix<double>& matrix, const std::vector<Index>& columns) {
        return Matrix<double>(select_rows(Matrix<double>(matrix.transpose()), columns).transpose());
    };
    Matrix<double> scores(shifts.size() * y.rows(), y.cols());
    for (const Fold& fold : hold_out(options.groups)) {
        const Matrix<double> training_columns = select_columns(kernel, fold.train);
        const Matrix<double> weights = options.backend.factorize(select_rows(training_columns, fold.train))
                                           ->solve(shifts, select_columns(y, fold.train));
        const Matrix<double> fold_scores =
            options.backend.compute_row_products(weights, select_rows(training_columns, fold.test));
        for (Index item = 0; item < fold_scores.cols(); ++item) scores.col(fold.test[item]) = fold_scores.col(item);
    }
    return scores;
}

/// Leaving out example i would predict y[i] - C[i] / (K + n lambda I)^-1[i, i], so nothing is refitted.
template <Kernel K, class ComputeKernelMatrix>
SearchResult<K> search_grid(const std::vector<K>& kernels, const ComputeKernelMatrix& compute_matrix,
                            const Labels& classes, const SearchOptions& options) {
    if (kernels.empty()) fail("the list of kernels to search is empty");
    for (const double lambda : options.lambdas) require_valid_penalty(lambda);
    const Index example_count = classes.size();
    const bool is_grouped = options.groups.size() > 0;
    if (is_grouped && options.groups.size() != example_count)
        fail("there are {} examples but {} group labels", example_count, options.groups.size());
    const Matrix<double> y = make_targets(classes);
    Matrix<double> lambdas(std::ssize(kernels), options.lambdas.empty() ? 20 : std::ssize(options.lambdas));
    Matrix<double> accuracy(lambdas.rows(), lambdas.cols());
    // Each thread holds three n x n matrices.
    const auto threads = static_cast<int>(std::clamp<Index>(
        options.backend.free_bytes / (24 * example_count * example_count), 1, std::max(options.backend.threads, 1)));
    parallel_for(threads, std::ssize(kernels), [&](Index kernel_index, Index) {
        const auto factorisation = options.backend.factorize(compute_matrix(kernels[kernel_index]));
        const std::vector<double> kernel_lambdas =
            options.lambdas.empty() ? make_default_lambdas(*factorisation, example_count) : options.lambdas;
        const Vector<double> shifts = Eigen::Map<const Vector<double>>(kernel_lambdas.data(), lambdas.cols()) *
                                      static_cast<double>(example_count);
        Matrix<double> scores = is_grouped
                                    ? compute_held_out_scores(compute_matrix(kernels[kernel_index]), y, shifts, options)
                                    : factorisation->solve(shifts, y);
        for (Index penalty = 0; penalty < lambdas.cols(); ++penalty) {
            auto block = scores.middleRows(penalty * y.rows(), y.rows()).array();
            if (!is_grouped)
                block = y.array() -
                        block.rowwise() / factorisation->compute_inverse_diagonal(shifts[penalty]).transpose().array();
            lambdas(kernel_index, penalty) = kernel_lambdas[penalty];
            accuracy(kernel_index, penalty) = dorsal::detail::compute_mean_recall(classes, [&](Index item) {
                return classes[item] == find_best_class(y.rows(), [&](Index row) { return block(row, item); });
            });
        }
    });

    constexpr double tie_tolerance = 1e-12;  // Equal recalls summed in another order must still tie.
    Index best_kernel = 0;
    Index best_penalty = 0;
    for (Index penalty = 0; penalty < lambdas.cols(); ++penalty) {
        for (Index kernel_index = 0; kernel_index < lambdas.rows(); ++kernel_index) {
            if (accuracy(kernel_index, penalty) > accuracy(best_kernel, best_penalty) + tie_tolerance) {
                best_kernel = kernel_index;
                best_penalty = penalty;
            }
        }
    }
    return {kernels,
            lambdas,
            accuracy,
            kernels[best_kernel],
            lambdas(best_kernel, best_penalty),
            accuracy(best_kernel, best_penalty)};
}

}  // namespace detail

/// Scores every kernel and penalty by leave-one-out. Ties go to the earliest penalty, then the earliest kernel.
/// `family` is a std::vector of kernels, or a callable that returns a vector of radial kernels given squared distances.
template <MatrixLike M, class Family = GaussianFamily>
auto leave_one_out(const M& features, const Labels& classes, const Family& family = {},
                   const SearchOptions& options = {}) {
    const Matrix<double> x = detail::make_training_set(features, classes);
    const auto search_radial_kernels = [&](const auto& make_kernels) {
        const Matrix<double> squared_distance_matrix = compute_squared_distances(x, x, options.backend);
        return detail::search_grid(
            make_kernels(squared_distance_matrix),
            [&](const auto& kernel) { return kernel.of_squared_distances(squared_distance_matrix); }, classes, options);
    };
    if constexpr (std::invocable<Family, const Matrix<double>&>) {
        return search_radial_kernels(family);
    } else if constexpr (RadialKernel<typename Family::value_type>) {
        return search_radial_kernels([&](const Matrix<double>&) { return family; });
    } else {
        return detail::search_grid(
            family, [&](const auto& kernel) { return compute_kernel_matrix(kernel, x, x, options.backend); }, classes,
            options);
    }
}

/// Tunes by leave-one-out on the fold's training rows alone, fits to them, and predicts its test rows.
template <MatrixLike M, class Family = GaussianFamily>
Labels predict_fold(const M& features, const Labels& classes, const Fold& fold, const Family& family = {},
                    SearchOptions options = {}) {
    const Matrix<double> x = detail::make_training_set(features, classes);
    if (options.groups.size() > 0) options.groups = options.groups.select(fold.train);
    const Labels training_labels = classes.select(fold.train);
    const Matrix<double> examples = select_rows(x, fold.train);
    const auto search_result = leave_one_out(examples, training_labels, family, options);
    return fit(examples, training_labels, search_result.best_kernel, search_result.best_lambda, options.backend)
        .predict(select_rows(x, fold.test));
}

}  // namespace dorsal::rls
