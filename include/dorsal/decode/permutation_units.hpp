#pragma once

#include "dorsal/core/patterns.hpp"
#include "dorsal/decode/folds.hpp"

// Selects which trials exchange their labels in a permutation test of a decoder.

namespace dorsal {

/// A fold group is a set of trials that have the same role in every fold, such as those of one run.
enum class PermutationUnit {
    trial,       ///< Trials exchange labels within their fold group.
    block,       ///< Blocks of consecutive trials of one class exchange labels within their fold group.
    fold_group,  ///< Each fold group has one class, and whole groups exchange labels.
};

struct PermutationScheme {
    PermutationUnit unit;
    std::vector<std::vector<Index>> trials_of_unit{};  ///< The trials of a unit have the same class.
    std::vector<Index> stratum_of_unit{};              ///< Units exchange labels within their stratum.
};

namespace detail {

/// Trials that are in no fold are omitted.
inline std::vector<std::vector<Index>> find_fold_groups(Index trial_count, const std::vector<Fold>& folds) {
    const std::string unused_role(folds.size(), '-');
    std::vector<std::string> roles(trial_count, unused_role);
    for (std::size_t fold = 0; fold < folds.size(); ++fold) {
        for (const Index trial : folds[fold].train) roles[trial][fold] = 'l';
        for (const Index trial : folds[fold].test) roles[trial][fold] = 't';
    }
    std::vector<std::vector<Index>> groups = Labels(roles).members();
    std::erase_if(groups, [&](const std::vector<Index>& group) { return roles[group[0]] == unused_role; });
    return groups;
}

/// `unit` is `trial` or `block`, and each of `groups` is a stratum.
inline PermutationScheme split_fold_groups(const std::vector<std::vector<Index>>& groups, const Labels& classes,
                                           PermutationUnit unit) {
    PermutationScheme scheme{unit};
    for (Index group = 0; group < std::ssize(groups); ++group) {
        Index previous = -1;
        for (const Index trial : groups[group]) {
            const bool continues_block = previous >= 0 && trial == previous + 1 && classes[trial] == classes[previous];
            if (unit == PermutationUnit::trial || !continues_block) {
                scheme.trials_of_unit.emplace_back();
                scheme.stratum_of_unit.push_back(group);
            }
            scheme.trials_of_unit.back().push_back(trial);
            previous = trial;
        }
    }
    return scheme;
}

/// Whether the class changes within `groups` at most half as often as it would in a random order.
inline bool is_block_design(const std::vector<std::vector<Index>>& groups, const Labels& classes, Index block_count) {
    double expected_changes = 0;
    for (const std::vector<Index>& group : groups) {
        const auto group_size = static_cast<double>(group.size());
        expected_changes += group_size;
        for (const std::vector<Index>& trials : classes.select(group).members())
            expected_changes -= static_cast<double>(trials.size() * trials.size()) / group_size;
    }
    return 2 * static_cast<double>(block_count - std::ssize(groups)) <= expected_changes;
}

/// Whether consecutive trials of a block correlate, at z > 2, once the classes' and the strata's means are removed.
inline bool has_dependent_trials(Matrix<double> residuals, const Labels& classes, const PermutationScheme& blocks) {
    std::vector<Index> stratum_of_trial(classes.size(), -1);
    for (std::size_t block = 0; block < blocks.trials_of_unit.size(); ++block) {
        for (const Index trial : blocks.trials_of_unit[block]) stratum_of_trial[trial] = blocks.stratum_of_unit[block];
    }
    const Labels strata(stratum_of_trial);
    constexpr int backfitting_passes = 5;
    for (int pass = 0; pass < backfitting_passes; ++pass) {
        residuals = subtract_category_means(std::move(residuals), classes);
        residuals = subtract_category_means(std::move(residuals), strata);
    }
    ChannelScaling(residuals).apply(residuals);
    double sum = 0;
    double sum_of_squares = 0;
    for (const std::vector<Index>& trials : blocks.trials_of_unit) {
        for (const Index trial : std::span(trials).subspan(1)) {
            const double product = residuals.row(trial - 1).dot(residuals.row(trial));
            sum += product;
            sum_of_squares += product * product;
        }
    }
    return sum > 2 * std::sqrt(sum_of_squares);
}

}  // namespace detail

/// Permutes single trials, unless each fold group has one class, or the classes form blocks with correlated noise, as
/// the volumes of an fMRI block do. `patterns` is trials x features.
inline PermutationScheme choose_permutation_scheme(const Matrix<double>& patterns, const Labels& classes,
                                                   const std::vector<Fold>& folds) {
    const std::vector<std::vector<Index>> groups = detail::find_fold_groups(classes.size(), folds);
    const auto has_one_class = [&](const std::vector<Index>& group) {
        return classes.select(group).count_present_categories() == 1;
    };
    if (std::ranges::all_of(groups, has_one_class))
        return {PermutationUnit::fold_group, groups, std::vector<Index>(groups.size())};
    PermutationScheme blocks = detail::split_fold_groups(groups, classes, PermutationUnit::block);
    if (detail::is_block_design(groups, classes, std::ssize(blocks.trials_of_unit)) &&
        detail::has_dependent_trials(patterns, classes, blocks))
        return blocks;
    return detail::split_fold_groups(groups, classes, PermutationUnit::trial);
}

}  // namespace dorsal
