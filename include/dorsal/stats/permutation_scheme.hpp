#pragma once

#include "dorsal/core/labels.hpp"
#include "dorsal/core/random.hpp"

namespace dorsal::stats {

/// The set of permutations that are equally likely under a null hypothesis.
class Shuffle {
public:
    static Shuffle make_unrestricted(Index item_count) { return {{make_indices(item_count)}, false}; }

    /// Permutes items only within their block, such as trials within a run.
    static Shuffle within(const Labels& blocks) { return {blocks.members(), false}; }

    /// Permutes equal-sized blocks as units, such as all clips of an action.
    static Shuffle whole(const Labels& blocks) { return {blocks.members(), true}; }

    Index items() const { return item_count_; }

    /// Returns the number of permutations, or 0 if it exceeds `limit`.
    Index count_permutations(Index limit) const {
        Index permutation_count = 1;
        make_permutation([&](Index choice_count) {
            permutation_count = std::min(permutation_count * choice_count, limit + 1);
            return Index{0};
        });
        return permutation_count <= limit ? permutation_count : 0;
    }

    /// Each `index` less than the number of permutations gives a distinct permutation.
    std::vector<Index> get_permutation(Index index) const {
        return make_permutation([&](Index choice_count) {
            const Index choice = index % choice_count;
            index /= choice_count;
            return choice;
        });
    }

    std::vector<Index> draw_permutation(Random& random) const {
        return make_permutation([&](Index choice_count) { return random.generate_index(choice_count); });
    }

private:
    Shuffle(std::vector<std::vector<Index>> blocks, bool permutes_whole_blocks)
        : blocks_(std::move(blocks)), permutes_whole_blocks_(permutes_whole_blocks) {
        std::erase_if(blocks_, [](const auto& block) { return block.empty(); });
        for (const std::vector<Index>& block : blocks_) {
            if (permutes_whole_blocks && block.size() != blocks_[0].size())
                fail("blocks that are permuted as units must have equal sizes; got {} and {}", blocks_[0].size(),
                     block.size());
            item_count_ += std::ssize(block);
        }
    }

    /// The Fisher-Yates shuffle, with each swap index given by `choose_index(choice_count)`.
    template <class ChooseIndex>
    std::vector<Index> make_permutation(const ChooseIndex& choose_index) const {
        std::vector<Index> order = make_indices(item_count_);
        for (Index remaining = std::ssize(blocks_); permutes_whole_blocks_ && remaining > 1; --remaining) {
            const std::vector<Index>& swapped_block = blocks_[choose_index(remaining)];
            for (std::size_t i = 0; i < swapped_block.size(); ++i)
                std::swap(order[blocks_[remaining - 1][i]], order[swapped_block[i]]);
        }
        for (const std::vector<Index>& block : blocks_) {
            for (Index remaining = std::ssize(block); !permutes_whole_blocks_ && remaining > 1; --remaining)
                std::swap(order[block[remaining - 1]], order[block[choose_index(remaining)]]);
        }
        return order;
    }

    std::vector<std::vector<Index>> blocks_;
    bool permutes_whole_blocks_;
    Index item_count_ = 0;
};

}  // namespace dorsal::stats
