#include "dorsal/decode/rls.hpp"

#include <Eigen/Eigenvalues>

#include "dorsal/core/tensor.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

Labels make_cyclic_classes(Index item_count, Index class_count) {
    std::vector<Index> codes = make_indices(item_count);
    for (Index& code : codes) code %= class_count;
    return Labels(codes);
}

/// Noise, with each class shifted along its own axis.
Matrix<double> make_clustered_features(const Labels& classes, Index feature_count, double shift, std::uint64_t seed) {
    Matrix<double> x = make_test_values(seed, classes.size(), feature_count);
    for (Index row = 0; row < x.rows(); ++row) x(row, classes[row]) += shift;
    return x;
}

TEST_CASE("The tridiagonal form gives Eigen's eigenvalues, solutions and inverse, in every instruction set") {
    for (const Index size : {1, 2, 3, 8, 9, 33, 70}) {
        const Matrix<double> x = make_test_values(size, size, 5);
        const Eigen::MatrixXd singular = x.lazyProduct(x.transpose());
        const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> eigen(singular);
        const Eigen::MatrixXd scaled =
            eigen.eigenvectors() * (eigen.eigenvalues().array() + 0.01).inverse().matrix().asDiagonal();
        const Matrix<double> inverse = scaled.lazyProduct(eigen.eigenvectors().transpose());
        for (const InstructionSet instruction_set : get_supported_instruction_sets()) {
            const cpu::Resources resources = Cpu{.instruction_set = instruction_set}.get_resources();
            const cpu::TridiagonalFactorization<double> factorisation(resources,
                                                                      cpu::compute_row_products(resources, x, x));
            CHECK(factorisation.compute_eigenvalue(0) == within_abs(eigen.eigenvalues()[0], 1e-11));
            CHECK(factorisation.compute_eigenvalue(size - 1) == within_abs(eigen.eigenvalues()[size - 1], 1e-11));
            CHECK(factorisation.compute_inverse_diagonal(0.01).isApprox(inverse.diagonal(), 1e-10));
            CHECK(factorisation.solve(Vector<double>::Constant(1, 0.01), Matrix<double>::Identity(size, size))
                      .isApprox(inverse, 1e-10));
        }
    }
}

TEST_CASE("Row products match Eigen's for sizes beyond every block size") {
    const Matrix<double> a = make_test_values(1, GENERATE(32, 403), 171);
    const Matrix<double> b = make_test_values(2, 45, 171);
    const int thread_count = GENERATE(1, 3);
    for (const InstructionSet instruction_set : get_supported_instruction_sets()) {
        const cpu::Resources resources =
            Cpu{.threads = thread_count, .instruction_set = instruction_set}.get_resources();
        CHECK(cpu::compute_row_products(resources, b, a).isApprox(b.lazyProduct(a.transpose()), 1e-13));
        CHECK(cpu::compute_row_products(resources, a, b).isApprox(a.lazyProduct(b.transpose()), 1e-13));
        CHECK(cpu::compute_row_products(resources, a, a).isApprox(a.lazyProduct(a.transpose()), 1e-13));
    }
}

TEST_CASE("Kernel RLS matches scikit-learn, whatever the input's type or offset") {
    const std::vector<double> values = read_reference_values()["kernel_ridge"];
    const auto expected = matrix_view(values.data(), 4, 3);
    const Matrix<double> x = make_test_values(5, 21, 6);
    const Matrix<double> test_features = make_test_values(6, 4, 6);
    const Labels classes = make_cyclic_classes(21, 3);
    const rls::Gaussian kernel{0.9};
    CHECK(rls::fit(x, classes, kernel, 0.01).scores(test_features).isApprox(expected, 1e-11));
    CHECK(
        rls::fit(x.array() + 1e7, classes, kernel, 0.01).scores(test_features.array() + 1e7).isApprox(expected, 1e-11));

    xt::xtensor<float, 2> tensor(std::array<std::size_t, 2>{21, 6});
    std::copy_n(x.data(), x.size(), tensor.data());
    const auto custom_kernel = [&](std::span<const double> a, std::span<const double> b) { return kernel(a, b); };
    CHECK(rls::fit(tensor, classes, custom_kernel, 0.01).scores(test_features.cast<float>()).isApprox(expected, 1e-11));
}

TEST_CASE("Leave-one-out equals refitting without each example") {
    const Labels classes = make_cyclic_classes(26, 3);
    const Matrix<double> x = make_clustered_features(classes, 5, 0.4, 1);
    const auto check_search = [&](const auto& kernels) {
        const auto search = rls::leave_one_out(x, classes, kernels, {.lambdas = rls::logspace(-5, 0, 4)});
        for (Index index = 0; index < search.accuracy.size(); ++index) {
            const auto refit_and_predict = [&](const Fold& fold) {
                // Keeps n lambda equal to its value for all 26 examples.
                const double lambda = search.lambdas.data()[index] * 26 / 25;
                return rls::fit(select_rows(x, fold.train), classes.select(fold.train), kernels[index / 4], lambda)
                    .predict(select_rows(x, fold.test));
            };
            CHECK(search.accuracy.data()[index] ==
                  within_abs(cross_validate(classes, hold_out(Labels(make_indices(26))), refit_and_predict).accuracy));
        }
        CHECK(search.best_accuracy == search.accuracy.maxCoeff());
        CHECK(search.accuracy.minCoeff() < search.best_accuracy);
    };
    check_search(std::vector<rls::Gaussian>{{0.3}, {1}, {3}});
    check_search(std::vector{rls::Linear{}});
}

