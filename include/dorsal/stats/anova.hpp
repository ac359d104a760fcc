#pragma once

#include <Eigen/QR>
#include <boost/math/distributions/fisher_f.hpp>

#include "dorsal/stats/design.hpp"
#include "dorsal/stats/resampling.hpp"

namespace dorsal::stats {

/// All fields are NaN if the test is undefined.
struct FTest {
    double f = not_a_number;
    double df1 = not_a_number;
    double df2 = not_a_number;
    double p = not_a_number;
};

struct Effect {
    std::string name;  ///< Such as "display x region": between factors, then covariates, then within factors.

    /// With the Greenhouse-Geisser correction, which is valid without sphericity. Report this test by default.
    FTest corrected;
    FTest uncorrected;

    /// From Pillai's trace. It needs at least as many residual degrees of freedom as the within effect has contrasts.
    FTest multivariate;
    double epsilon;
    double partial_eta_squared;
};

struct Anova {
    std::vector<Effect> effects;

    const Effect& operator[](const std::string& name) const {
        std::vector<std::string> effect_names;
        for (const Effect& effect : effects) {
            if (effect.name == name) return effect;
            effect_names.push_back(effect.name);
        }
        fail("unknown effect \"{}\"; the effects are: {}", name, join(effect_names));
    }
};

namespace detail {

inline FTest make_f_test(double f, double df1, double df2) {
    if (!std::isfinite(f)) return {};
    const double p = cdf(complement(boost::math::fisher_f(df1, df2), std::max(f, 0.0)));
    return {f, df1, df2, std::max(p, std::numeric_limits<double>::min())};
}

/// `hypothesis` and `error` are the sum-of-squares-and-products matrices of the within-subject contrasts.
template <class SquareMatrix>
Effect test_effect(std::string name, const SquareMatrix& hypothesis, const SquareMatrix& error, double df_between,
                   double df_error) {
    const auto contrast_count = static_cast<double>(error.rows());
    const double f = hypothesis.trace() / df_between / (error.trace() / df_error);
    const double epsilon = error.trace() * error.trace() / (contrast_count * error.squaredNorm());
    Effect effect{std::move(name),
                  make_f_test(f, epsilon * df_between * contrast_count, epsilon * df_error * contrast_count),
                  make_f_test(f, df_between * contrast_count, df_error * contrast_count),
                  {},
                  epsilon,
                  hypothesis.trace() / (hypothesis.trace() + error.trace())};
    if (df_error >= contrast_count && Eigen::ColPivHouseholderQR<SquareMatrix>(error).rank() == error.rows()) {
        const double pillai =
            SquareMatrix(Eigen::ColPivHouseholderQR<SquareMatrix>(SquareMatrix(hypothesis + error)).solve(hypothesis))
                .trace();
        const double root_count = std::min(contrast_count, df_between);
        const double df1 = contrast_count * df_between;
        const double df2 = root_count * (df_error - contrast_count + root_count);
        effect.multivariate = make_f_test(df2 / df1 * pillai / (root_count - pillai), df1, df2);
    }
    return effect;
}

}  // namespace detail

/// One-way, factorial, repeated-measures and mixed analysis of variance, and of covariance, as one multivariate linear
/// model. Sums of squares are type III, as in SPSS, so groups may differ in size.
template <MatrixLike M, class DenseMatrix = Eigen::MatrixXd>
Anova anova(const M& data, const Design& design) {
    constexpr std::size_t max_factor_count = 8;
    Matrix<double> y = to_matrix(data);
    require_finite(y, "the data");
    const std::size_t factor_count = design.between.size() + design.within.size();
    if (factor_count > max_factor_count)
        fail("a design may have at most {} factors; got {}", max_factor_count, factor_count);
    double cell_count = 1;
    for (const WithinFactor& factor : design.within) cell_count *= static_cast<double>(factor.levels);
    if (cell_count != static_cast<double>(y.cols()))
        fail("the levels of design.within require {:g} data columns; got {}", cell_count, y.cols());
    if (y.rows() < 2) fail("an analysis of variance requires at least 2 subjects; got {}", y.rows());
    y.array() -= y.mean();  // No effect depends on the grand mean; subtracting it reduces rounding error.

    const std::vector<detail::Term> between = detail::make_between_terms(design, y.rows());
    DenseMatrix x(y.rows(), 0);
    for (const detail::Term& term : between) {
        x.conservativeResize(Eigen::NoChange, x.cols() + term.columns.cols());
        x.rightCols(term.columns.cols()) = term.columns;
    }
    if (x.cols() >= x.rows()) fail("the design requires more than {} subjects; got {}", x.cols(), x.rows());
    Eigen::ColPivHouseholderQR<DenseMatrix> qr(x);
    qr.setThreshold(1e-10);
    if (qr.rank() < x.cols())
        fail(
            "the design matrix has rank {} but {} columns: a combination of groups has no subjects, or a covariate is "
            "constant or collinear",
            qr.rank(), x.cols());
    const DenseMatrix coefficients = qr.solve(DenseMatrix(y));
    const DenseMatrix residuals = y - x * coefficients;
    const DenseMatrix covariance = Eigen::ColPivHouseholderQR<DenseMatrix>(DenseMatrix(x.transpose() * x)).inverse();

    Anova result;
    for (const detail::Term& within : detail::make_within_terms(design.within)) {
        const DenseMatrix contrasts = within.columns;
        const DenseMatrix contrast_residuals = residuals * contrasts;
        // Residuals at the level of rounding error count as 0, which makes the tests undefined.
        const bool has_residual_variance = contrast_residuals.norm() > 1e-12 * y.norm();
        const DenseMatrix error = contrast_residuals.transpose() * contrast_residuals * (has_residual_variance ? 1 : 0);
        Index first_column = 0;
        for (const detail::Term& term : between) {
            const Index column_count = term.columns.cols();
            const DenseMatrix effect = coefficients.middleRows(first_column, column_count) * contrasts;
            const DenseMatrix hypothesis =
                effect.transpose() *
                DenseMatrix(Eigen::ColPivHouseholderQR<DenseMatrix>(
                                DenseMatrix(covariance.block(first_column, first_column, column_count, column_count)))
                                .solve(effect));
            first_column += column_count;
            std::string name = detail::format_interaction_name(term.name, within.name);
            if (!name.empty())
                result.effects.push_back(detail::test_effect(std::move(name), hypothesis, error,
                                                             static_cast<double>(column_count),
                                                             static_cast<double>(x.rows() - x.cols())));
        }
    }
    return result;
}

/// `values` has one element per subject.
template <class Value>
Anova anova(const std::vector<Value>& values, const Design& design) {
    return anova(matrix_view(values.data(), std::ssize(values), 1), design);
}

}  // namespace dorsal::stats
