// The elementwise arithmetic that all backends share. V is a scalar or a SIMD vector type.
//
// Each includer defines DORSAL_INLINE and DORSAL_UNROLL for its own instruction set or device, and includes this in its
// own namespace, so there is no include guard.

template <class V>
DORSAL_INLINE V maximum(V a, V b) {
    return a > b ? a : b;
}

/// The maximum used by pooling: returns NaN if `a` or `b` is NaN.
template <class V>
DORSAL_INLINE V propagating_maximum(V a, V b) {
    return a == a ? maximum(a, b) : a;  // NOLINT(misc-redundant-expression): false for NaN, in vectors too.
}

template <class V>
DORSAL_INLINE V minimum(V a, V b) {
    return a < b ? a : b;
}

template <class V>
DORSAL_INLINE V rectify(V value, Rectifier rectifier) {
    if (rectifier == Rectifier::none) return value;
    return maximum(value, rectifier == Rectifier::absolute ? -value : V{});
}

/// Returns 0 if |cosine| <= 8 epsilon, so that constant input gives exactly zero feature maps.
template <class T, class V>
DORSAL_INLINE V flush_rounding_noise(V cosine) {
    constexpr T noise_threshold = 8 * std::numeric_limits<T>::epsilon();
    return maximum(cosine, -cosine) > noise_threshold ? cosine : V{};
}

/// Clamps `dot_product` to +-`patch_norm`, then scales it. That bound holds for any unit-norm filter, but rounding
/// error from a transform can exceed it where the patch is zero.
template <class T, class V>
DORSAL_INLINE V normalise_dot_product(V dot_product, V patch_norm, T patch_scale) {
    return flush_rounding_noise<T>(maximum(minimum(dot_product, patch_norm), -patch_norm) * patch_scale);
}

template <class V>
DORSAL_INLINE void apply_sum_and_difference(V& a, V& b) {
    const V sum = a + b;
    b = a - b;
    a = sum;
}

/// Cosine and sine transforms along three axes give eight real numbers for each (kt, ky, kx). Multiplying each sine
/// by i converts them into the four complex frequencies (+-kt, +-ky, kx), at which correlation is a product.
template <ButterflyKind Kind, class V>
DORSAL_INLINE void apply_butterfly(V (&v)[8]) {
    if constexpr (Kind == ButterflyKind::fold) {
        DORSAL_UNROLL
        for (Index i = 0; i < 8; i += 2) apply_sum_and_difference(v[i], v[i + 1]);
    }
    if constexpr (Kind == ButterflyKind::to_frequencies) {
        // Two sines give -1 and three -i. Real terms move to even indices, imaginary terms to odd indices.
        const V terms[8] = {v[0], v[1], -v[3], v[2], -v[5], v[4], -v[6], -v[7]};
        DORSAL_UNROLL
        for (Index i = 0; i < 8; ++i) v[i] = terms[i];
    }
    DORSAL_UNROLL
    for (Index i = 0; i < 2; ++i) {
        apply_sum_and_difference(v[i], v[i + 2]);
        apply_sum_and_difference(v[i + 4], v[i + 6]);
        apply_sum_and_difference(v[i], v[i + 4]);
        apply_sum_and_difference(v[i + 2], v[i + 6]);
    }
    if constexpr (Kind == ButterflyKind::to_parities) {
        const V parities[8] = {v[0], v[1], v[3], -v[2], v[5], -v[4], -v[6], -v[7]};
        DORSAL_UNROLL
        for (Index i = 0; i < 8; ++i) v[i] = parities[i];
    }
}
