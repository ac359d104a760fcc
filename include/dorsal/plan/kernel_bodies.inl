// The bodies of the kernels in plan/kernel_arguments.hpp. V is T or a SIMD vector of T.
//
// Each includer defines DORSAL_INLINE, load, store, broadcast and select_lanes for its own instruction set or device,
// and includes this in its own namespace, so there is no include guard.

DORSAL_INLINE Index get_flat_index(const plan::FlatKernel& arguments, Index outer, int inner) {
    return arguments.offset + outer * arguments.grid.inner + inner;
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::ReluKernel<T>& arguments, Index outer, int inner) {
    const Index index = get_flat_index(arguments, outer, inner);
    store(arguments.output + index,
          select_lanes(load<V>(arguments.gate + index) <= T(0), V{}, load<V>(arguments.input + index)));
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::AccumulateKernel<T>& arguments, Index outer, int inner) {
    const Index index = get_flat_index(arguments, outer, inner);
    store(arguments.output + index, load<V>(arguments.output + index) + load<V>(arguments.input + index));
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::MultiplyKernel<T>& arguments, Index outer, int inner) {
    const Index index = get_flat_index(arguments, outer, inner);
    store(arguments.values + index, load<V>(arguments.values + index) * load<V>(arguments.factors + index));
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::DropoutKernel<T>& arguments, Index outer, int inner) {
    const Index index = get_flat_index(arguments, outer, inner);
    arguments.output[index] = Random(arguments.seed, index).uniform() < arguments.rate
                                  ? 0
                                  : arguments.input[index] * static_cast<T>(1 / (1 - arguments.rate));
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::SgdStepKernel<T>& arguments, Index outer, int inner) {
    const Index index = get_flat_index(arguments, outer, inner);
    const V value = load<V>(arguments.parameters + index);
    const V gradient = load<V>(arguments.gradient + index) + arguments.weight_decay * value;
    const V velocity = arguments.momentum * load<V>(arguments.velocity + index) + gradient;
    store(arguments.velocity + index, velocity);
    store(arguments.parameters + index,
          value - arguments.learning_rate * (arguments.nesterov ? gradient + arguments.momentum * velocity : velocity));
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::AdamStepKernel<T>& arguments, Index outer, int inner) {
    const Index index = get_flat_index(arguments, outer, inner);
    const T gradient = arguments.gradient[index] + arguments.weight_decay * arguments.parameters[index];
    const T first_moment =
        arguments.first_moment[index] + arguments.one_minus_beta1 * (gradient - arguments.first_moment[index]);
    arguments.first_moment[index] = first_moment;
    const T second_moment = arguments.second_moment[index] +
                            arguments.one_minus_beta2 * (gradient * gradient - arguments.second_moment[index]);
    arguments.second_moment[index] = second_moment;
    arguments.parameters[index] -= arguments.learning_rate * first_moment /
                                   (std::sqrt(second_moment * arguments.second_moment_correction) + arguments.epsilon);
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::AddBiasKernel<T>& arguments, Index cell, int channel) {
    T* values = arguments.values + cell * arguments.grid.inner + channel;
    store(values, load<V>(values) + load<V>(arguments.bias + channel));
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::SliceChannelsKernel<T>& arguments, Index cell, int channel) {
    store(arguments.output + cell * arguments.grid.inner + channel,
          load<V>(arguments.input + cell * arguments.input_channel_count + channel));
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::PartialSumKernel<T>& arguments, Index block, int channel) {
    const Index channel_count = arguments.grid.inner;
    const Range cells = arguments.blocks[block];
    const V centre = arguments.centres == nullptr ? V{} : load<V>(arguments.centres + channel);
    V first_sum{};
    V second_sum{};
    for (Index index = cells.begin * channel_count + channel; index < cells.end * channel_count;
         index += channel_count) {
        const V deviation = arguments.centres == nullptr ? V{} : load<V>(arguments.input + index) - centre;
        const V value = arguments.values == nullptr ? deviation : load<V>(arguments.values + index);
        first_sum += value;
        second_sum += value * deviation;
    }
    store(arguments.partial_sums + 2 * block * channel_count + channel, first_sum);
    store(arguments.partial_sums + (2 * block + 1) * channel_count + channel, second_sum);
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::FinalSumKernel<T>& arguments, Index result_index, int channel) {
    T* result = result_index == 0 ? arguments.first_result : arguments.second_result;
    if (result == nullptr) return;
    double total = 0;
    for (Index block = 0; block < arguments.block_count; ++block)
        total += arguments.partial_sums[(2 * block + result_index) * arguments.grid.inner + channel];
    result[channel] = static_cast<T>(total / arguments.divisor);
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::FinalizeMomentsKernel<T>& arguments, Index /*outer*/, int channel) {
    if (arguments.batch_variance == nullptr) arguments.mean[channel] = arguments.running_mean[channel];
    const T variance =
        (arguments.batch_variance == nullptr ? arguments.running_variance : arguments.batch_variance)[channel];
    arguments.inverse_deviation[channel] = 1 / std::sqrt(variance + arguments.epsilon);
    if (arguments.batch_variance == nullptr) return;
    arguments.running_mean[channel] += arguments.momentum * (arguments.mean[channel] - arguments.running_mean[channel]);
    arguments.running_variance[channel] +=
        arguments.momentum * (variance * arguments.bessel_correction - arguments.running_variance[channel]);
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::BatchNormForwardKernel<T>& arguments, Index cell, int channel) {
    const Index index = cell * arguments.grid.inner + channel;
    const V scale = load<V>(arguments.inverse_deviation + channel) * load<V>(arguments.weight + channel);
    store(arguments.output + index, (load<V>(arguments.input + index) - load<V>(arguments.mean + channel)) * scale +
                                        load<V>(arguments.bias + channel));
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::BatchNormBackwardKernel<T>& arguments, Index cell, int channel) {
    const Index index = cell * arguments.grid.inner + channel;
    const V scale = load<V>(arguments.inverse_deviation + channel);
    const V standardised = (load<V>(arguments.input + index) - load<V>(arguments.mean + channel)) * scale;
    const V moment_gradient =
        load<V>(arguments.gradient_sum + channel) + standardised * load<V>(arguments.gradient_product + channel);
    store(arguments.input_gradient + index,
          (load<V>(arguments.gradient + index) - arguments.inverse_cell_count * moment_gradient) * scale *
              load<V>(arguments.weight + channel));
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::LocalResponseNormKernel<T>& arguments, Index cell, int channel) {
    const Index cell_offset = cell * arguments.grid.inner;
    const Index index = cell_offset + channel;
    const int lower_radius =
        arguments.gradient == nullptr ? arguments.window_size / 2 : (arguments.window_size - 1) / 2;
    const Range window{channel - lower_radius, channel - lower_radius + arguments.window_size};
    const Range neighbours = window.within(Range{0, arguments.grid.inner});
    T sum = 0;
    for (Index neighbour = cell_offset + neighbours.begin; neighbour < cell_offset + neighbours.end; ++neighbour)
        sum += arguments.gradient == nullptr
                   ? arguments.input[neighbour] * arguments.input[neighbour]
                   : arguments.gradient[neighbour] * arguments.output[neighbour] / arguments.bases[neighbour];
    sum *= arguments.alpha / static_cast<T>(arguments.window_size);
    if (arguments.gradient == nullptr) {
        arguments.bases[index] = arguments.k + sum;
        arguments.output[index] = arguments.input[index] * std::pow(arguments.k + sum, -arguments.beta);
    } else {
        arguments.input_gradient[index] =
            arguments.gradient[index] * std::pow(arguments.bases[index], -arguments.beta) -
            2 * arguments.beta * arguments.input[index] * sum;
    }
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::LogSoftmaxKernel<T>& arguments, Index /*outer*/, int cell) {
    const Range indices{cell * arguments.channel_count, (cell + 1) * arguments.channel_count};
    T max_value = arguments.input[indices.begin];
    for (Index index = indices.begin; index < indices.end; ++index)
        max_value = arguments.input[index] > max_value ? arguments.input[index] : max_value;
    T sum = 0;
    for (Index index = indices.begin; index < indices.end; ++index)
        sum += arguments.gradient == nullptr ? std::exp(arguments.input[index] - max_value) : arguments.gradient[index];
    for (Index index = indices.begin; index < indices.end; ++index)
        arguments.output[index] = arguments.gradient == nullptr
                                      ? arguments.input[index] - max_value - std::log(sum)
                                      : arguments.gradient[index] - std::exp(arguments.input[index]) * sum;
}

