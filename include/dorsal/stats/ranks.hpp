#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "dorsal/core/huge_pages.hpp"

namespace dorsal {

/// Sorts values once, then computes their ranks for any multiplicities in linear time. Ties share their mean rank.
/// If a value is NaN, so is every rank.
class Ranking {
public:
    Ranking() = default;
    explicit Ranking(std::span<const double> values) { assign(values); }

    /// Replaces the values, reusing the allocated memory.
    void assign(std::span<const double> values) {
        ties_.clear();
        sort_by_bucket(values);
        const Index size = std::ssize(order_);
        for (Index position = 1; position < size && !is_undefined_; ++position) {
            if (order_[position].bucket != order_[position - 1].bucket) continue;
            const Index first = position - 1;
            while (position < size && order_[position].bucket == order_[first].bucket) ++position;
            sort_within_bucket(values, {first, position});
        }
    }

    /// ranks[i] = the one-based rank of value i in a sample that contains each value counts[i] times.
    void operator()(std::span<const double> counts, std::span<double> ranks) const {
        assign_ranks([counts](std::uint32_t item) { return counts[item]; }, ranks);
    }

    void operator()(std::span<double> ranks) const {
        assign_ranks([](std::uint32_t) { return 1.0; }, ranks);
    }

    bool is_undefined() const { return is_undefined_; }
    Index get_item(Index position) const { return order_[position].item; }

    /// Calls `visit(range)` with the sorted positions of each distinct value, in ascending order.
    template <class Visit>
    void for_each_distinct_value(const Visit& visit) const {
        Index position = 0;
        for (const Range tie : ties_) {
            for (; position < tie.begin; ++position) visit(Range{position, position + 1});
            visit(tie);
            position = tie.end;
        }
        for (; position < std::ssize(order_); ++position) visit(Range{position, position + 1});
    }

private:
    struct Entry {
        std::uint32_t item;
        std::uint32_t bucket;  ///< The quantised value. There are several times more buckets than values.
    };

    /// A radix sort by bucket, in two passes. It has no branch to mispredict, which makes it several times faster
    /// than std::sort.
    void sort_by_bucket(std::span<const double> values) {
        double min_value = std::numeric_limits<double>::infinity();
        double max_value = -min_value;
        is_undefined_ = false;
        for (const double value : values) {
            min_value = std::min(min_value, value);
            max_value = std::max(max_value, value);
            is_undefined_ |= std::isnan(value);
        }
        const auto digit_bits = std::min<std::uint32_t>(std::bit_width(values.size()) / 2 + 3, 14);
        const std::uint32_t radix = 1U << digit_bits;
        const double scale = (radix * radix - 1) / (max_value - min_value);
        const bool has_valid_scale = !is_undefined_ && std::isnormal(scale);
        for (std::vector<Entry>* entries : {&order_, &radix_buffer_}) {
            if (entries->capacity() < values.size()) *entries = reserve_vector<Entry>(std::ssize(values));
            entries->resize(values.size());
        }
        digit_offsets_.assign(std::size_t{2} * radix, 0);
        std::uint32_t* const low_digit_offsets = digit_offsets_.data();
        std::uint32_t* const high_digit_offsets = low_digit_offsets + radix;
        for (std::uint32_t item = 0; item < values.size(); ++item) {
            const auto bucket = has_valid_scale ? static_cast<std::uint32_t>((values[item] - min_value) * scale) : 0;
            order_[item] = {item, bucket};
            ++low_digit_offsets[bucket & (radix - 1)];
            ++high_digit_offsets[bucket >> digit_bits];
        }
        std::exclusive_scan(low_digit_offsets, low_digit_offsets + radix, low_digit_offsets, 0U);
        std::exclusive_scan(high_digit_offsets, high_digit_offsets + radix, high_digit_offsets, 0U);
        for (const Entry entry : order_) {
            std::uint32_t& offset = low_digit_offsets[entry.bucket & (radix - 1)];
            radix_buffer_[offset] = entry;
            ++offset;
        }
        for (const Entry entry : radix_buffer_) {
            std::uint32_t& offset = high_digit_offsets[entry.bucket >> digit_bits];
            order_[offset] = entry;
            ++offset;
        }
    }

    void sort_within_bucket(std::span<const double> values, Range bucket_range) {
        const auto is_less = [values](Entry a, Entry b) { return values[a.item] < values[b.item]; };
        if (!std::is_sorted(order_.begin() + bucket_range.begin, order_.begin() + bucket_range.end, is_less))
            std::sort(order_.begin() + bucket_range.begin, order_.begin() + bucket_range.end, is_less);
        for (Index position = bucket_range.begin + 1; position < bucket_range.end; ++position) {
            if (is_less(order_[position - 1], order_[position])) continue;
            if (ties_.empty() || ties_.back().end != position) ties_.push_back({position - 1, position});
            ++ties_.back().end;
        }
    }

    /// Does not use `for_each_distinct_value`: a sum captured by a closure is kept in memory, which doubles the run
    /// time.
    template <class GetCount>
    void assign_ranks(const GetCount get_count, std::span<double> ranks) const {
        double cumulative_count = is_undefined_ ? std::numeric_limits<double>::quiet_NaN() : 0;
        const Entry* const order = order_.data();
        Index position = 0;
        for (std::size_t tie_index = 0; tie_index <= ties_.size(); ++tie_index) {
            const Range tie =
                tie_index < ties_.size() ? ties_[tie_index] : Range{std::ssize(order_), std::ssize(order_)};
            for (; position < tie.begin; ++position) {
                const double count = get_count(order[position].item);
                ranks[order[position].item] = cumulative_count + (count + 1) / 2;
                cumulative_count += count;
            }
            double count = 0;
            for (Index tied_position = tie.begin; tied_position < tie.end; ++tied_position)
                count += get_count(order[tied_position].item);
            for (; position < tie.end; ++position) ranks[order[position].item] = cumulative_count + (count + 1) / 2;
            cumulative_count += count;
        }
    }

    std::vector<Entry> order_;
    std::vector<Range> ties_;  ///< Ranges of `order_` with equal values.
    bool is_undefined_ = false;
    std::vector<Entry> radix_buffer_;
    std::vector<std::uint32_t> digit_offsets_;
};

/// Returns one-based ranks. Ties share their mean rank.
inline std::vector<double> compute_ranks(std::span<const double> values) {
    std::vector<double> ranks = allocate_vector<double>(std::ssize(values));
    // For short sequences, allocation would take longer than sorting.
    thread_local Ranking cached_ranking;
    Ranking local_ranking;
    Ranking& ranking = values.size() <= 1U << 16U ? cached_ranking : local_ranking;
    ranking.assign(values);
    ranking(ranks);
    return ranks;
}

}  // namespace dorsal
