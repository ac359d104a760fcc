#pragma once

#include "dorsal/core/labels.hpp"
#include "dorsal/core/matrix.hpp"

// The terms of an analysis of variance, and their coding.

namespace dorsal::stats {

struct BetweenFactor {
    std::string name;
    Labels levels;  ///< One for each subject.
};

struct WithinFactor {
    std::string name;
    Index levels;
};

struct Covariate {
    std::string name;
    std::vector<double> values;  ///< One for each subject.

    /// Whether the slope may differ between groups. The groups' main effects are then evaluated at the covariate's
    /// mean.
    bool has_interactions = false;
};

/// The data have a row for each subject, and a column for each combination of the within factors' levels, with the
/// last factor changing fastest. Factors are fully crossed.
struct Design {
    std::vector<BetweenFactor> between{};
    std::vector<WithinFactor> within{};
    std::vector<Covariate> covariates{};
};

namespace detail {

/// Returns Helmert contrasts: `levels` - 1 orthonormal columns that each sum to zero.
inline Matrix<double> make_helmert_contrasts(Index level_count) {
    Matrix<double> columns = Matrix<double>::Zero(level_count, level_count - 1);
    for (Index column = 0; column < level_count - 1; ++column) {
        const auto preceding_level_count = static_cast<double>(column + 1);
        for (Index row = 0; row <= column + 1; ++row)
            columns(row, column) = (row <= column ? 1 : -preceding_level_count) /
                                   std::sqrt(preceding_level_count * (preceding_level_count + 1));
    }
    return columns;
}

/// A main effect or an interaction. The intercept has an empty name.
struct Term {
    std::string name;
    Matrix<double> columns;
};

inline std::string format_interaction_name(const std::string& a, const std::string& b) {
    return a.empty() || b.empty() ? a + b : a + " x " + b;
}

/// Returns the contrasts over the data columns for each subset of `factors`.
inline std::vector<Term> make_within_terms(const std::vector<WithinFactor>& factors) {
    std::vector<Term> terms{{"", Matrix<double>::Ones(1, 1)}};
    for (const auto& [name, level_count] : factors) {
        if (level_count < 2) fail("factor \"{}\" requires at least 2 levels; got {}", name, level_count);
        const Matrix<double> mean =
            Matrix<double>::Constant(level_count, 1, 1 / std::sqrt(static_cast<double>(level_count)));
        std::vector<Term> crossed_terms;
        for (const Term& factor_term : {Term{"", mean}, Term{name, make_helmert_contrasts(level_count)}}) {
            for (const Term& term : terms) {
                Matrix<double> product(term.columns.rows() * level_count,
                                       term.columns.cols() * factor_term.columns.cols());  // Kronecker product.
                for (Index index = 0; index < product.size(); ++index) {
                    const Index row = index / product.cols();
                    const Index column = index % product.cols();
                    product(row, column) = term.columns(row / level_count, column / factor_term.columns.cols()) *
                                           factor_term.columns(row % level_count, column % factor_term.columns.cols());
                }
                crossed_terms.push_back({format_interaction_name(term.name, factor_term.name), product});
            }
        }
        terms = crossed_terms;
    }
    return terms;
}

inline Term make_interaction(const Term& a, const Term& b) {
    Matrix<double> product(a.columns.rows(), a.columns.cols() * b.columns.cols());
    for (Index column = 0; column < product.cols(); ++column) {
        product.col(column) =
            a.columns.col(column / b.columns.cols()).cwiseProduct(b.columns.col(column % b.columns.cols()));
    }
    return {format_interaction_name(a.name, b.name), product};
}

/// Returns the between-subject regressors. They sum to zero over each factor's levels, which makes the tests type III.
inline std::vector<Term> make_between_terms(const Design& design, Index subject_count) {
    std::vector<Term> terms{{"", Matrix<double>::Ones(subject_count, 1)}};
    for (const auto& [name, labels] : design.between) {
        if (labels.size() != subject_count)
            fail("factor \"{}\" has {} values for {} subjects", name, labels.size(), subject_count);
        std::vector<Index> codes(subject_count);
        for (Index subject = 0; subject < subject_count; ++subject) codes[subject] = labels[subject];
        const Labels levels(codes);  // Drops categories that have no subjects.
        if (levels.categories() < 2)
            fail("factor \"{}\" requires at least 2 levels; got {}", name, levels.categories());
        for (Index subject = 0; subject < subject_count; ++subject) codes[subject] = levels[subject];
        const Term factor_term{name, select_rows(make_helmert_contrasts(levels.categories()), codes)};
        for (const Term& term : std::vector<Term>(terms)) terms.push_back(make_interaction(term, factor_term));
    }
    const std::vector<Term> factor_terms = terms;
    for (const auto& [name, values, has_interactions] : design.covariates) {
        if (std::ssize(values) != subject_count)
            fail("covariate \"{}\" has {} values for {} subjects", name, values.size(), subject_count);
        Term covariate_term{name, matrix_view(values.data(), subject_count, 1)};
        require_finite(covariate_term.columns, format_text("covariate \"{}\"", name));
        covariate_term.columns.array() -= values[0];  // A constant covariate becomes exactly 0.
        covariate_term.columns.array() -= covariate_term.columns.mean();
        covariate_term.columns.normalize();
        for (const Term& term : std::span(factor_terms).first(has_interactions ? factor_terms.size() : 1))
            terms.push_back(make_interaction(term, covariate_term));
    }
    return terms;
}

}  // namespace detail
}  // namespace dorsal::stats
