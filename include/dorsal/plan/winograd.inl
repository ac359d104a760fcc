// Winograd's F(4 x 4, 3 x 3) (Lavin and Gray 2016): Y = A' [(G g G') * (B' d B)] A.
//
// Each includer defines DORSAL_INLINE and includes this in its own namespace, so there is no include guard.

/// Multiplies `v` by the matrix `Kind`, in place.
template <WinogradMatrix Kind, class T, class V>
DORSAL_INLINE void apply_winograd_1d(V (&v)[6]) {
    const V a = v[0];
    const V b = v[1];
    const V c = v[2];
    const V d = v[3];
    const V e = v[4];
    if constexpr (Kind == WinogradMatrix::input) {
        v[0] = T(4) * a - T(5) * c + e;
        v[1] = (e - T(4) * c) + (d - T(4) * b);
        v[2] = (e - T(4) * c) - (d - T(4) * b);
        v[3] = (e - c) + T(2) * (d - b);
        v[4] = (e - c) - T(2) * (d - b);
        v[5] = T(4) * b - T(5) * d + v[5];
    } else if constexpr (Kind == WinogradMatrix::output) {
        v[0] = a + (b + c) + (d + e);
        v[1] = (b - c) + T(2) * (d - e);
        v[2] = (b + c) + T(4) * (d + e);
        v[3] = (b - c) + T(8) * (d - e) + v[5];
    } else if constexpr (Kind == WinogradMatrix::output_gradient) {
        v[1] = (a + c) + (b + d);
        v[2] = (a + c) - (b + d);
        v[3] = (a + T(4) * c) + (T(2) * b + T(8) * d);
        v[4] = (a + T(4) * c) - (T(2) * b + T(8) * d);
        v[5] = d;
    } else if constexpr (Kind == WinogradMatrix::filter) {
        v[0] = a * T(0.25);
        v[1] = (a + c + b) * T(-1.0 / 6);
        v[2] = (a + c - b) * T(-1.0 / 6);
        v[3] = (a + T(4) * c + T(2) * b) * T(1.0 / 24);
        v[4] = (a + T(4) * c - T(2) * b) * T(1.0 / 24);
        v[5] = c;
    } else {
        v[0] = a * T(0.25) - (b + c) * T(1.0 / 6) + (d + e) * T(1.0 / 24);
        v[1] = (c - b) * T(1.0 / 6) + (d - e) * T(1.0 / 12);
        v[2] = (d + e - b - c) * T(1.0 / 6) + v[5];
    }
}
