#pragma once

#include <algorithm>

#include "dorsal/decode/folds.hpp"

namespace dorsal {

/// Holding out trials of only some classes makes those classes the rarest in training, and a classifier that favours
/// frequent classes then scores below chance on noise. If the folds differ in the classes that they test, each keeps
/// only as many training trials of a class as the fold with the fewest: those that precede its first test trial,
/// counted backward and cyclically.
inline std::vector<Fold> equalise_training_counts(const Labels& classes, std::vector<Fold> folds) {
    std::vector<Index> test_trials;
    for (const Fold& fold : folds) test_trials.append_range(fold.test);
    const Index tested_class_count = classes.select(test_trials).count_present_categories();
    const auto tests_all_classes = [&](const Fold& fold) {
        return classes.select(fold.test).count_present_categories() == tested_class_count;
    };
    if (std::ranges::all_of(folds, tests_all_classes)) return folds;

    std::vector<Index> min_counts(classes.categories(), classes.size());
    for (const Fold& fold : folds) {
        const std::vector<std::vector<Index>> trials_by_class = classes.select(fold.train).members();
        for (Index code = 0; code < classes.categories(); ++code) {
            if (!trials_by_class[code].empty())
                min_counts[code] = std::min(min_counts[code], std::ssize(trials_by_class[code]));
        }
    }
    for (Fold& fold : folds) {
        if (fold.test.empty()) continue;
        std::vector<Index> candidates = std::exchange(fold.train, {});
        std::ranges::sort(candidates, {},
                          [&](Index trial) { return (fold.test[0] - trial + classes.size()) % classes.size(); });
        std::vector<Index> remaining_counts = min_counts;
        for (const Index trial : candidates) {
            if (remaining_counts[classes[trial]] == 0) continue;
            --remaining_counts[classes[trial]];
            fold.train.push_back(trial);
        }
        std::ranges::sort(fold.train);
    }
    return folds;
}

}  // namespace dorsal
