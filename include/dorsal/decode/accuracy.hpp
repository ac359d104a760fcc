#pragma once

#include "dorsal/core/labels.hpp"
#include "dorsal/core/matrix.hpp"

namespace dorsal {

/// Counts by true class (rows) and predicted class (columns), ordered as `true_labels.names()`. Classes match by name.
inline Matrix<Index> compute_confusion_matrix(const Labels& true_labels, const Labels& predicted_labels) {
    if (true_labels.size() != predicted_labels.size())
        fail("there are {} labels but {} predictions", true_labels.size(), predicted_labels.size());
    Matrix<Index> counts = Matrix<Index>::Zero(true_labels.categories(), true_labels.categories());
    for (Index item = 0; item < true_labels.size(); ++item) {
        const auto name =
            std::find(true_labels.names().begin(), true_labels.names().end(), predicted_labels.name_of(item));
        if (name == true_labels.names().end())
            fail("the predicted class \"{}\" does not occur in the true labels", predicted_labels.name_of(item));
        ++counts(true_labels[item], name - true_labels.names().begin());
    }
    return counts;
}

namespace detail {

/// Returns the mean, over the classes that occur, of the fraction of their items for which `is_correct(item)` is true.
template <class IsCorrect>
double compute_mean_recall(const Labels& true_labels, const IsCorrect& is_correct) {
    if (true_labels.size() == 0) fail("accuracy is undefined for an empty list of labels");
    std::vector<double> correct_counts(true_labels.categories());
    std::vector<double> item_counts(true_labels.categories());
    for (Index item = 0; item < true_labels.size(); ++item) {
        correct_counts[true_labels[item]] += is_correct(item) ? 1 : 0;
        item_counts[true_labels[item]] += 1;
    }
    double sum = 0;
    for (Index category = 0; category < true_labels.categories(); ++category)
        sum += item_counts[category] > 0 ? correct_counts[category] / item_counts[category] : 0;
    return sum / static_cast<double>(true_labels.count_present_categories());
}

}  // namespace detail

/// Returns the mean recall over the classes that occur, so chance is 1 / class count even with imbalanced classes.
inline double balanced_accuracy(const Labels& true_labels, const Labels& predicted_labels) {
    if (true_labels.size() != predicted_labels.size())
        fail("there are {} labels but {} predictions", true_labels.size(), predicted_labels.size());
    return detail::compute_mean_recall(
        true_labels, [&](Index item) { return true_labels.name_of(item) == predicted_labels.name_of(item); });
}

}  // namespace dorsal
