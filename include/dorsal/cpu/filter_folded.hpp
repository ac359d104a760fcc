#pragma once

#include "dorsal/cpu/responses.hpp"

namespace dorsal::cpu {

/// Folded filtering of a single-channel input. Consecutive frames fill the lanes of a vector, so neither the frame
/// width nor the filter count has to be a multiple of the lane count, and pooling needs no shuffles.
template <class T>
class FoldedFilter {
public:
    FoldedFilter(const Resources& resources, const HostMap<T>& input, const ResponseWriter<T>& responses)
        : resources_(resources),
          input_(input),
          responses_(responses),
          lane_count_(DORSAL_DISPATCH(resources.instruction_set, lanes<T>)) {
        const FilterDescriptor& bank = responses.get_descriptor();
        auto split = plan::split_by_parity(responses.get_weights(0), bank.filter_count, bank.window);
        terms_ = std::move(split.terms);
        for (Index parity = 0; parity < 4; ++parity) {
            const auto& parts = split.parts[parity];
            // A missing part is read as part 0 with sign 0, so part 0 must exist.
            const Index part_count = round_up(std::max<Index>(std::ssize(parts), parity == 0 ? 1 : 0), 3);
            FoldedParity<T>& parity_parts = parities_[parity];
            parity_parts = {part_count, make_taps(parity), std::vector<T>(bank.window.count_cells() * part_count)};
            for (Index part = 0; part < std::ssize(parts); ++part) {
                for (Index tap = 0; tap < std::ssize(parts[part]); ++tap)
                    parity_parts.weights[tap * part_count + part] = parts[part][tap];
            }
            for (Index filter = 0; filter < bank.filter_count; ++filter) {
                plan::PartTerm<T>& term = terms_[filter][parity];
                term = {term.sign == 0 ? 0 : term.part_index + total_part_count_,
                        term.sign * responses.get_gains()[filter]};
            }
            total_part_count_ += part_count;
        }
    }

    void run() const {
        const BatchLayout& output_layout = responses_.get_layout();
        const Window window = responses_.get_descriptor().window;
        const Index row_size = tile_width * output_layout.channels * lane_count_;
        const Index input_width = tile_width + window.space - 1;
        const Index tile_column_count = ceil_div(output_layout.width, tile_width);
        const Index column_step = round_up(ceil_div(output_layout.width, tile_column_count), 4);
        auto frames =
            resources_.allocate_scratch<T>((tile_height + window.space - 1) * input_width * get_input_frame_count());
        auto folded_rows = resources_.allocate_scratch<T>(window.time * window.space * get_line_step());
        auto part_sums = resources_.allocate_scratch<T>(4 * total_part_count_ * lane_count_);
        auto scales = resources_.allocate_scratch<T>(tile_width * lane_count_);
        auto values = resources_.allocate_scratch<T>(tile_height * row_size);
        auto row_buffer = resources_.allocate_scratch<T>(row_size);
        auto pooled = resources_.allocate_scratch<T>(get_max_target_width() * output_layout.channels * lane_count_);

        parallel_for(resources_.thread_count, ceil_div(input_.layout.frames() - window.time + 1, lane_count_),
                     [&](Index frame_block, Index worker) {
                         WorkerState state{frame_block * lane_count_,
                                           {},
                                           frames[worker],
                                           folded_rows[worker],
                                           part_sums[worker],
                                           scales[worker],
                                           row_buffer[worker],
                                           pooled[worker]};
                         for (Index lane = 0; lane < lane_count_; ++lane) {
                             const Index frame = responses_.find_output_frame(state.first_frame + lane);
                             if (frame < 0) continue;
                             if (state.segments.empty() || state.segments.back().lanes.end != lane)
                                 state.segments.push_back({{lane, lane}, frame});
                             ++state.segments.back().lanes.end;
                         }
                         for (Index y = 0; y < output_layout.height; y += tile_height) {
                             for (Index x = 0; x < output_layout.width; x += column_step) {
                                 const FrameBlock<T> tile{values[worker],
                                                          {y, std::min(y + tile_height, output_layout.height)},
                                                          {x, std::min(x + column_step, output_layout.width)},
                                                          row_size,
                                                          output_layout.channels * lane_count_};
                                 filter_tile(tile, state);
                                 for (const auto& target : responses_.get_targets()) pool_tile(tile, target, state);
                             }
                         }
                     });
    }

private:
    static constexpr Index tile_height = 16;
    static constexpr Index tile_width = 24;

    /// Lanes that hold consecutive output frames. Between segments, windows straddle two clips.
    struct LaneSegment {
        Range lanes;
        Index first_output;
    };

    struct WorkerState {
        Index first_frame;
        std::vector<LaneSegment> segments;
        T* frames;
        T* folded_rows;
        T* part_sums;
        T* scales;
        T* row_buffer;
        T* pooled;
    };

    /// Returns the number of input frames that one vector of output frames reads, rounded up to a multiple of 4.
    Index get_input_frame_count() const {
        return round_up(lane_count_ + responses_.get_descriptor().window.time - 1, 4);
    }

    Index get_line_step() const { return (tile_width + responses_.get_descriptor().window.space) * lane_count_; }

