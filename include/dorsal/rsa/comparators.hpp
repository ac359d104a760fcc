#pragma once

#include <optional>

#include "dorsal/core/matrix.hpp"
#include "dorsal/cpu/kernels.hpp"
#include "dorsal/stats/bootstrap.hpp"
#include "dorsal/stats/kendall.hpp"

namespace dorsal::rsa {

/// An RDM's values.
using Pairs = std::span<const double>;

/// Any callable that returns the similarity of two RDMs' values: higher is more similar, and NaN is undefined.
/// It receives only the pairs that both RDMs have, unless it declares `needs_whole_rdm`; then the others are NaN in
/// both. It has a noise ceiling if it defines `prepare_for_pooling(values)`, which returns the values to average over
/// subjects.
template <class C>
concept Comparator = std::is_invocable_r_v<double, const C&, Pairs, Pairs>;

namespace detail {

inline Eigen::Map<Eigen::ArrayXd> as_array(std::span<double> values) {
    return {values.data(), std::ssize(values)};
}

inline Eigen::Map<const Eigen::ArrayXd> as_const_array(Pairs values) {
    return {values.data(), std::ssize(values)};
}

inline double dot(Pairs a, Pairs b) {
    if (a.size() != b.size()) fail("RDM vectors must have equal lengths; got {} and {}", a.size(), b.size());
    return DORSAL_DISPATCH(get_supported_instruction_sets().back(), dot<double>)(a.data(), b.data(), std::ssize(a));
}

}  // namespace detail

/// Describes a comparator that is the dot product of two normalised RDMs. Resampling then needs no sorting.
struct ProductForm {
    bool is_ranked = false;
    bool is_centred = false;
    bool uses_untied_variance = false;  ///< Scale as if no two ranks were tied.

    /// Returns the sum of squares of `count` centred untied ranks, or 0 if values are scaled by their actual norm.
    double compute_untied_sum_of_squares(double count) const {
        return uses_untied_variance ? count * (count * count - 1) / 12 : 0;
    }

    /// Normalises `scores` (values or ranks) in place. `counts` has the multiplicity of each score, or is empty for 1
    /// each. The scores become NaN if the sum of squares that scales them is 0.
    void normalise(stats::Counts counts, std::span<double> scores) const {
        if (scores.empty()) return;
        const auto weights = detail::as_const_array(counts);
        auto values = detail::as_array(scores);
        const double total_weight = counts.empty() ? static_cast<double>(scores.size()) : weights.sum();
        if (is_centred) {
            const double offset = scores[0];  // Makes constant values exactly 0, and avoids cancellation.
            values = values - offset -
                     (counts.empty() ? (values - offset).sum() : (weights * (values - offset)).sum()) / total_weight;
        }
        const double sum_of_squares = uses_untied_variance ? compute_untied_sum_of_squares(total_weight)
                                      : counts.empty()     ? detail::dot(scores, scores)
                                                           : (weights * values.square()).sum();
        values *= sum_of_squares > 0 ? 1 / std::sqrt(sum_of_squares) : not_a_number;
    }

    std::vector<double> normalised(std::vector<double> values) const {
        if (is_ranked) values = compute_ranks(values);
        normalise({}, values);
        return values;
    }

    std::vector<double> normalised(Pairs values) const { return normalised(copy_to_vector<double>(values)); }
};

template <ProductForm Form>
struct ProductComparator {
    static constexpr ProductForm form = Form;

    double operator()(Pairs a, Pairs b) const {
        return std::clamp(detail::dot(form.normalised(a), form.normalised(b)), -1.0, 1.0);
    }

    std::vector<double> prepare_for_pooling(Pairs values) const {
        return form.is_ranked ? compute_ranks(values) : form.normalised(values);
    }
};

/// Pearson's r of the ranks, with ties given their mean rank.
struct Spearman : ProductComparator<ProductForm{.is_ranked = true, .is_centred = true}> {};

struct Pearson : ProductComparator<ProductForm{.is_centred = true}> {};

/// The expected Spearman correlation if ties were broken at random. It does not reward a model for predicting ties.
struct RhoA : ProductComparator<ProductForm{.is_ranked = true, .is_centred = true, .uses_untied_variance = true}> {};

/// For distances with a meaningful zero, such as crossnobis.
struct Cosine : ProductComparator<ProductForm{}> {};

/// A preprocessed RDM. The score of two RDMs is the dot product of the first's `left` with the second's `right`.
struct DotProductOperands {
    std::vector<double> left;
    std::vector<double> right;
};

/// A type-erased comparator, with the optional fast paths that it defines. The algorithms take this type, so each is
/// compiled once.
struct AnyComparator {
    template <Comparator C>
    AnyComparator(const C& comparator) : score(comparator), needs_whole_rdm(requires { C::needs_whole_rdm; }) {
        if constexpr (requires { comparator.prepare_for_pooling(Pairs{}); })
            prepare_for_pooling = [comparator](Pairs values) { return comparator.prepare_for_pooling(values); };
        if constexpr (requires { comparator.make_operands(Pairs{}); })
            make_operands = [comparator](Pairs values) { return comparator.make_operands(values); };
        if constexpr (requires { C::score_concordance(stats::Concordance{}); })
            score_concordance = C::score_concordance;
        if constexpr (requires { ProductForm{C::form}; }) {
            form = C::form;
            make_operands = [](Pairs values) {
                const std::vector<double> scores = C::form.normalised(values);
                return DotProductOperands{scores, scores};
            };
        }
    }

    std::function<double(Pairs, Pairs)> score;
    bool needs_whole_rdm;
    std::function<std::vector<double>(Pairs)> prepare_for_pooling{};
    std::function<DotProductOperands(Pairs)> make_operands{};
    std::optional<ProductForm> form{};
    double (*score_concordance)(const stats::Concordance&) = nullptr;
};

/// Whether unrelated RDMs score 0 on average, as they do if reversing an RDM negates the score. False for a cosine.
inline bool is_zero_by_chance(const AnyComparator& comparator) {
    const std::vector<double> ascending{1, 2, 3};
    return std::abs(comparator.score(ascending, std::vector{3.0, 2.0, 1.0}) + comparator.score(ascending, ascending)) <
           1e-9;
}

}  // namespace dorsal::rsa
