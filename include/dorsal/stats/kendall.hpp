#pragma once

#include <array>

#include "dorsal/core/error.hpp"
#include "dorsal/stats/ranks.hpp"

namespace dorsal::stats {

/// Counts over all pairs of observations.
struct Concordance {
    double net_concordant_pairs = 0;  ///< Concordant pairs minus discordant ones.
    double pair_count = 0;
    double untied_pairs_in_a = 0;
    double untied_pairs_in_b = 0;
};

namespace detail {

/// Counts the inserted keys that are less than a query key, in O(log m). Each node of the tree has 16 children,
/// so that an update is a few vector additions and no branch depends on the keys.
class PrefixCountTree {
public:
    explicit PrefixCountTree(std::size_t max_key) {
        do {
            max_key >>= 4U;
            levels_.push_back(allocate_vector<Node>(static_cast<Index>(max_key) + 1));
        } while (max_key > 0);
    }

    void add(std::uint32_t key) {
        for (std::vector<Node>& level : levels_) {
            Node& node = level[key / 16];
            const auto digit = static_cast<std::int32_t>(key % 16);
            for (std::int32_t child = 0; child < 16; ++child) node[child] += child > digit ? 1 : 0;
            key /= 16;
        }
    }

    Index operator()(std::uint32_t key) const {
        Index count = 0;
        for (const std::vector<Node>& level : levels_) {
            count += level[key / 16][key % 16];
            key /= 16;
        }
        return count;
    }

private:
    using Node = std::array<std::int32_t, 16>;

    std::vector<std::vector<Node>> levels_;
};

}  // namespace detail

/// The dense ranks of a sequence, computed once for reuse in many concordance counts.
struct DenseRanks {
    DenseRanks() = default;

    explicit DenseRanks(std::span<const double> values)
        : ranking(values),
          ranks(allocate_vector<std::uint32_t>(std::ssize(values))),
          untied_pair_count(count_pairs(std::ssize(values))) {
        ranking.for_each_distinct_value([&](Range tie_range) {
            for (Index position = tie_range.begin; position < tie_range.end; ++position)
                ranks[ranking.get_item(position)] = distinct_count;
            untied_pair_count -= count_pairs(tie_range.size());
            ++distinct_count;
        });
    }

    static Index count_pairs(Index count) { return count * (count - 1) / 2; }

    Ranking ranking;
    std::vector<std::uint32_t> ranks;  ///< Each value's zero-based rank among the distinct values.
    std::uint32_t distinct_count = 0;
    Index untied_pair_count = 0;
};

/// Runs in O(m log m): traverses one sequence in ascending order, and counts the preceding observations that are lower
/// and higher in the other sequence.
inline Concordance compute_concordance(const DenseRanks& a, const DenseRanks& b) {
    if (a.ranks.size() != b.ranks.size())
        fail("sequences to correlate must have equal lengths; got {} and {}", a.ranks.size(), b.ranks.size());
    const DenseRanks& outer = a.distinct_count >= b.distinct_count ? a : b;
    const DenseRanks& inner = a.distinct_count >= b.distinct_count ? b : a;  // Fewer keys give a shallower tree.
    std::vector<std::uint32_t> inner_ranks = allocate_vector<std::uint32_t>(std::ssize(a.ranks));
    for (Index position = 0; position < std::ssize(inner_ranks); ++position)
        inner_ranks[position] = inner.ranks[outer.ranking.get_item(position)];
    detail::PrefixCountTree count_below(inner.distinct_count);
    std::vector<std::uint32_t> equal_counts = allocate_vector<std::uint32_t>(inner.distinct_count);
    Index net_concordant_pairs = 0;
    outer.ranking.for_each_distinct_value([&](Range tie_range) {
        for (Index position = tie_range.begin; position < tie_range.end; ++position)
            net_concordant_pairs +=
                2 * count_below(inner_ranks[position]) + equal_counts[inner_ranks[position]] - tie_range.begin;
        for (Index position = tie_range.begin; position < tie_range.end; ++position) {
            count_below.add(inner_ranks[position]);
            ++equal_counts[inner_ranks[position]];
        }
    });
    const bool is_undefined = a.ranking.is_undefined() || b.ranking.is_undefined();
    return {is_undefined ? std::nan("") : static_cast<double>(net_concordant_pairs),
            static_cast<double>(DenseRanks::count_pairs(std::ssize(inner_ranks))),
            static_cast<double>(a.untied_pair_count), static_cast<double>(b.untied_pair_count)};
}

inline Concordance compute_concordance(std::span<const double> a, std::span<const double> b) {
    return compute_concordance(DenseRanks(a), DenseRanks(b));
}

}  // namespace dorsal::stats
