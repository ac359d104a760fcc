// Transforms tiles for plan/winograd.inl.

#include "dorsal/plan/winograd.inl"

template <WinogradMatrix Kind, class T, Index Lanes>
DORSAL_INLINE void transform_winograd_channels(const WinogradTile<T>& tile, Index channel) {
    using V = Vec<T, Lanes>;
    constexpr Index input_side = get_input_side(Kind);
    constexpr Index output_side = get_output_side(Kind);
    const bool is_full_input = tile.input.rows == Range{0, input_side} && tile.input.columns == Range{0, input_side};
    const bool is_full_output =
        tile.output.rows == Range{0, output_side} && tile.output.columns == Range{0, output_side};
    for (; channel + Lanes <= tile.channel_count; channel += Lanes) {
        V intermediate[6][6];
        DORSAL_UNROLL
        for (Index y = 0; y < input_side; ++y) {
            V line[6] = {};
            DORSAL_UNROLL
            for (Index x = 0; x < input_side; ++x) {
                if (is_full_input || (tile.input.rows.contains(y) && tile.input.columns.contains(x)))
                    line[x] =
                        load<V>(tile.input.data + ((y - tile.input.rows.begin) * tile.input.row_step +
                                                   (x - tile.input.columns.begin) * tile.input.cell_step + channel));
            }
            apply_winograd_1d<Kind, T>(line);
            DORSAL_UNROLL
            for (Index x = 0; x < output_side; ++x) intermediate[x][y] = line[x];
        }
        const V bias = Kind == WinogradMatrix::output && tile.bias != nullptr ? load<V>(tile.bias + channel) : V{};
        DORSAL_UNROLL
        for (Index x = 0; x < output_side; ++x) {
            DORSAL_UNROLL
            for (Index y = input_side; y < 6; ++y) intermediate[x][y] = V{};
            apply_winograd_1d<Kind, T>(intermediate[x]);
            DORSAL_UNROLL
            for (Index y = 0; y < output_side; ++y) {
                if (is_full_output || (y < tile.output.rows.end && x < tile.output.columns.end))
                    store(tile.output.data + y * tile.output.row_step + x * tile.output.cell_step + channel,
                          Kind == WinogradMatrix::output ? intermediate[x][y] + bias : intermediate[x][y]);
            }
        }
    }
    if constexpr (Lanes > 1) transform_winograd_channels<Kind, T, 1>(tile, channel);
}

template <class T, WinogradMatrix Kind>
DORSAL_KERNEL void transform_winograd_tile(const WinogradTile<T>& arguments) {
    const WinogradTile<T> tile = arguments;
    transform_winograd_channels<Kind, T, lanes<T>>(tile, 0);
}
