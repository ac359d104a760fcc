#pragma once

#include <cmath>
#include <initializer_list>
#include <iomanip>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "dorsal/core/error.hpp"
#include "dorsal/core/index.hpp"

namespace dorsal {

/// One category for each item, such as each clip's action. Categories are numbered in order of first appearance.
class Labels {
public:
    Labels() = default;
    Labels(std::initializer_list<std::string> values) : Labels(std::vector<std::string>(values)) {}

    /// `Value` is any type with an `operator<<`, such as a string or a number.
    template <class Value>
    explicit Labels(const std::vector<Value>& values) {
        std::map<std::string, Index> category_by_name;
        for (const Value& value : values) {
            const auto [entry, is_new] = category_by_name.try_emplace(format_name(value), categories());
            if (is_new) names_.push_back(entry->first);
            codes_.push_back(entry->second);
        }
    }

    Index size() const { return std::ssize(codes_); }
    Index categories() const { return std::ssize(names_); }
    Index operator[](Index item) const { return codes_[item]; }
    const std::string& name_of(Index item) const { return names_[codes_[item]]; }
    const std::vector<std::string>& names() const { return names_; }

    /// Returns the number of non-empty categories. select() can leave categories empty.
    Index count_present_categories() const {
        std::vector<char> is_present(names_.size());
        for (const Index code : codes_) is_present[code] = 1;
        return std::count(is_present.begin(), is_present.end(), 1);
    }

    /// Returns the item indices of each category.
    std::vector<std::vector<Index>> members() const {
        std::vector<std::vector<Index>> items_by_category(names_.size());
        for (Index item = 0; item < size(); ++item) items_by_category[codes_[item]].push_back(item);
        return items_by_category;
    }

    /// Returns the labels of `items`. All categories are retained, with their indices.
    Labels select(const std::vector<Index>& items) const {
        std::vector<Index> codes;
        codes.reserve(items.size());
        for (const Index item : items) codes.push_back(codes_.at(item));
        return with_codes(std::move(codes));
    }

    /// Returns labels with the same categories and the category indices `codes`, such as predictions.
    Labels with_codes(std::vector<Index> codes) const {
        Labels result;
        result.names_ = names_;
        result.codes_ = std::move(codes);
        return result;
    }

    /// Returns a copy without the empty categories. The others keep their order.
    Labels drop_unused_categories() const {
        std::vector<Index> present_categories = make_indices(categories());
        std::erase_if(present_categories,
                      [items_by_category = members()](Index category) { return items_by_category[category].empty(); });
        return reorder_categories(present_categories);
    }

    /// Returns the category indices sorted by name; numerically if all names are non-negative integers.
    std::vector<Index> get_categories_by_name() const {
        const bool is_numeric = join(names_, "").find_first_not_of("0123456789") == std::string::npos;
        std::vector<Index> order = make_indices(categories());
        std::ranges::sort(order, [&](Index a, Index b) {
            return is_numeric && names_[a].size() != names_[b].size() ? names_[a].size() < names_[b].size()
                                                                      : names_[a] < names_[b];
        });
        return order;
    }

    /// Returns the same labels, with the categories numbered in the order of get_categories_by_name().
    Labels sorted() const { return reorder_categories(get_categories_by_name()); }

    /// Returns each item's 1-based occurrence number within its category: its instance or repetition.
    Labels instances() const {
        std::vector<Index> category_counts(names_.size());
        std::vector<Index> instance_numbers(codes_.size());
        for (Index item = 0; item < size(); ++item) {
            ++category_counts[codes_[item]];
            instance_numbers[item] = category_counts[codes_[item]];
        }
        return Labels(instance_numbers);
    }

    /// Returns the indices of the items whose label is in `requested_names`.
    std::vector<Index> items_with(const std::vector<std::string>& requested_names) const {
        for (const std::string& name : requested_names) {
            if (std::ranges::find(names_, name) == names_.end())
                fail("no item has the label \"{}\"; the labels are: {}", name, join(names_));
        }
        std::vector<Index> items = make_indices(size());
        std::erase_if(items, [&](Index item) {
            return std::ranges::find(requested_names, name_of(item)) == requested_names.end();
        });
        return items;
    }

    /// Returns labels with a category for each pair of categories that occurs, such as actor and action.
    Labels crossed_with(const Labels& other) const {
        if (other.size() != size()) fail("crossed labels must have equal sizes; got {} and {}", size(), other.size());
        Labels crossed;
        std::map<std::pair<Index, Index>, Index> category_by_pair;
        for (Index item = 0; item < size(); ++item) {
            const auto [entry, is_new] =
                category_by_pair.try_emplace({codes_[item], other[item]}, crossed.categories());
            if (is_new) crossed.names_.push_back(name_of(item) + " / " + other.name_of(item));
            crossed.codes_.push_back(entry->second);
        }
        return crossed;
    }

private:
    /// The default stream precision of 6 digits would merge large integer codes that are stored as floating point.
    template <class Value>
    static std::string format_name(const Value& value) {
        std::ostringstream stream;
        if constexpr (std::is_floating_point_v<Value>) {
            using Limits = std::numeric_limits<Value>;
            stream << std::setprecision(value == std::trunc(value) ? Limits::max_digits10 : Limits::digits10);
        }
        stream << value;
        return stream.str();
    }

    Labels reorder_categories(const std::vector<Index>& order) const {
        Labels result;
        std::vector<Index> new_codes(names_.size());
        for (const Index category : order) {
            new_codes[category] = result.categories();
            result.names_.push_back(names_[category]);
        }
        for (const Index code : codes_) result.codes_.push_back(new_codes[code]);
        return result;
    }

    std::vector<std::string> names_;
    std::vector<Index> codes_;
};

/// Returns the index of `name` in `names`. If it is absent, throws an error that has `description` and lists `names`.
template <class Names = std::initializer_list<std::string_view>>
Index find_index(const std::string& name, const Names& names, const char* description) {
    const auto match = std::find(names.begin(), names.end(), name);
    if (match == names.end()) fail("unknown {} \"{}\"; choose from: {}", description, name, join(names));
    return match - names.begin();
}

}  // namespace dorsal
