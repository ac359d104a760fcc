#pragma once

#include <functional>

#include "dorsal/core/matrix.hpp"

namespace dorsal {

struct LossValue {
    double mean;              ///< Over the batch.
    Matrix<double> gradient;  ///< The gradient of `mean`, with the shape of the outputs.
};

/// Takes a row of outputs and a class index for each example. It runs on the host, because the output matrix is small.
using Loss = std::function<LossValue(const Matrix<double>& outputs, std::span<const Index> classes)>;

inline Matrix<double> log_softmax(Matrix<double> scores) {
    for (Index row = 0; row < scores.rows(); ++row) {
        auto values = scores.row(row).array();
        values -= values.maxCoeff();
        values -= std::log(values.exp().sum());
    }
    return scores;
}

/// The mean negative log-probability of the true class. Raw scores and a LogSoftmax's output give the same result.
struct CrossEntropy {
    LossValue operator()(const Matrix<double>& outputs, std::span<const Index> classes) const {
        const Matrix<double> log_probabilities = log_softmax(outputs);
        const auto batch_size = static_cast<double>(outputs.rows());
        LossValue value{0, log_probabilities.array().exp() / batch_size};
        for (Index row = 0; row < outputs.rows(); ++row) {
            if (classes[row] < 0 || classes[row] >= outputs.cols())
                fail("class index {} is out of range for a network with {} outputs", classes[row], outputs.cols());
            value.mean -= log_probabilities(row, classes[row]) / batch_size;
            value.gradient(row, classes[row]) -= 1 / batch_size;
        }
        return value;
    }
};

}  // namespace dorsal
