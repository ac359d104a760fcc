#pragma once

#include <cmath>
#include <limits>
#include <memory>

#include "dorsal/plan/backend.hpp"

namespace dorsal::test {

/// A backend of scalar float64 loops. As on a GPU, the host cannot access its buffers: code that tries does not
/// compile. New buffers hold NaN, so a read of an uninitialised value propagates to the output.
class ReferenceBackend {
public:
    template <class T>
    class Buffer {
        friend class ReferenceBackend;
        std::shared_ptr<std::vector<double>> elements_;
    };

    template <class T>
    using BufferMap = FeatureMap<Buffer<T>>;

    int threads = 1;
    Index memory_budget = Index{1} << 32;
    std::shared_ptr<Index> max_buffer_size = std::make_shared<Index>(0);

    Index free_memory() const { return memory_budget; }

    template <class T>
    Buffer<T> allocate(Index size) const {
        *max_buffer_size = std::max(*max_buffer_size, size);
        Buffer<T> buffer;
        buffer.elements_ = std::make_shared<std::vector<double>>(size, std::nan(""));
        return buffer;
    }

    template <class T>
    void upload(std::span<const T> values, Buffer<T>& buffer, Index offset) const {
        for (Index i = 0; i < std::ssize(values); ++i) buffer.elements_->at(offset + i) = values[i];
    }

    template <class T>
    void download(const Buffer<T>& buffer, Index offset, std::span<T> values) const {
        for (Index i = 0; i < std::ssize(values); ++i) values[i] = static_cast<T>(buffer.elements_->at(offset + i));
    }

    template <class T>
    void fill(Buffer<T>& buffer, T value) const {
        std::fill(buffer.elements_->begin(), buffer.elements_->end(), value);
    }

    template <class T>
    void resample(const BufferMap<T>& input, BufferMap<T>& output, const Resampling& row_resampling,
                  const Resampling& column_resampling) const {
        for_each_cell(output.layout, [&](const Cell& output_cell) {
            double sum = 0;
            for (Index i = 0; i < row_resampling.tap_count; ++i) {
                for (Index j = 0; j < column_resampling.tap_count; ++j) {
                    sum += row_resampling.weights[output_cell.y * row_resampling.tap_count + i] *
                           column_resampling.weights[output_cell.x * column_resampling.tap_count + j] *
                           get_element(
                               input, {output_cell.clip, output_cell.t, row_resampling.first_indices[output_cell.y] + i,
                                       column_resampling.first_indices[output_cell.x] + j, output_cell.c});
                }
            }
            get_element(output, output_cell) = sum;
        });
    }

    template <class T>
    void filter(const BufferMap<T>& input, std::span<const FilterBank<Buffer<T>>> banks) const {
        for (const auto& bank : banks) {
            BufferMap<T> responses{bank.descriptor.infer_output(input.layout), {}};
            responses.values.elements_ = std::make_shared<std::vector<double>>(responses.layout.size());
            for_each_cell(responses.layout, [&](const Cell& output_cell) {
                get_element(responses, output_cell) = compute_response(input, bank, output_cell);
            });
            for (const auto& target : bank.targets)
                pool_into(responses, *target.map, target.axis, true, target.first_channel);
        }
    }

    template <class T>
    void pool_space(const BufferMap<T>& input, BufferMap<T>& output, PoolAxis axis, bool merge) const {
        pool_into(input, output, axis, merge, 0);
    }

    template <class T>
    void pool_time(const BufferMap<T>& input, BufferMap<T>& output, PoolAxis axis) const {
        for_each_cell(output.layout, [&](const Cell& output_cell) {
            const Range frames =
                axis.get_input_range(output_cell.t, input.layout.get_frame_range(output_cell.clip).size());
            get_element(output, output_cell) = negative_infinity;
            for (Index t = frames.begin; t < frames.end; ++t)
                update_maximum(get_element(output, output_cell),
                               get_element(input, {output_cell.clip, t, output_cell.y, output_cell.x, output_cell.c}));
        });
    }

    template <class T>
    void pool_channels(const BufferMap<T>& input, BufferMap<T>& output,
                       const ChannelGroupIndices& channel_groups) const {
        for_each_cell(output.layout, [&](const Cell& output_cell) {
            get_element(output, output_cell) = negative_infinity;
            for (Index position = channel_groups.starts[output_cell.c];
                 position < channel_groups.starts[output_cell.c + 1]; ++position) {
                update_maximum(get_element(output, output_cell),
                               get_element(input, {output_cell.clip, output_cell.t, output_cell.y, output_cell.x,
                                                   channel_groups.channel_indices[position]}));
            }
        });
    }

