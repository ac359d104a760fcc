#pragma once

#include "dorsal/rsa/rdm.hpp"
#include "dorsal/store/array.hpp"

namespace dorsal {
namespace detail {

/// Ignores NaN.
inline double compute_max_magnitude(const Eigen::Ref<const Matrix<double>>& values) {
    return values.cwiseAbs().maxCoeff<Eigen::PropagateNumbers>();
}

/// Whether the two triangles agree to float32 rounding wherever neither is NaN.
inline bool is_symmetric(const Eigen::Ref<const Matrix<double>>& square) {
    return !((square - square.transpose()).array().abs() > 1e-5 * compute_max_magnitude(square)).any();
}

/// A stack of n vectors of n pairs is also square. `label_count` decides if it fits only one layout. Otherwise a single
/// RDM is identified by symmetry, or by a diagonal that is NaN or negligible relative to the other values.
inline bool is_single_square_rdm(const Array& array, Index label_count = 0) {
    if (array.extents.size() != 2 || array.extents[0] != array.extents[1]) return false;
    const auto values = array.rows();
    const Index stack_condition_count = Rdm::infer_condition_count(values.cols());
    if (stack_condition_count == 0) return true;
    if ((label_count == values.cols()) != (label_count == stack_condition_count)) return label_count == values.cols();
    return is_symmetric(values) || !(values.diagonal().array().abs() > 1e-6 * compute_max_magnitude(values)).any();
}

/// Whether square RDMs are stacked along the last axis, as in MATLAB. If all extents are equal, symmetry decides.
inline bool is_stacked_along_last_axis(const Array& array) {
    const std::vector<Index>& extents = array.extents;
    if (extents.size() != 3 || extents[0] != extents[1]) return false;
    if (extents[1] != extents[2]) return true;
    const auto compute_asymmetry = [&](const std::vector<Index>& axis_order) {
        const std::vector<double> transposed_values = array.transposed(axis_order).values;
        double sum = 0;
        for (std::size_t i = 0; i < transposed_values.size(); ++i)
            sum += std::fmax(0, std::abs(transposed_values[i] - array.values[i]));
        return sum;
    };
    return compute_asymmetry({1, 0, 2}) < compute_asymmetry({0, 2, 1});
}

}  // namespace detail

/// Returns the RDMs in `array`: one or a stack, square or as vectors of pairs.
inline std::vector<Rdm> convert_to_rdms(const Array& array, const std::vector<std::string>& labels = {}) {
    const std::vector<Index>& extents = array.extents;
    std::vector<Rdm> rdms;
    const auto append_rdms = [&](Index rdm_count, Index condition_count) {
        const Index element_count_per_rdm = std::ssize(array.values) / rdm_count;
        for (Index index = 0; index < rdm_count; ++index) {
            const double* first_value = &array.values[index * element_count_per_rdm];
            const auto make_rdm = [&] {
                return condition_count > 0
                           ? Rdm::from_square(matrix_view(first_value, condition_count, condition_count), labels)
                           : Rdm({first_value, first_value + element_count_per_rdm}, labels);
            };
            rdms.push_back(rdm_count > 1 ? with_error_context(format_text("RDM {}", index + 1), make_rdm) : make_rdm());
        }
    };
    if (array.values.empty()) fail("the array is empty: its shape is {}", array.shape());
    if (detail::is_stacked_along_last_axis(array)) return convert_to_rdms(array.transposed({2, 0, 1}), labels);
    if (extents.size() == 1 || (extents.size() == 2 && extents[1] == 1)) {
        append_rdms(1, 0);
    } else if (detail::is_single_square_rdm(array, std::ssize(labels))) {
        append_rdms(1, extents[0]);
    } else if (extents.size() == 2 && Rdm::infer_condition_count(extents[1]) > 0) {
        append_rdms(extents[0], 0);
    } else if (extents.size() == 3 && extents[1] == extents[2]) {
        append_rdms(extents[0], extents[1]);
    } else {
        fail("the array has shape {}; expected an RDM or a stack of RDMs, square or as vectors of pairs",
             array.shape());
    }
    return rdms;
}

}  // namespace dorsal
