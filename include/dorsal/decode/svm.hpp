#pragma once

#include "dorsal/core/labels.hpp"
#include "dorsal/cpu/panel.hpp"
#include "dorsal/cpu/products.hpp"
#include "dorsal/cpu/svm_kernels.hpp"

namespace dorsal {
namespace detail {

/// One binary SVM per pair of classes, trained from the examples' Gram matrix. It reuses its buffers, because a
/// searchlight trains millions of small SVMs, and libsvm's allocations alone would take longer than the training.
class OneVsOneSvm {
public:
    struct BinarySvm {
        Index positive_class;
        Index negative_class;
        Range terms;           ///< In `examples` and `weights`.
        Index positive_count;  ///< The number of leading terms that belong to the positive class.
        double bias;
    };

    explicit OneVsOneSvm(InstructionSet instruction_set) : instruction_set_(instruction_set) {}

    /// `examples_by_class` lists each class's examples, which index the rows and columns of `gram_matrix`.
    void train(cpu::StridedRows<const double> gram_matrix, const std::vector<std::vector<Index>>& examples_by_class,
               double cost, double tolerance) {
        if (!(cost > 0) || !(tolerance > 0))
            fail("the SVM cost and tolerance must be positive; got cost={:g}, tolerance={:g}", cost, tolerance);
        binary_svms.clear();
        examples.clear();
        votes_.resize(examples_by_class.size());
        Index max_example_count = 0;
        for (Index a = 0; a < std::ssize(examples_by_class); ++a) {
            for (Index b = a + 1; b < std::ssize(examples_by_class); ++b) {
                if (examples_by_class[a].empty() || examples_by_class[b].empty()) continue;
                const Index first_term = std::ssize(examples);
                for (const Index class_index : {a, b})
                    examples.insert(examples.end(), examples_by_class[class_index].begin(),
                                    examples_by_class[class_index].end());
                binary_svms.push_back({a, b, {first_term, std::ssize(examples)}, std::ssize(examples_by_class[a]), 0});
                max_example_count = std::max(max_example_count, binary_svms.back().terms.size());
            }
        }
        weights.assign(examples.size(), 0);
        // With one SVM per SIMD lane, the cost of an iteration is quadratic in the number of examples.
        const bool is_lane_per_svm = max_example_count <= 16 && binary_svms.size() > 2;
        for (Index first_svm = 0; first_svm < std::ssize(binary_svms);
             first_svm += is_lane_per_svm ? DORSAL_DISPATCH(instruction_set_, lanes<double>) : 1)
            solve_batch(first_svm, is_lane_per_svm,
                        is_lane_per_svm ? max_example_count : binary_svms[first_svm].terms.size(), gram_matrix, cost,
                        tolerance);
    }

    /// `get_product(svm_index)` returns the dot product of the test pattern with that SVM's weighted examples.
    /// A tie goes to the first class.
    template <class GetProduct>
    Index predict_by_vote(const GetProduct& get_product) {
        std::ranges::fill(votes_, 0);
        for (Index svm_index = 0; svm_index < std::ssize(binary_svms); ++svm_index) {
            const BinarySvm& binary_svm = binary_svms[svm_index];
            const int positive_vote = get_product(svm_index) + binary_svm.bias > 0 ? 1 : 0;
            votes_[binary_svm.positive_class] += positive_vote;
            votes_[binary_svm.negative_class] += 1 - positive_vote;
        }
        return std::ranges::max_element(votes_) - votes_.begin();
    }

