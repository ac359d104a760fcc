#pragma once

#include "dorsal/rsa/whitened.hpp"

namespace dorsal::rsa::detail {

/// Returns a comparator whose score is that of `comparator`, which must define `make_operands`, minus its mean score
/// over all permutations of the stimuli. That mean is 0 for a correlation, but for a cosine it depends on both RDMs. As
/// for a correlation, a constant RDM gives NaN.
inline AnyComparator subtract_chance(const AnyComparator& comparator) {
    const auto make_centred_operands = [make_operands = comparator.make_operands](Pairs values) {
        DotProductOperands operands = make_operands(values);
        centre_present_pairs(operands.right, values);
        if ((as_const_array(operands.right) == 0).all()) {
            as_array(operands.left) = not_a_number;
            as_array(operands.right) = not_a_number;
        }
        return operands;
    };
    AnyComparator corrected = [=](Pairs a, Pairs b) {
        return dot(make_centred_operands(a).left, make_centred_operands(b).right);
    };
    corrected.make_operands = make_centred_operands;
    corrected.needs_whole_rdm = comparator.needs_whole_rdm;
    return corrected;
}

}  // namespace dorsal::rsa::detail
