#pragma once

#include "dorsal/core/labels.hpp"
#include "dorsal/rsa/rdm.hpp"

namespace dorsal::rsa {

/// Nested categories, the finest first: such as each stimulus's action, then its class of actions.
class Hierarchy {
public:
    explicit Hierarchy(std::vector<Labels> levels) : levels_(std::move(levels)) {
        if (levels_.empty()) fail("a hierarchy requires at least 1 level; got 0");
        for (std::size_t level = 1; level < levels_.size(); ++level) {
            const Labels& finer = levels_[level - 1];
            if (finer.crossed_with(levels_[level]).categories() != finer.count_present_categories()) {
                fail("level {} is not nested in level {}; list the finest categories first", level, level + 1);
            }
        }
    }

    Index conditions() const { return levels_[0].size(); }
    Index get_depth() const { return std::ssize(levels_); }

    /// Returns the number of levels at which conditions `a` and `b` are in different categories.
    Index count_differing_levels(Index a, Index b) const {
        return std::count_if(levels_.begin(), levels_.end(), [&](const Labels& level) { return level[a] != level[b]; });
    }

private:
    std::vector<Labels> levels_;
};

/// Dissimilarities increase in equal steps from 0, within the finest categories, to 1, between the coarsest.
inline Rdm design_rdm(const Hierarchy& hierarchy, std::vector<std::string> labels = {}) {
    const auto compute_dissimilarity = [&](Index a, Index b) {
        return static_cast<double>(hierarchy.count_differing_levels(a, b)) / static_cast<double>(hierarchy.get_depth());
    };
    return Rdm::from_pairs(hierarchy.conditions(), compute_dissimilarity, std::move(labels));
}

/// 0 within a category and 1 between.
inline Rdm design_rdm(const Labels& categories, std::vector<std::string> labels = {}) {
    return design_rdm(Hierarchy({categories}), std::move(labels));
}

/// For each level, the mean dissimilarity of the pairs that first differ there, minus that of the pairs one step
/// closer. The sets are disjoint. The hierarchy lists conditions in the RDM's order.
inline std::vector<double> boundary_effects(const Rdm& rdm, const Hierarchy& hierarchy) {
    if (rdm.size() != hierarchy.conditions())
        fail("the RDM has {} conditions, but the hierarchy has {}", rdm.size(), hierarchy.conditions());
    std::vector<double> sums(hierarchy.get_depth() + 1);
    std::vector<double> counts(sums.size());
    Rdm::for_each_pair(rdm.size(), [&](Index pair, Index a, Index b) {
        if (std::isnan(rdm.values()[pair])) return;
        sums[hierarchy.count_differing_levels(a, b)] += rdm.values()[pair];
        counts[hierarchy.count_differing_levels(a, b)] += 1;
    });
    std::vector<double> effects(hierarchy.get_depth());
    for (Index level = 0; level < hierarchy.get_depth(); ++level) {
        if (counts[level] == 0 || counts[level + 1] == 0)
            fail("level {} requires condition pairs on both sides of its boundary; got {:g} within and {:g} between",
                 level + 1, counts[level], counts[level + 1]);
        effects[level] = sums[level + 1] / counts[level + 1] - sums[level] / counts[level];
    }
    return effects;
}

}  // namespace dorsal::rsa
