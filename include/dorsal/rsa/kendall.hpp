#pragma once

#include "dorsal/rsa/comparators.hpp"
#include "dorsal/stats/kendall.hpp"

// Spearman's rho and tau-b favour models that predict ties. Rho-a and tau-a do not, so use them to compare a
// categorical model with a graded one.

namespace dorsal::rsa {

template <bool CorrectsForTies>
struct KendallTau {
    static double score_concordance(const stats::Concordance& counts) {
        return counts.net_concordant_pairs /
               (CorrectsForTies ? std::sqrt(counts.untied_pairs_in_a * counts.untied_pairs_in_b) : counts.pair_count);
    }

    double operator()(Pairs a, Pairs b) const { return score_concordance(stats::compute_concordance(a, b)); }
    std::vector<double> prepare_for_pooling(Pairs values) const { return compute_ranks(values); }
};

/// (Concordant - discordant pairs) / all pairs.
using KendallTauA = KendallTau<false>;

/// (Concordant - discordant pairs) / the geometric mean of the two RDMs' numbers of untied pairs.
using KendallTauB = KendallTau<true>;

}  // namespace dorsal::rsa
