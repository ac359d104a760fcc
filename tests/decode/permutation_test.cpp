// Decoding when the trials of a run or a block share their class.

#include "dorsal/decode/decoder.hpp"
#include "rsa/simulated_noise.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("Single-class runs are permuted as units") {
    const Labels classes = make_cyclic_labels(48, 6, 2);
    Random random(Seed{1});
    Matrix<double> patterns = draw_normal_matrix(48, 20, random);
    for (Index trial = 0; trial < 48; ++trial) patterns.row(trial).array() += 2 * static_cast<double>(classes[trial]);
    const stats::PermutationTest test =
        permute_labels(patterns, classes, hold_out(make_cyclic_labels(48, 6, 8)), {}, {.rounds = 200});
    CHECK(test.score == 1);
    CHECK(test.p == within_abs(2.0 / 70, 0.025));  // Two of the 70 assignments of four runs to each class.
}

TEST_CASE("Noise decodes at chance when each run has one class") {
    const Decoder decoder{parse_classifier(GENERATE("svm", "rls"))};
    Random random(Seed{2});
    ResamplingDistribution accuracies;
    while (accuracies.values.size() < 8) {
        const Matrix<double> noise = draw_normal_matrix(36, 200, random);
        accuracies.values.push_back(
            decode(noise, make_cyclic_labels(36, 3, 2), hold_out(make_cyclic_labels(36, 3, 12)), decoder).accuracy);
    }
    CHECK(accuracies.mean() == within_abs(0.5, 0.1));
}

TEST_CASE("Blocks with correlated noise are permuted as units, which controls the false positive rate") {
    const Labels classes = make_cyclic_labels(96, 6, 2);
    const std::vector<Fold> folds = hold_out(make_cyclic_labels(96, 24, 4));
    const Decoder decoder{NearestCorrelation{}, false, 0, Cpu{.threads = 1}};
    Random random(Seed{3});
    const auto draw_volumes = [&](double effect) {
        const Matrix<double> block_noise = draw_normal_matrix(16, 6, random);
        Matrix<double> volumes = 0.5 * draw_normal_matrix(96, 6, random);
        for (Index trial = 0; trial < 96; ++trial) {
            volumes.row(trial) += block_noise.row(trial / 6);
            volumes(trial, classes[trial]) += effect;
        }
        return volumes;
    };
    CHECK(choose_permutation_scheme(draw_volumes(0), classes, folds).unit == PermutationUnit::block);
    CHECK(choose_permutation_scheme(draw_normal_matrix(96, 6, random), classes, folds).unit == PermutationUnit::trial);
    Index rejection_count = 0;
    for (std::uint64_t study = 0; study < 100; ++study) {
        const ResamplingOptions options{.rounds = 39, .seed = Seed{study}, .threads = 1};
        rejection_count += permute_labels(draw_volumes(0), classes, folds, decoder, options).p <= 0.05 ? 1 : 0;
    }
    CHECK(rejection_count <= 10);
    CHECK(permute_labels(draw_volumes(5), classes, folds, decoder, {.rounds = 199}).p < 0.02);
}

}  // namespace
}  // namespace dorsal::test
