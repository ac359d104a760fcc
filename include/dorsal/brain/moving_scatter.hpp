#pragma once

#include "dorsal/cpu/panel.hpp"

namespace dorsal::detail {

/// The dot products of a sphere's channels over the trials, updated incrementally. A channel keeps its slot while
/// consecutive spheres contain it, so only new channels are multiplied. No value depends on earlier spheres.
class MovingScatter {
public:
    explicit MovingScatter(Index trial_count) : trial_count_(trial_count) {}

    /// `get_values(channel)` returns a pointer to that channel's trials.
    template <class GetValues>
    void update_channels(const std::vector<Index>& channel_indices, const cpu::PanelAlgebra& algebra,
                         const GetValues& get_values) {
        const std::vector<Index> new_slots = assign_slots(channel_indices);
        const Index new_count = std::ssize(new_slots);
        if (new_count == 0) return;
        const Index used_slot_count = *std::ranges::max_element(slots_) + 1;
        new_channels_.resize(new_count, trial_count_);
        new_channels_transposed_.resize(trial_count_, new_count);
        new_products_.resize(used_slot_count, new_count);
        for (Index i = 0; i < new_count; ++i) {
            std::copy_n(get_values(channel_of_slot_[new_slots[i]]), trial_count_, new_channels_[i]);
            std::copy_n(new_channels_[i], trial_count_, slot_values_[new_slots[i]]);
        }
        algebra.transpose(new_channels_.get_view(), new_channels_transposed_.get_mutable_view(), new_count,
                          trial_count_);
        algebra.multiply({slot_values_.get_view(), new_channels_transposed_.get_view(),
                          new_products_.get_mutable_view(), used_slot_count, new_products_.get_step(), trial_count_});
        for (Index slot = 0; slot < used_slot_count; ++slot) {
            for (Index i = 0; i < new_count; ++i) products_[slot][new_slots[i]] = new_products_[slot][i];
        }
        for (Index i = 0; i < new_count; ++i) {
            for (Index slot = 0; slot < used_slot_count; ++slot) products_[new_slots[i]][slot] = new_products_[slot][i];
        }
    }

    /// Writes the upper triangle, in the order of the last `channel_indices`.
    void copy_to(cpu::StridedRows<double> scatter) const {
        for (Index row = 0; row < std::ssize(slots_); ++row) {
            const double* source = products_[slots_[row]];
            double* destination = scatter.data + row * scatter.step;
            for (Index column = row; column < std::ssize(slots_); ++column)
                destination[column] = source[slots_[column]];
        }
    }

private:
    static constexpr Index unassigned = -1;

    /// Returns the slots that were assigned to a new channel.
    std::vector<Index> assign_slots(const std::vector<Index>& channel_indices) {
        const Index channel_count = std::ssize(channel_indices);
        if (channel_count > std::ssize(channel_of_slot_)) {
            channel_of_slot_.assign(channel_count, unassigned);
            slot_values_.resize(channel_count, trial_count_);
            products_.resize(channel_count, channel_count);
        }
        std::vector<Index> next_channels(channel_of_slot_.size(), unassigned);
        slots_.assign(channel_count, unassigned);
        for (Index i = 0; i < channel_count; ++i) {
            const Index channel = channel_indices[i];
            if (channel >= std::ssize(last_slot_)) last_slot_.resize(channel + 1);
            const Index slot = last_slot_[channel];
            if (channel_of_slot_[slot] != channel) continue;
            slots_[i] = slot;
            next_channels[slot] = channel;
        }
        std::vector<Index> new_slots;
        Index slot = 0;
        for (Index i = 0; i < channel_count; ++i) {
            if (slots_[i] != unassigned) continue;
            while (next_channels[slot] != unassigned) ++slot;
            next_channels[slot] = channel_indices[i];
            slots_[i] = slot;
            last_slot_[channel_indices[i]] = slot;
            new_slots.push_back(slot);
        }
        channel_of_slot_ = std::move(next_channels);
        return new_slots;
    }

    Index trial_count_;
    std::vector<Index> slots_;            ///< The slot of each channel of the current sphere.
    std::vector<Index> channel_of_slot_;  ///< The channel that each slot holds.
    std::vector<Index> last_slot_;        ///< Each channel's most recent slot, which may have been reassigned.
    cpu::Panel<double> slot_values_;      ///< Slots x trials, padded with zeros.
    cpu::Panel<double> products_;         ///< Slots x slots.
    cpu::Panel<double> new_channels_;
    cpu::Panel<double> new_channels_transposed_;
    cpu::Panel<double> new_products_;
};

}  // namespace dorsal::detail