TEST_CASE("The default grids and tie rule are GURLS's") {
    const Labels classes = make_cyclic_classes(30, 2);
    const Matrix<double> x = make_clustered_features(classes, 4, 5, 2);
    std::vector<double> distances;
    for (Index a = 0; a < 30; ++a) {
        for (Index b = 0; b < a; ++b) distances.push_back((x.row(a) - x.row(b)).norm());
    }
    std::ranges::sort(distances);
    const auto search = rls::leave_one_out(x, classes);
    REQUIRE(search.accuracy.rows() == 26);
    REQUIRE(search.accuracy.cols() == 20);
    CHECK(search.kernels[25].sigma == within_abs(distances[4]));  // Element round(4.35 + 0.5), counting from 1.
    CHECK(search.kernels[1].sigma == within_abs(distances.back()));

    const Eigen::VectorXd values = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(
                                       Eigen::MatrixXd(rls::compute_kernel_matrix(search.kernels[3], x, x)))
                                       .eigenvalues();
    CHECK(search.lambdas(3, 19) == within_abs(values[29] / 30));
    CHECK(search.lambdas(3, 0) == within_abs(2.98e-6 / 30, 1e-15));
    CHECK(search.best_accuracy == 1);
    CHECK(search.best_kernel.sigma == search.kernels[0].sigma);
    CHECK(search.best_lambda == search.lambdas(0, 0));
}

TEST_CASE("Duplicate rows, constant features and more rows than features give finite results") {
    const Labels classes = make_cyclic_classes(40, 2);
    Matrix<double> x = make_clustered_features(classes, 2, 3, 3);
    x.bottomRows(30) = x.topRows(2).replicate(15, 1).eval();
    const auto search = rls::leave_one_out(x, classes);
    CHECK(search.best_accuracy == 1);
    CHECK(rls::fit(x, classes, search.best_kernel, search.best_lambda).scores(x).allFinite());
    CHECK(balanced_accuracy(classes, rls::fit(x, classes, rls::Linear{}, 1e-6).predict(x)) == 1);
    CHECK(rls::leave_one_out(Matrix<double>::Ones(40, 3), classes).lambdas.allFinite());
}

TEST_CASE("Grouped cross-validation detects a simulated effect, and is at chance on noise") {
    const Labels classes = make_cyclic_classes(200, 4);
    const std::vector<Fold> folds = hold_out(make_cyclic_classes(200, 5));
    const auto compute_accuracy = [&](double shift) {
        const Matrix<double> x = make_clustered_features(classes, 8, shift, 4);
        return cross_validate(classes, folds, [&](const Fold& fold) { return rls::predict_fold(x, classes, fold); })
            .accuracy;
    };
    CHECK(compute_accuracy(1.2) > 0.97);
    CHECK(compute_accuracy(0) == within_abs(0.25, 0.1));
    for (const Fold& fold : hold_out(make_stratified_groups(classes, 5)))
        CHECK(classes.select(fold.test).members()[3].size() == 10);
}

TEST_CASE("Predicting the majority class of a 90:10 split has a balanced accuracy of 0.5") {
    std::vector<std::string> true_names(100, "common");
    std::fill_n(true_names.begin(), 10, "rare");
    const Labels predictions(std::vector<std::string>(100, "common"));
    CHECK(balanced_accuracy(Labels(true_names), predictions) == 0.5);
    CHECK(compute_confusion_matrix(Labels(true_names), predictions)(0, 1) == 10);
}

TEST_CASE("Invalid training sets throw an error that names the invalid value") {
    Matrix<double> x = make_test_values(1, 4, 2);
    const Labels classes{"a", "b", "a", "b"};
    CHECK_ERROR(InputError, rls::leave_one_out(x, Labels{"a", "a", "a", "a"}), "classes", "\"a\"");
    CHECK_ERROR(InputError, rls::leave_one_out(x, Labels{"a", "b"}), "4 rows", "2 labels");
    CHECK_ERROR(InputError, rls::fit(x, classes, rls::Linear{}, 0), "lambda", "0");
    CHECK_ERROR(InputError, rls::fit(x, classes, rls::Linear{}, 1).predict(make_test_values(1, 1, 3)), "2 features",
                "3");
    CHECK_ERROR(InputError, require_learnable(classes, hold_out(classes)), "class \"a\"");
    CHECK_ERROR(InputError, hold_out({"x", "x"}), "groups", "\"x\"");
    x(2, 1) = NAN;
    CHECK_ERROR(UndefinedStatisticError, rls::leave_one_out(x, classes), "row 3", "column 2", "NaN");
}

TEST_CASE("Tuning by groups equals refitting without each group") {
    Random random(Seed{8});
    Matrix<double> x(36, 3);
    std::vector<Index> classes;
    std::vector<Index> groups;
    for (Index row = 0; row < x.rows(); ++row) {
        classes.push_back(row % 3);
        groups.push_back(row / 9);
        for (Index column = 0; column < 3; ++column) x(row, column) = random.normal() + (column == row % 3 ? 1 : 0);
    }
    const Labels labels(classes);
    const auto search =
        rls::leave_one_out(x, labels, rls::GaussianFamily{}, {.lambdas = {0.01, 1}, .groups = Labels(groups)});
    for (const Index kernel : {3, 12}) {
        // The search's shift is lambda times all 36 examples; that of a refit is lambda times its 27 examples.
        const auto refit_and_predict = [&](const Fold& fold) {
            return rls::fit(select_rows(x, fold.train), labels.select(fold.train), search.kernels[kernel],
                            0.01 * 36 / 27)
                .predict(select_rows(x, fold.test));
        };
        CHECK(search.accuracy(kernel, 0) ==
              within_abs(cross_validate(labels, hold_out(Labels(groups)), refit_and_predict).accuracy));
    }
}

}  // namespace
}  // namespace dorsal::test
