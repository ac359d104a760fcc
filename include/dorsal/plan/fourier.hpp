#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "dorsal/core/index.hpp"

// The Fourier transform used by frequency-domain filtering, as small real matrices.
//
// A tile of even length N has the N/2 frequencies w = 2 pi (k + 1/2) / N. The half-bin offset removes the DC and
// Nyquist special cases, and changes only the wrapped outputs, which are discarded. Positions p are relative to the
// signal's centre, so cosines depend only on its even part, x(p) + x(-p), and sines on its odd part. That halves the
// work.

namespace dorsal {

/// The 8-point butterflies of frequency-domain filtering. A parity index is 4 * (odd in time) + 2 * (odd in rows) +
/// (odd in columns).
enum class ButterflyKind {
    fold,            ///< Between 8 mirrored cells, upper indices first, and their 8 parities, in either direction.
    to_frequencies,  ///< From 8 parities' spectra to the real and imaginary parts of 4 frequencies.
    to_parities,     ///< The inverse of `to_frequencies`, multiplied by 4.
};

}  // namespace dorsal

namespace dorsal::plan {

/// Returns the number of cell pairs in a signal folded at its centre. Pair h consists of cells h and length - 1 - h.
constexpr Index get_folded_length(Index length) {
    return (length + 1) / 2;
}

/// Returns the index of one cell of a folded `pair`: the upper cell if `corner_bit` is 0, otherwise the lower cell.
constexpr Index get_mirrored_index(Index pair, Index length, Index corner_bit) {
    return corner_bit != 0 ? pair : length - 1 - pair;
}

template <class T>
class FourierMatrices {
public:
    /// frequencies x pairs: from a folded signal of `length` cells to its spectrum in a tile of `tile_length` cells.
    static FourierMatrices make_forward(Index tile_length, Index length) { return {tile_length, length, false, 1}; }

    /// pairs x frequencies: from a spectrum to the even and odd parts of the tile's central `length` cells.
    static FourierMatrices make_inverse(Index tile_length, Index length, double gain = 1) {
        return {tile_length, length, true, gain};
    }

    Index rows() const { return row_count_; }
    Index cols() const { return column_count_; }

    /// Returns a row-major matrix: the cosines for `parity` 0, the sines for `parity` 1.
    const T* operator[](Index parity) const { return values_.data() + parity * row_count_ * column_count_; }

private:
    FourierMatrices(Index tile_length, Index length, bool is_inverse, double overall_gain)
        : row_count_(is_inverse ? get_folded_length(length) : tile_length / 2),
          column_count_(is_inverse ? tile_length / 2 : get_folded_length(length)),
          values_(2 * row_count_ * column_count_) {
        const auto period = static_cast<double>(tile_length);
        for (Index index = 0; index < row_count_ * column_count_; ++index) {
            const Index frequency = is_inverse ? index % column_count_ : index / column_count_;
            const Index twice_position = length - 1 - 2 * (is_inverse ? index / column_count_ : index % column_count_);
            const double angle =
                std::numbers::pi * static_cast<double>((2 * frequency + 1) * twice_position) / period / 2;
            // Folding counts the centre cell twice.
            const double gain = overall_gain * (is_inverse ? 2 / period : twice_position == 0 ? 0.5 : 1.0);
            values_[index] = static_cast<T>(gain * std::cos(angle));
            values_[row_count_ * column_count_ + index] = static_cast<T>(gain * std::sin(angle));
        }
    }

    Index row_count_;
    Index column_count_;
    std::vector<T> values_;
};

}  // namespace dorsal::plan
