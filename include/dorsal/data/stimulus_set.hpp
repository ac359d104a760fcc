#pragma once

#include <ranges>

#include "dorsal/core/edit_distance.hpp"
#include "dorsal/data/alignment.hpp"
#include "dorsal/io/manifest.hpp"

namespace dorsal {

/// By default, an input must have every stimulus, and no other label.
struct StimulusMatching {
    std::vector<std::string> ignored_labels{};  ///< Other labels that it may have.
    bool intersects = false;                    ///< It may have any other labels, and may lack stimuli.
};

/// The stimulus names of a table, against which other files' labels are matched. A name comes from the column
/// `stimulus`, or else is the file name without its extension, or else the 1-based row number. Each form of the file's
/// path is also accepted as an alias, if it is unique.
class StimulusSet {
public:
    explicit StimulusSet(std::vector<std::string> names) : names_(std::move(names)) {
        for (Index index = 0; index < size(); ++index) {
            const bool is_new = index_by_name_.try_emplace(names_[index], index).second;
            if (!is_new) fail("two stimuli are named \"{}\"", names_[index]);
        }
    }

    /// Uses `rows` of `table`, or all rows if `rows` is empty.
    static StimulusSet from_table(const Table& table, std::vector<Index> rows = {}) {
        if (rows.empty()) rows = make_indices(table.size());
        std::array<std::vector<std::string>, 4> forms;  // Stem, path without extension, file name, path.
        std::vector<std::string> names;
        const std::vector<std::string> explicit_names =
            table.has_column("stimulus") ? table.column("stimulus") : std::vector<std::string>();
        for (const Index row : rows) {
            std::string text = detail::normalise_unicode(table.get_cell(row, "file"), utf8proc_NFC);
            std::ranges::replace(text, '\\', '/');
            const Path file = text;
            const std::array path_forms{file.stem(), file.parent_path() / file.stem(), file.filename(), file};
            for (std::size_t form = 0; form < forms.size(); ++form) forms[form].push_back(path_forms[form].string());
            names.push_back(explicit_names.empty() ? std::to_string(row + 1)
                                                   : detail::normalise_unicode(explicit_names[row], utf8proc_NFC));
        }
        const auto are_distinct = [](const std::vector<std::string>& form) {
            return Labels(form).categories() == std::ssize(form);
        };
        if (explicit_names.empty() && table.has_column("file"))
            names = *std::find_if(forms.begin(), forms.end() - 1, are_distinct);
        StimulusSet result = with_error_context(table.get_path().string(), [&] { return StimulusSet(names); });
        for (const auto& form : forms) {
            const bool is_unique = are_distinct(form);
            for (Index index = 0; is_unique && index < result.size(); ++index)
                result.index_by_name_.try_emplace(form[index], index);
        }
        return result;
    }

    /// Returns a stimulus for each category of `groups`, which also answers to the names of its members.
    StimulusSet merge_groups(const Labels& groups) const {
        StimulusSet merged(groups.names());
        for (const auto& [name, index] : index_by_name_) merged.index_by_name_.try_emplace(name, groups[index]);
        return merged;
    }

    Index size() const { return std::ssize(names_); }
    const std::vector<std::string>& names() const { return names_; }

    /// Returns `trials` with the stimuli as the first categories, in order, followed by any other labels.
    Labels match_trial_labels(const Labels& trials, const StimulusMatching& matching = {}) const {
        const std::vector<std::string> aliases(std::from_range, std::views::keys(index_by_name_));
        const std::vector<Index> alias_indices = align_labels(trials.names(), aliases);
        std::vector<std::string> category_names = names_;
        std::vector<Index> new_categories;
        for (const auto& [label, alias_index] : std::views::zip(trials.names(), alias_indices)) {
            if (alias_index != no_match) {
                new_categories.push_back(index_by_name_.at(aliases[alias_index]));
                continue;
            }
            if (!matching.intersects && !std::ranges::contains(matching.ignored_labels, label))
                fail("\"{}\" is not one of the stimuli{}", label, format_suggestion(label, names_));
            new_categories.push_back(std::ssize(category_names));
            category_names.push_back(label);
        }
        std::vector<Index> codes(trials.size());
        for (Index trial = 0; trial < trials.size(); ++trial) codes[trial] = new_categories[trials[trial]];
        Labels matched = Labels(category_names).with_codes(std::move(codes));
        require_stimuli(matched, matching);
        return matched;
    }

    /// Returns each stimulus's index among `row_count` rows, or `no_match`. Rows without `labels` are in stimulus
    /// order.
    std::vector<Index> find_row_indices(Index row_count, const std::vector<std::string>& labels,
                                        const StimulusMatching& matching = {}) const {
        if (!labels.empty() && std::ssize(labels) != row_count)
            fail("the data have {} rows but {} labels", row_count, labels.size());
        std::vector<Index> rows = make_indices(size());
        if (labels.empty()) {
            if (row_count != size())
                fail("the data have {} conditions and no labels, but there are {} stimuli", row_count, size());
            return rows;
        }
        const auto rows_by_category = match_trial_labels(Labels(labels), matching).members();
        for (Index& row : rows) {
            if (rows_by_category[row].size() > 1)
                fail("the stimulus \"{}\" occurs {} times; expected once", names_[row], rows_by_category[row].size());
            row = rows_by_category[row].empty() ? no_match : rows_by_category[row][0];
        }
        return rows;
    }

    /// Returns the `labels` of `source`, or none if it has to be matched by position.
    std::vector<std::string> select_usable_labels(const ArraySource& source,
                                                  const std::vector<std::string>& labels) const {
        const std::vector<std::string> aliases(std::from_range, std::views::keys(index_by_name_));
        return is_matched_by_position(source, labels, aliases) ? std::vector<std::string>() : labels;
    }

private:
    void require_stimuli(const Labels& matched, const StimulusMatching& matching) const {
        constexpr Index min_shared_count = 3;
        const auto trials_by_category = matched.members();
        Index shared_count = 0;
        for (Index index = 0; index < size(); ++index) {
            if (!trials_by_category[index].empty()) {
                ++shared_count;
            } else if (!matching.intersects) {
                fail("there are no data for the stimulus \"{}\"", names_[index]);
            }
        }
        if (matching.intersects && shared_count < min_shared_count)
            fail("the data have {} of the stimuli, such as \"{}\"; expected at least {}", shared_count, names_[0],
                 min_shared_count);
    }

    std::vector<std::string> names_;
    std::map<std::string, Index> index_by_name_;
};

}  // namespace dorsal