    /// Returns the taps in the order of a part's weights. The even lines come first, then the odd ones.
    std::vector<FoldedTap> make_taps(Index parity) const {
        const auto [side, frame_count] = responses_.get_descriptor().window;
        const Index first_line = parity < 2 ? 0 : frame_count * plan::get_parity_length(side, 0);
        std::vector<FoldedTap> taps;
        for (Index line = first_line; line < first_line + frame_count * plan::get_parity_length(side, parity / 2);
             ++line) {
            for (Index pair = 0; pair < plan::get_parity_length(side, parity % 2); ++pair) {
                taps.push_back({line * get_line_step() + pair * lane_count_,
                                line * get_line_step() + (side - 1 - pair) * lane_count_});
            }
        }
        return taps;
    }

    Index get_max_target_width() const {
        Index width = 0;
        for (const auto& target : responses_.get_targets()) width = std::max(width, target.map->layout.width);
        return width;
    }

    void filter_tile(const FrameBlock<T>& tile, const WorkerState& state) const {
        const auto transpose = DORSAL_DISPATCH(resources_.instruction_set, transpose<T, false>);
        const FilterDescriptor& bank = responses_.get_descriptor();
        const BatchLayout& input_layout = input_.layout;
        const BatchLayout& output_layout = responses_.get_layout();
        const Index cell_count = round_up(tile.columns.size(), 4);
        const Index halo = bank.window.space - 1;
        const Index row_step = (cell_count + halo) * get_input_frame_count();
        const Index frame_count = std::min(get_input_frame_count(), input_layout.frames() - state.first_frame);

        // Padding lanes and cells are computed and discarded. Zeroing them avoids slow denormal arithmetic.
        if (frame_count < get_input_frame_count() || cell_count > tile.columns.size())
            std::fill_n(state.frames, (tile.rows.size() + halo) * row_step, T(0));
        std::fill_n(state.scales, cell_count * lane_count_, T(0));
        const T* origin = input_.values.data() + state.first_frame * input_layout.get_frame_size() +
                          tile.rows.begin * input_layout.width + tile.columns.begin;
        for (Index y = 0; y < tile.rows.size() + halo; ++y) {
            transpose({origin + y * input_layout.width, input_layout.get_frame_size()},
                      {state.frames + y * row_step, get_input_frame_count()}, frame_count, tile.columns.size() + halo);
        }
        for (Index y = 0; y < tile.rows.size(); ++y) {
            for (const LaneSegment& segment : state.segments) {
                if (!bank.response.normalised) break;
                const T* scales = responses_.get_patch_scales(segment.first_output) +
                                  (tile.rows.begin + y) * output_layout.width + tile.columns.begin;
                transpose({scales, output_layout.height * output_layout.width},
                          {state.scales + segment.lanes.begin, lane_count_}, segment.lanes.size(), tile.columns.size());
            }
            DORSAL_DISPATCH(resources_.instruction_set, filter_folded_row<T>)
            ({.input = {state.frames + y * row_step,
                        {0, bank.window.space},
                        {0, cell_count + halo},
                        row_step,
                        get_input_frame_count()},
              .window = bank.window,
              .cell_count = cell_count,
              .parities = parities_.data(),
              .part_count = total_part_count_,
              .terms = terms_.data(),
              .filter_count = bank.filter_count,
              .rectifier = bank.response.rectifier,
              .biases = responses_.get_biases().data(),
              .patch_scales = bank.response.normalised ? state.scales : nullptr,
              .folded_rows = state.folded_rows,
              .line_step = get_line_step(),
              .part_sums = state.part_sums,
              .output = tile.data + y * tile.row_step});
        }
    }

    /// Pools with frames still in the lanes, and then transposes only the much smaller result into frames.
    void pool_tile(const FrameBlock<T>& tile, const PoolTarget<Buffer<T>>& target, const WorkerState& state) const {
        const auto transpose_and_merge = DORSAL_DISPATCH(resources_.instruction_set, transpose<T, true>);
        const FrameBlock<T> output_block = responses_.get_target_block(target, tile, 0);
        const Index frame_size = target.map->layout.get_frame_size();
        for (Index y = 0; y < output_block.rows.size(); ++y) {
            const Range row{output_block.rows.begin + y, output_block.rows.begin + y + 1};
            responses_.pool_into_target(target, tile, {state.pooled, row, output_block.columns, 0, tile.cell_step},
                                        tile.cell_step, false, state.row_buffer);
            for (const LaneSegment& segment : state.segments) {
                T* destination = output_block.data + segment.first_output * frame_size + y * output_block.row_step;
                for (Index x = 0; x < output_block.columns.size(); ++x) {
                    transpose_and_merge({state.pooled + x * tile.cell_step + segment.lanes.begin, lane_count_},
                                        {destination + x * output_block.cell_step, frame_size},
                                        responses_.get_descriptor().filter_count, segment.lanes.size());
                }
            }
        }
    }

    const Resources& resources_;
    const HostMap<T>& input_;
    const ResponseWriter<T>& responses_;
    Index lane_count_;
    std::array<FoldedParity<T>, 4> parities_;
    Index total_part_count_ = 0;
    std::vector<std::array<plan::PartTerm<T>, 4>> terms_;
};

}  // namespace dorsal::cpu
