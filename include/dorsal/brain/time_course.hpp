#pragma once

#include "dorsal/brain/epochs.hpp"
#include "dorsal/decode/decoder.hpp"
#include "dorsal/rsa/compare.hpp"
#include "dorsal/rsa/distance_registry.hpp"

namespace dorsal {

/// Returns one RDM per window. If a window raises `UndefinedStatisticError`, as when no neuron fires, all of its pairs
/// are missing; other errors propagate. `rsa::compare_each(models, movie)` then gives RSA over time or, with a model's
/// movie, model time against brain time.
inline std::vector<Rdm> rdm_movie(const Epochs& epochs, const std::vector<Range>& windows,
                                  const rsa::TrialLabels& labels = {}, const rsa::DistanceSpec& distance = {},
                                  const MatrixBackend& backend = Cpu{}) {
    if (windows.empty()) fail("the list of windows is empty");
    std::vector<std::optional<Rdm>> frames(windows.size());
    std::vector<std::string> error_messages(windows.size());
    parallel_for(backend.threads, std::ssize(windows), [&](Index window, Index) {
        const Matrix<double> patterns = epochs.patterns(windows[window]);
        try {
            frames[window] = rsa::rdm_of_trials(patterns, labels, distance, backend);
        } catch (const UndefinedStatisticError& error) {
            error_messages[window] = error.what();
        }
    });
    const auto first_defined = std::ranges::find_if(frames, [](const auto& frame) { return frame.has_value(); });
    if (first_defined == frames.end()) fail<UndefinedStatisticError>("{}", error_messages[0]);
    const Rdm missing_rdm(std::vector((*first_defined)->values().size(), not_a_number), (*first_defined)->labels());
    std::vector<Rdm> movie;
    movie.reserve(frames.size());
    for (std::optional<Rdm>& frame : frames) movie.push_back(std::move(frame).value_or(missing_rdm));
    return movie;
}

/// Returns trials x features for a window. It wraps a reference to `Epochs`, which must outlive it, or a callable that
/// also selects or scales the patterns.
struct WindowPatterns : std::function<Matrix<double>(Range)> {
    WindowPatterns(const Epochs& epochs) : function([&epochs](Range window) { return epochs.patterns(window); }) {}

    template <std::invocable<Range> Callable>
    WindowPatterns(const Callable& callable) : function(callable) {}
};

/// Returns the balanced accuracy in each window.
inline std::vector<double> decode_over_time(const WindowPatterns& get_patterns, const std::vector<Range>& windows,
                                            const Labels& classes, const std::vector<Fold>& folds,
                                            const Decoder& decoder = {}, const Progress& progress = {}) {
    std::vector<double> accuracies(windows.size());
    parallel_for_with_progress(decoder.backend.threads, std::ssize(windows), progress, "Decoding", [&](Index window) {
        accuracies[window] = decode(get_patterns(windows[window]), classes, folds, decoder).accuracy;
    });
    return accuracies;
}

/// Returns accuracies as training windows x test windows. The test trials are held out in every window.
inline Matrix<double> temporal_generalisation(const WindowPatterns& get_patterns, const std::vector<Range>& windows,
                                              const Labels& classes, const std::vector<Fold>& input_folds,
                                              const Decoder& decoder = {}, const Progress& progress = {}) {
    const Index window_count = std::ssize(windows);
    std::vector<Matrix<double>> patterns(window_count);
    for (Index window = 0; window < window_count; ++window) patterns[window] = get_patterns(windows[window]);
    detail::require_decodable(patterns.at(0), classes, input_folds);
    const std::vector<Fold> folds = equalise_training_counts(classes, input_folds);
    Matrix<double> accuracies(window_count, window_count);
    parallel_for_with_progress(decoder.backend.threads, window_count, progress, "Decoding", [&](Index training_window) {
        std::vector<Labels> predictions;
        for (const Fold& fold : folds) {
            const Index test_count = std::ssize(fold.test);
            Matrix<double> test_patterns(window_count * test_count, patterns[0].cols());
            for (Index window = 0; window < window_count; ++window)
                test_patterns.middleRows(window * test_count, test_count) = select_rows(patterns[window], fold.test);
            predictions.push_back(decoder.predict(select_rows(patterns[training_window], fold.train),
                                                  classes.select(fold.train), std::move(test_patterns)));
        }
        for (Index test_window = 0; test_window < window_count; ++test_window) {
            accuracies(training_window, test_window) = cross_validate(classes, folds, [&](const Fold& fold) {
                                                           std::vector<Index> rows(fold.test.size());
                                                           std::ranges::iota(rows, test_window * std::ssize(rows));
                                                           return predictions[&fold - folds.data()].select(rows);
                                                       }).accuracy;
        }
    });
    return accuracies;
}

}  // namespace dorsal