template <class T>
DORSAL_INLINE void compute_lstm_backward(const plan::LstmStepKernel<T>& arguments, Index frame, bool is_last,
                                         Index state_index, int unit) {
    const Index unit_count = arguments.grid.inner;
    const T* gate = arguments.gates + 4 * frame * unit_count + unit;
    const T cell_tanh = std::tanh(arguments.cell_states[frame * unit_count + unit]);
    const T previous_cell = arguments.time_step == 0 ? 0 : arguments.cell_states[(frame - 1) * unit_count + unit];
    const T hidden_gradient = is_last ? arguments.final_gradient[state_index] : arguments.hidden[state_index];
    const T cell_gradient = (is_last ? 0 : arguments.cell_gradient[state_index]) +
                            hidden_gradient * gate[3 * unit_count] * (1 - cell_tanh * cell_tanh);
    const T gate_gradients[4] = {cell_gradient * gate[2 * unit_count], cell_gradient * previous_cell,
                                 cell_gradient * gate[0], hidden_gradient * cell_tanh};
    for (Index gate_index = 0; gate_index < 4; ++gate_index) {
        const T value = gate[gate_index * unit_count];
        const T gate_gradient =
            gate_gradients[gate_index] * (gate_index == 2 ? 1 - value * value : value * (1 - value));
        arguments.step_gates[4 * (state_index - unit) + gate_index * unit_count + unit] = gate_gradient;
        arguments.frame_buffer[(4 * frame + gate_index) * unit_count + unit] = gate_gradient;
    }
    arguments.cell_gradient[state_index] = cell_gradient * gate[unit_count];
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::LstmStepKernel<T>& arguments, Index clip, int unit) {
    const Index unit_count = arguments.grid.inner;
    const Index frame = arguments.clip_starts[clip] + arguments.time_step;
    const Index state_index = clip * unit_count + unit;
    if (frame >= arguments.clip_starts[clip + 1]) return;
    if (arguments.is_backward)
        return compute_lstm_backward(arguments, frame, frame + 1 == arguments.clip_starts[clip + 1], state_index, unit);
    T* gate = arguments.gates + 4 * frame * unit_count + unit;
    for (Index gate_index = 0; gate_index < 4; ++gate_index) {
        const T sum = gate[gate_index * unit_count] + arguments.step_gates[(4 * clip + gate_index) * unit_count + unit];
        gate[gate_index * unit_count] = gate_index == 2 ? std::tanh(sum) : 1 / (1 + std::exp(-sum));
    }
    const T previous_cell = arguments.time_step == 0 ? 0 : arguments.cell_states[(frame - 1) * unit_count + unit];
    const T cell_state = gate[unit_count] * previous_cell + gate[0] * gate[2 * unit_count];
    arguments.cell_states[frame * unit_count + unit] = cell_state;
    arguments.frame_buffer[frame * unit_count + unit] = arguments.hidden[state_index];
    arguments.hidden[state_index] = gate[3 * unit_count] * std::tanh(cell_state);
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::MaxPoolArgmaxKernel<T>& arguments, Index outer, int inner) {
    const plan::PoolIndexLists& axis = arguments.axis;
    const Index output_index = outer % axis.output_count;
    const T* block = arguments.input + outer / axis.output_count * axis.input_count * arguments.grid.inner + inner;
    const Index index = outer * arguments.grid.inner + inner;
    const V max_value = load<V>(arguments.output + index);
    V argmax_index = broadcast<V>(T(-1));
    for (Index entry = axis.starts[output_index + 1] - 1; entry >= axis.starts[output_index]; --entry) {
        const V input_index = broadcast<V>(static_cast<T>(axis.index_offset + axis.indices[entry]));
        argmax_index = select_lanes(load<V>(block + axis.indices[entry] * arguments.grid.inner) == max_value,
                                    input_index, argmax_index);
    }
    if (axis.index_offset > 0)
        argmax_index = select_lanes(load<V>(arguments.argmax_indices + index) < T(0), argmax_index,
                                    load<V>(arguments.argmax_indices + index));
    store(arguments.argmax_indices + index, argmax_index);
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::MaxPoolBackwardKernel<T>& arguments, Index outer, int inner) {
    const plan::PoolIndexLists& axis = arguments.axis;
    const Index input_index = outer % axis.input_count;
    const Index block_offset = outer / axis.input_count * axis.output_count * arguments.grid.inner + inner;
    T* result = arguments.input_gradient + outer * arguments.grid.inner + inner;
    V sum = arguments.accumulate ? load<V>(result) : V{};
    for (Index entry = axis.starts[input_index]; entry < axis.starts[input_index + 1]; ++entry) {
        const Index index = block_offset + axis.indices[entry] * arguments.grid.inner;
        sum +=
            select_lanes(load<V>(arguments.argmax_indices + index) == static_cast<T>(axis.index_offset + input_index),
                         load<V>(arguments.gradient + index), V{});
    }
    store(result, sum);
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::FinalizeMatchKernel<T>& arguments, Index cell, int channel) {
    const Index index = cell * arguments.grid.inner + channel;
    const T product = arguments.values[index];
    const T patch_squared_norm = std::fmax(arguments.patch_squared_norms[index], T(0));
    const T template_squared_norm = arguments.template_squared_norms[channel];
    arguments.values[index] = arguments.radial_width > 0
                                  ? std::exp(std::fmin(2 * product - patch_squared_norm - template_squared_norm, T(0)) /
                                             (2 * arguments.radial_width * arguments.radial_width))
                                  : std::fmax(product, T(0)) / std::sqrt((template_squared_norm + arguments.epsilon) *
                                                                         (patch_squared_norm + arguments.epsilon));
}

template <class V, class T>
DORSAL_INLINE void compute_element(const plan::PadCropKernel<T>& arguments, Index output_row, int inner) {
    const Index frame = arguments.frame_map[output_row / arguments.output_height];
    const Index row = output_row % arguments.output_height + arguments.origin_offset;
    const Index row_size = arguments.input_shape.width * arguments.input_shape.channels;
    const Index row_offset = inner + arguments.origin_offset * arguments.input_shape.channels;
    const bool is_in_bounds =
        frame >= 0 && row >= 0 && row < arguments.input_shape.height && row_offset >= 0 && row_offset < row_size;
    arguments.output[output_row * arguments.grid.inner + inner] =
        is_in_bounds ? arguments.input[(frame * arguments.input_shape.height + row) * row_size + row_offset] : 0;
}
