#include "dorsal/decode/decoder.hpp"

#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("Classifiers predict as scikit-learn and their definitions do") {
    const auto [name, feature_count] = GENERATE(table<std::string, Index>({{"narrow", 6}, {"wide", 90}}));
    const nlohmann::json expected = read_reference_values()["classifiers"][name];
    Matrix<double> x = make_test_values(72, 140, feature_count);
    std::vector<std::string> names;
    for (Index row = 0; row < 140; ++row) {
        for (Index column = 0; column < feature_count; ++column) x(row, column) *= static_cast<double>(1 + column % 5);
        x.row(row) += 0.5 * make_test_values(73, 4, feature_count).row(row % 4);
        if (row < 41) names.emplace_back(std::array{"dog", "ant", "cat", "bee"}[row % 4]);
    }
    const auto predict_initials = [&](const Decoder& decoder, double offset = 0) {
        const Labels predicted =
            decoder.predict(x.topRows(41).array() + offset, Labels(names), x.bottomRows(99).array() + offset);
        std::string initials;
        for (Index item = 0; item < predicted.size(); ++item) initials += predicted.name_of(item)[0];
        return initials;
    };
    CHECK(predict_initials({LinearSvm{1, 1e-8}, false}) == expected["svm"].get<std::string>());
    CHECK(predict_initials({LinearSvm{}, false}, 1e7) == expected["svm"].get<std::string>());
    CHECK(predict_initials({LinearSvm{0.3, 1e-8}, true, 5}) == expected["pca_svm"].get<std::string>());
    CHECK(predict_initials({Lda{}}) == expected["lda"].get<std::string>());
    CHECK(predict_initials({NearestCorrelation{}}) == expected["correlation"].get<std::string>());
}

TEST_CASE("Each binary SVM satisfies the KKT conditions, solved singly or in a batch of any sizes") {
    constexpr double cost = 0.5;
    const auto [example_count, class_count] =
        GENERATE(table<Index, Index>({{2, 2}, {9, 2}, {23, 6}, {31, 4}, {70, 3}}));
    const Matrix<double> x = make_test_values(5, example_count, 4);
    const Matrix<double> gram_matrix = x.lazyProduct(x.transpose());
    for (const InstructionSet instruction_set : get_supported_instruction_sets()) {
        dorsal::detail::OneVsOneSvm svm(instruction_set);
        svm.train({gram_matrix.data(), example_count}, make_cyclic_labels(example_count, 1, class_count).members(),
                  cost, 1e-9);
        REQUIRE(std::ssize(svm.binary_svms) == class_count * (class_count - 1) / 2);
        for (const auto& binary_svm : svm.binary_svms) {
            Vector<double> weights = Vector<double>::Zero(example_count);
            for (Index term = binary_svm.terms.begin; term < binary_svm.terms.end; ++term)
                weights[svm.examples[term]] = svm.weights[term];
            CHECK(weights.sum() == within_abs(0, 1e-12));
            for (Index term = binary_svm.terms.begin; term < binary_svm.terms.end; ++term) {
                const Index example = svm.examples[term];
                const double label = example % class_count == binary_svm.positive_class ? 1 : -1;
                const double relative_weight = label * weights[example] / cost;
                const double margin = label * (gram_matrix.row(example).dot(weights) + binary_svm.bias);
                CHECK(relative_weight >= 0);
                CHECK(relative_weight <= 1);
                CHECK((relative_weight == 1 || margin > 1 - 1e-8));
                CHECK((relative_weight == 0 || margin < 1 + 1e-8));
            }
        }
    }
}

TEST_CASE("Every classifier detects a simulated effect, and is at chance on noise") {
    const Decoder decoder{parse_classifier(GENERATE("svm", "lda", "correlation", "rls")), true, GENERATE(0, 10)};
    const Labels classes = make_cyclic_labels(60, 1, 3);
    const std::vector<Fold> folds = hold_out(make_cyclic_labels(60, 12, 5));
    ResamplingDistribution null_accuracies;
    for (std::uint64_t seed = 0; seed < 10; ++seed)
        null_accuracies.values.push_back(decode(make_test_values(seed, 60, 80), classes, folds, decoder).accuracy);
    CHECK(null_accuracies.mean() == within_abs(1.0 / 3, 0.07));
    Matrix<double> x = make_test_values(1, 60, 80);
    for (Index row = 0; row < 60; ++row) x.row(row) += make_test_values(20, 3, 80).row(row % 3);
    x.col(5).setConstant(2);
    CHECK(decode(1e-13 * x, classes, folds, decoder).accuracy > 0.95);
}

TEST_CASE("Scaling and PCA are independent of the test trials") {
    const Matrix<double> train = make_test_values(1, 30, 8);
    Matrix<double> test = make_test_values(2, 40, 8);
    const Decoder decoder{.components = 3};
    const Labels baseline = decoder.predict(train, make_cyclic_labels(30, 1, 3), test);
    test.row(39) *= 1e6;
    const Labels with_outlier = decoder.predict(train, make_cyclic_labels(30, 1, 3), test);
    for (Index item = 0; item < 39; ++item) CHECK(baseline[item] == with_outlier[item]);
}

TEST_CASE("Cross-condition decoding distinguishes a shared code from condition-specific codes") {
    const Labels classes = make_cyclic_labels(48, 1, 2);
    const Labels views = make_cyclic_labels(48, 2, 2);
    const std::vector<Fold> folds = hold_out(classes.crossed_with(views).instances());
    REQUIRE(folds.size() == 12);
    Matrix<double> x = make_test_values(1, 48, 3);
    for (Index row = 0; row < 48; ++row) x(row, 0) += classes[row] == views[row] ? 5 : 0;
    CHECK(decode(x, classes, transfer(folds, views, {"0"}, {"0"})).accuracy == 1);
    CHECK(decode(x, classes, transfer(folds, views, {"0"}, {"1"})).accuracy == 0);
    CHECK_ERROR(InputError, transfer(folds, views, {"side"}, {"1"}), "side", "0, 1");
}

TEST_CASE(
    "Label permutation controls the false positive rate, even when runs differ in their classes and their baselines") {
    const Labels runs = make_cyclic_labels(24, 6, 4);
    std::vector<Index> codes = make_indices(24);
    for (Index& code : codes) code = (code % 6 < 4 ? code / 6 : code / 6 + 1) % 2;
    const Labels classes(codes);
    const Decoder decoder{Lda{}, true, 0, Cpu{.threads = 1}};
    Index rejection_count = 0;
    for (std::uint64_t study = 0; study < 100; ++study) {
        Matrix<double> x = make_test_values(study, 24, 3);
        for (Index row = 0; row < 24; ++row) x(row, 0) += static_cast<double>(runs[row] % 2) * 3;
        rejection_count +=
            permute_labels(x, classes, hold_out(runs), decoder, {.rounds = 39, .seed = Seed{study}}).p <= 0.05 ? 1 : 0;
    }
    CHECK(rejection_count <= 10);
    Matrix<double> x = make_test_values(1, 24, 3);
    for (Index row = 0; row < 24; ++row) x(row, 1) += static_cast<double>(classes[row]) * 3;
    CHECK(permute_labels(x, classes, hold_out(runs), decoder, {.rounds = 99}).p == within_abs(0.01));
}

}  // namespace
}  // namespace dorsal::test
