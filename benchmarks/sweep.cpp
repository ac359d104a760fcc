// Every distance, comparator and decoder, at small and large sizes. sweep_peers.py parses the sizes from the benchmark
// names.

#include "dorsal/decode/decoder.hpp"
#include "dorsal/rsa/all.hpp"
#include "support.hpp"

namespace dorsal::bench {
namespace {

struct PatternsSize {
    Index item_count;
    Index feature_count;
};

/// Distances that need repeated trials use eight runs.
void register_distance_benchmark(const std::string& name, PatternsSize size) {
    register_benchmark(
        format_text("sweep/rdm/{}/{}x{}", name, size.item_count, size.feature_count), [=](benchmark::State& state) {
            const rsa::DistanceSpec distance = rsa::parse_distance(name);
            const Index run_count = distance.uses_whitening() || distance.is_cross_validated() ? 8 : 1;
            const Index trial_count = size.item_count * run_count;
            const Matrix<double> patterns = make_normal_noise(trial_count, size.feature_count).cwiseAbs();
            rsa::TrialLabels labels;
            if (run_count > 1)
                labels = {make_cyclic_labels(trial_count, 1, size.item_count),
                          make_cyclic_labels(trial_count, size.item_count, run_count)};
            measure_median_seconds(state, [&] { return rsa::rdm_of_trials(patterns, labels, distance); });
        });
}

/// Compares four models with six subjects: once if `permutation_count` is 0, or else in each bootstrap round, with the
/// noise ceiling.
void register_comparator_benchmark(const std::string& name, Index stimulus_count, Index round_count = 0) {
    register_benchmark(
        format_text("sweep/{}/{}/{}", round_count > 0 ? "bootstrap" : "compare", name, stimulus_count),
        [=](benchmark::State& state) {
            const rsa::AnyComparator comparator = rsa::parse_comparator(name).comparator;
            const auto models = make_noise_rdms(4, stimulus_count);
            const auto subjects = make_noise_rdms(6, stimulus_count);
            if (round_count == 0) {
                measure_median_seconds(state, [&] { return rsa::compare_each(models, subjects, comparator); });
            } else {
                measure_median_seconds(
                    state,
                    [&] { return rsa::bootstrap_with_ceiling(models, subjects, comparator, {.rounds = round_count}); },
                    round_count);
            }
        });
}

/// Five classes in four folds.
void register_decoder_benchmark(const std::string& name, PatternsSize size) {
    register_benchmark(
        format_text("sweep/decode/{}/{}x{}", name, size.item_count, size.feature_count), [=](benchmark::State& state) {
            const Matrix<double> patterns = make_normal_noise(size.item_count, size.feature_count);
            const Labels classes = make_cyclic_labels(size.item_count, 1, 5);
            const std::vector<Fold> folds = hold_out(make_cyclic_labels(size.item_count, 5, 4));
            measure_median_seconds(state, [&] { return decode(patterns, classes, folds, {parse_classifier(name)}); });
        });
}

bool register_sweep_benchmarks() {
    for (const char* name : {"correlation", "spearman", "cosine", "euclidean", "poisson"}) {
        for (const PatternsSize size : {PatternsSize{10, 100}, {92, 20'000}, {2000, 1000}})
            register_distance_benchmark(name, size);
    }
    for (const char* name : {"mahalanobis", "crossnobis", "cv-correlation", "cv-poisson"}) {
        for (const PatternsSize size : {PatternsSize{10, 100}, {200, 1000}}) register_distance_benchmark(name, size);
    }
    for (const char* name : {"spearman", "pearson", "rho-a", "tau-a", "tau-b", "cosine", "whitened-cosine"}) {
        for (const Index stimulus_count : {10, 92, 2000}) register_comparator_benchmark(name, stimulus_count);
        register_comparator_benchmark(name, 92, 100);
    }
    for (const char* name : {"svm", "lda", "correlation", "rls"}) {
        for (const PatternsSize size : {PatternsSize{40, 100}, {1000, 2000}, {2000, 50}})
            register_decoder_benchmark(name, size);
    }
    return true;
}

[[maybe_unused]] const bool sweep_registered = register_sweep_benchmarks();

}  // namespace
}  // namespace dorsal::bench