    std::vector<BinarySvm> binary_svms;
    std::vector<Index> examples;
    std::vector<double> weights;  ///< Signed dual coefficients.

private:
    /// Solves SVM `first_svm` or, if `is_lane_per_svm`, one SVM per SIMD lane starting with it.
    void solve_batch(Index first_svm, bool is_lane_per_svm, Index example_count,
                     cpu::StridedRows<const double> gram_matrix, double cost, double tolerance) {
        const Index lanes = DORSAL_DISPATCH(instruction_set_, lanes<double>);
        const Index vector_count = is_lane_per_svm ? example_count : ceil_div(example_count, lanes);
        const Index stride = is_lane_per_svm ? lanes : 1;  // From one example to the next.
        const Index svm_count = std::min(stride, std::ssize(binary_svms) - first_svm);
        enum Row {
            diagonal,
            upper_bounds,
            lower_bounds,
            gradients,
            coefficients,
            biases,
            scratch,
            kernel = scratch + 2
        };
        const Index width = vector_count * lanes;
        workspace_.resize(1, (kernel + example_count) * width);
        const auto get_row = [&](Index row_index) { return workspace_[0] + row_index * width; };
        std::fill(get_row(0), get_row(kernel + example_count), 0);
        for (Index lane = 0; lane < svm_count; ++lane) {
            const BinarySvm& binary_svm = binary_svms[first_svm + lane];
            const Index* const example_indices = &examples[binary_svm.terms.begin];
            for (Index a = 0; a < binary_svm.terms.size(); ++a) {
                const Index offset = a * stride + lane;
                for (Index b = 0; b < binary_svm.terms.size(); ++b)
                    get_row(kernel + a)[b * stride + lane] =
                        gram_matrix.data[example_indices[a] * gram_matrix.step + example_indices[b]];
                get_row(diagonal)[offset] = get_row(kernel + a)[offset];
                get_row(gradients)[offset] = a < binary_svm.positive_count ? 1 : -1;
                get_row(a < binary_svm.positive_count ? upper_bounds : lower_bounds)[offset] =
                    get_row(gradients)[offset] * cost;
            }
        }
        const auto run_solver = is_lane_per_svm ? DORSAL_DISPATCH(instruction_set_, solve_svm<true>)
                                                : DORSAL_DISPATCH(instruction_set_, solve_svm<false>);
        if (!run_solver({vector_count, get_row(kernel), get_row(diagonal), get_row(upper_bounds), get_row(lower_bounds),
                         get_row(gradients), get_row(coefficients), get_row(scratch), get_row(biases), tolerance}))
            fail<UndefinedStatisticError>(
                "the SVM did not converge with cost {:g}; standardise the features, or lower the cost", cost);
        for (Index lane = 0; lane < svm_count; ++lane) {
            BinarySvm& binary_svm = binary_svms[first_svm + lane];
            binary_svm.bias = get_row(biases)[lane];
            for (Index a = 0; a < binary_svm.terms.size(); ++a)
                weights[binary_svm.terms.begin + a] = get_row(coefficients)[a * stride + lane];
        }
    }

    InstructionSet instruction_set_;
    cpu::Panel<double> workspace_;
    std::vector<int> votes_;
};

}  // namespace detail

/// One-versus-one, with a bias and the hinge loss: scikit-learn's SVC(kernel="linear").
struct LinearSvm {
    double cost = 1;
    double tolerance = 1e-3;

    std::vector<Index> operator()(const Matrix<double>& train, const Labels& classes, const Matrix<double>& test,
                                  const Cpu& backend) const {
        const Matrix<double> gram_matrix = compute_gram_matrix(backend, train, train);
        detail::OneVsOneSvm svm(backend.instruction_set);
        svm.train({gram_matrix.data(), gram_matrix.cols()}, classes.members(), cost, tolerance);
        Matrix<double> normals = Matrix<double>::Zero(std::ssize(svm.binary_svms), train.cols());
        for (Index svm_index = 0; svm_index < normals.rows(); ++svm_index) {
            for (Index term = svm.binary_svms[svm_index].terms.begin; term < svm.binary_svms[svm_index].terms.end;
                 ++term)
                normals.row(svm_index) += svm.weights[term] * train.row(svm.examples[term]);
        }
        const Matrix<double> decision_values = compute_gram_matrix(backend, test, normals);
        std::vector<Index> predicted(test.rows());
        for (Index row = 0; row < test.rows(); ++row)
            predicted[row] = svm.predict_by_vote([&](Index svm_index) { return decision_values(row, svm_index); });
        return predicted;
    }
};

}  // namespace dorsal