    template <class T>
    void copy_channels(const BufferMap<T>& input, BufferMap<T>& output, Index first_channel) const {
        for_each_cell(input.layout, [&](const Cell& input_cell) {
            get_element(output, {input_cell.clip, input_cell.t, input_cell.y, input_cell.x,
                                 first_channel + input_cell.c}) = get_element(input, input_cell);
        });
    }

private:
    struct Cell {
        Index clip;
        Index t;
        Index y;
        Index x;
        Index c;
    };

    static constexpr double negative_infinity = -std::numeric_limits<double>::infinity();

    static void update_maximum(double& max_value, double value) {
        if (value > max_value || std::isnan(value)) max_value = value;
    }

    template <class T>
    static double& get_element(const BufferMap<T>& map, const Cell& cell) {
        const BatchLayout& layout = map.layout;
        const Index frame = layout.frame_offsets[cell.clip] + cell.t;
        return map.values.elements_->at(((frame * layout.height + cell.y) * layout.width + cell.x) * layout.channels +
                                        cell.c);
    }

    template <class Visit>
    static void for_each_cell(const BatchLayout& layout, const Visit& visit) {
        for (Index clip = 0; clip < layout.clips(); ++clip) {
            for (Index index = 0; index < layout.shape_of(clip).size(); ++index) {
                const Index cell = index / layout.channels;
                visit(Cell{clip, index / layout.get_frame_size(), cell / layout.width % layout.height,
                           cell % layout.width, index % layout.channels});
            }
        }
    }

    template <class T>
    static void pool_into(const BufferMap<T>& input, BufferMap<T>& output, PoolAxis axis, bool merge,
                          Index first_channel) {
        BatchLayout iteration_layout = output.layout;
        iteration_layout.channels = input.layout.channels;
        for_each_cell(iteration_layout, [&](const Cell& output_cell) {
            double& max_value = get_element(
                output, {output_cell.clip, output_cell.t, output_cell.y, output_cell.x, first_channel + output_cell.c});
            if (!merge) max_value = negative_infinity;
            const Range rows = axis.get_input_range(output_cell.y, input.layout.height);
            const Range columns = axis.get_input_range(output_cell.x, input.layout.width);
            for (Index y = rows.begin; y < rows.end; ++y) {
                for (Index x = columns.begin; x < columns.end; ++x)
                    update_maximum(max_value,
                                   get_element(input, {output_cell.clip, output_cell.t, y, x, output_cell.c}));
            }
        });
    }

    template <class T>
    static double compute_response(const BufferMap<T>& input, const FilterBank<Buffer<T>>& bank,
                                   const Cell& output_cell) {
        const auto& [filter_count, window, stride, pad, response] = bank.descriptor;
        const Shape in = input.layout.shape_of(output_cell.clip);
        const auto get_padding = [&](Index extent) { return bank.descriptor.pad == Pad::none ? 0 : (extent - 1) / 2; };
        const double* weight = &bank.weights->elements_->at(output_cell.c * window.count_cells() * in.channels);
        double dot = 0;
        double squared_filter_norm = response.filter_epsilon;
        double squared_patch_norm = response.patch_epsilon;
        for (Index tap = 0; tap < window.count_cells(); ++tap) {
            const Index t =
                output_cell.t * stride.time + tap / (window.space * window.space) - get_padding(window.time);
            const Index y =
                output_cell.y * stride.space + tap / window.space % window.space - get_padding(window.space);
            const Index x = output_cell.x * stride.space + tap % window.space - get_padding(window.space);
            const Cell input_cell{output_cell.clip, std::clamp<Index>(t, 0, in.time - 1),
                                  std::clamp<Index>(y, 0, in.height - 1), std::clamp<Index>(x, 0, in.width - 1), 0};
            const bool is_zero_padding =
                pad == Pad::same && (input_cell.t != t || input_cell.y != y || input_cell.x != x);
            const double* cell = &get_element(input, input_cell);
            for (Index c = 0; c < in.channels; ++c) {
                const double value = is_zero_padding ? 0 : cell[c];
                dot += *weight * value;
                squared_filter_norm += *weight * *weight;
                squared_patch_norm += value * value;
                ++weight;
            }
        }
        if (bank.bias != nullptr) dot += bank.bias->elements_->at(output_cell.c);
        if (response.normalised) dot /= std::sqrt(squared_filter_norm * squared_patch_norm);
        if (response.rectifier == Rectifier::absolute) return std::abs(dot);
        return response.rectifier == Rectifier::positive ? std::max(dot, 0.0) : dot;
    }
};

}  // namespace dorsal::test
