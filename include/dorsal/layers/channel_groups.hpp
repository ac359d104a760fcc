#pragma once

#include "dorsal/core/labels.hpp"
#include "dorsal/core/random.hpp"
#include "dorsal/plan/operations.hpp"

namespace dorsal {

/// Groups of channels that are pooled together. Channel indices run through all of a layer's input maps, in order.
class ChannelGroups {
public:
    explicit ChannelGroups(std::vector<std::vector<Index>> groups) : groups_(std::move(groups)) {
        if (groups_.empty()) fail("groups must contain at least one channel group");
        for (const auto& group : groups_) {
            if (group.empty() || *std::ranges::min_element(group) < 0) {
                fail("each channel group must be non-empty, with indices >= 0; got [{}]", join(group));
            }
        }
    }

    /// Returns structured groups: one for each label that occurs in `channel_labels`.
    static ChannelGroups by_label(const Labels& channel_labels) {
        auto groups = channel_labels.members();
        std::erase_if(groups, [](const auto& group) { return group.empty(); });
        return ChannelGroups(std::move(groups));
    }

    /// Returns unstructured groups: a random permutation of the same channels, in groups of the same sizes. A channel
    /// is exchanged only with channels that have the same label in `within`, such as templates of one size.
    ChannelGroups shuffled(Seed seed, const Labels& within = {}) const {
        ChannelGroups result = *this;
        std::map<Index, std::vector<Index*>> pointers_by_label;
        for (auto& group : result.groups_) {
            for (Index& channel : group) {
                if (within.size() > 0 && channel >= within.size())
                    fail("channel index {} is out of range: within.size() is {}", channel, within.size());
                pointers_by_label[within.size() > 0 ? within[channel] : 0].push_back(&channel);
            }
        }
        Random random(seed);
        for (auto& [label, pointers] : pointers_by_label) {
            for (Index last = std::ssize(pointers) - 1; last > 0; --last)
                std::swap(*pointers[last], *pointers[random.generate_index(last + 1)]);
        }
        return result;
    }

    Index size() const { return std::ssize(groups_); }
    const std::vector<std::vector<Index>>& groups() const { return groups_; }

    /// Returns the groups that lie entirely in `channels`, with indices relative to `channels.begin`.
    ChannelGroupIndices make_group_indices(Range channels) const {
        ChannelGroupIndices group_indices;
        for (const auto& group : groups_) {
            if (!std::ranges::all_of(group, [&](Index channel) { return channels.contains(channel); })) continue;
            for (const Index channel : group) group_indices.channel_indices.push_back(channel - channels.begin);
            group_indices.starts.push_back(std::ssize(group_indices.channel_indices));
        }
        return group_indices;
    }

private:
    std::vector<std::vector<Index>> groups_;
};

}  // namespace dorsal
