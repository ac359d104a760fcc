#pragma once

#include "dorsal/core/random.hpp"
#include "dorsal/decode/accuracy.hpp"

namespace dorsal {

struct Fold {
    std::string name;
    std::vector<Index> train;
    std::vector<Index> test;
};

/// Returns one fold per group, such as an actor, which tests on that group and trains on all others.
inline std::vector<Fold> hold_out(const Labels& groups) {
    if (groups.count_present_categories() < 2)
        fail("holding out requires at least two groups; got {}",
             groups.size() > 0 ? format_text("only \"{}\"", groups.name_of(0)) : "an empty list");
    std::vector<Fold> folds;
    for (const std::vector<Index>& item_indices : groups.members()) {
        if (item_indices.empty()) continue;
        folds.push_back({groups.name_of(item_indices[0]), {}, item_indices});
        for (Index item = 0; item < groups.size(); ++item) {
            if (groups[item] != groups[item_indices[0]]) folds.back().train.push_back(item);
        }
    }
    return folds;
}

/// Returns groups for ungrouped data: each class is shuffled and assigned round-robin to up to `fold_count` folds.
inline Labels make_stratified_groups(const Labels& classes, Index fold_count, Seed seed = {}) {
    if (fold_count < 2) fail("cross-validation requires at least 2 folds; got {}", fold_count);
    std::vector<std::string> names(classes.size());
    Random random(seed);
    Index assigned_count = 0;
    for (std::vector<Index>& item_indices : classes.members()) {
        random.shuffle(item_indices);
        for (const Index item : item_indices) {
            names[item] = format_text("fold {}", assigned_count % fold_count + 1);
            ++assigned_count;
        }
    }
    return Labels(names);
}

/// Restricts each fold's training items to the conditions `train_on` and its test items to `test_on`, such as two
/// viewpoints. Folds with no remaining test items are dropped.
inline std::vector<Fold> transfer(std::vector<Fold> folds, const Labels& conditions,
                                  const std::vector<std::string>& train_on, const std::vector<std::string>& test_on) {
    const auto retain_items = [](std::vector<Index>& items, const std::vector<Index>& allowed) {
        std::erase_if(items, [&](Index item) { return !std::ranges::binary_search(allowed, item); });
    };
    for (Fold& fold : folds) {
        retain_items(fold.train, conditions.items_with(train_on));
        retain_items(fold.test, conditions.items_with(test_on));
    }
    std::erase_if(folds, [](const Fold& fold) { return fold.test.empty(); });
    return folds;
}

inline void require_two_classes(const Labels& classes) {
    if (classes.count_present_categories() >= 2) return;
    fail("classification requires at least two classes; got {}",
         classes.size() > 0 ? format_text("only \"{}\"", classes.name_of(0)) : "an empty list");
}

/// Throws unless each fold's training set has at least two classes, including every class of its test set.
inline void require_learnable(const Labels& classes, const std::vector<Fold>& folds) {
    require_two_classes(classes);
    if (folds.empty()) fail("the list of folds is empty");
    for (const Fold& fold : folds) {
        for (const std::vector<Index>* items : {&fold.train, &fold.test}) {
            if (std::ranges::any_of(*items, [&](Index item) { return item < 0 || item >= classes.size(); }))
                fail("fold \"{}\" has an item index that is out of range for {} items", fold.name, classes.size());
        }
        const Labels training_labels = classes.select(fold.train);
        const auto examples_by_class = training_labels.members();
        for (const Index item : fold.test) {
            if (examples_by_class[classes[item]].empty())
                fail(R"(with "{}" held out, class "{}" has no training examples)", fold.name, classes.name_of(item));
        }
        with_error_context(format_text("with \"{}\" held out", fold.name),
                           [&] { require_two_classes(training_labels); });
    }
}

struct CrossValidation {
    double accuracy = 0;  ///< Balanced, over all folds' predictions together.
    std::vector<double> fold_accuracies;
    std::vector<Index> items;  ///< The items tested, fold by fold.
    Labels true_labels;        ///< For each of `items`.
    Labels predicted;
};

/// `predict(fold)` trains on `fold.train` and returns the Labels it predicts for `fold.test`, in the categories of
/// `classes`. It must contain all fitting, including that of the features.
template <std::invocable<const Fold&> Predict>
CrossValidation cross_validate(const Labels& classes, const std::vector<Fold>& folds, Predict&& predict) {
    require_learnable(classes, folds);
    CrossValidation result;
    std::vector<Index> codes;
    for (const Fold& fold : folds) {
        const Labels predicted = predict(fold);
        if (predicted.names() != classes.names())
            fail("predictions must have the same categories as `classes`; see Labels::with_codes");
        result.fold_accuracies.push_back(balanced_accuracy(classes.select(fold.test), predicted));
        result.items.insert(result.items.end(), fold.test.begin(), fold.test.end());
        for (Index item = 0; item < predicted.size(); ++item) codes.push_back(predicted[item]);
    }
    result.true_labels = classes.select(result.items);
    result.predicted = classes.with_codes(std::move(codes));
    result.accuracy = balanced_accuracy(result.true_labels, result.predicted);
    return result;
}

}  // namespace dorsal
