#pragma once

#include "dorsal/layers/network.hpp"
#include "dorsal/train/pooling_gradients.hpp"

namespace dorsal {

template <class T, class B>
std::vector<T> copy_to_host(const B& backend, const BufferOf<B, T>& buffer) {
    std::vector<T> values(buffer.size());
    backend.download(buffer, 0, std::span<T>(values));
    return values;
}

template <class T>
bool is_all_finite(const std::vector<T>& values) {
    T zero = 0;
#pragma omp simd reduction(+ : zero)
    for (std::size_t index = 0; index < values.size(); ++index) zero += 0 * values[index];
    return zero == 0;
}

/// Freezes or unfreezes every parameter of the layer `name`, or of the whole network if `name` is empty.
/// A frozen layer runs as in inference, and keeps its running statistics.
template <class B, class T>
void freeze(Network<B, T>& network, const std::string& name = "", bool frozen = true) {
    bool has_match = false;
    for (const auto& parameter : network.parameters()) {
        if (!name.empty() && !parameter->name.starts_with(name + ".")) continue;
        parameter->frozen = frozen;
        has_match = true;
    }
    if (!has_match)
        fail("no parameter belongs to a layer named \"{}\"; layer names: {}", name, join(network.get_layer_names()));
}

struct TapeOptions {
    Seed seed{};  ///< For dropout.
    bool input_gradient = false;
    Mode mode = Mode::training;
};

/// Records one forward pass for backpropagation. Layers before the first trainable one are not recorded.
template <class B, class T>
class Tape {
public:
    Tape(const Network<B, T>& network, Maps<B, T> input, const TapeOptions& options = {})
        : network_(network), options_(options), input_(network.validate_batch(std::move(input))), output_(input_) {
        record_steps(network.steps(), output_, options.input_gradient, records_);
    }

    const Maps<B, T>& output() const { return output_; }

    /// Takes the output gradient, sets the gradient of each trainable parameter, and returns the input gradient if
    /// `TapeOptions::input_gradient` was set. Consumes the recorded steps.
    Maps<B, T> backward(Maps<B, T> gradient) {
        backpropagate(records_, gradient);
        return gradient;
    }

    /// Reruns the forward pass, and describes the first input, parameter or layer output that is not finite.
    std::string find_first_non_finite() const {
        const B& backend = network_.backend();
        std::string first_location;
        const auto check_finite = [&](const Maps<B, T>& maps, const std::string& location) {
            for (const auto& map : maps)
                first_location = first_location.empty() && !is_all_finite(copy_to_host<T>(backend, map.values))
                                     ? location
                                     : first_location;
        };
        check_finite(input_, "the input");
        Maps<B, T> maps = input_;
        detail::run_steps<B, T>(backend, network_.steps(), maps, options_.mode,
                                [&](const detail::Step<B, T>& step, const Maps<B, T>& output) {
                                    for (const auto& parameter : step.parameters) {
                                        if (parameter->learned)
                                            check_finite(
                                                {{{}, parameter->values}},
                                                format_text("parameter {} of {}", parameter->name, step.display_name));
                                    }
                                    check_finite(output, "the output of " + step.display_name);
                                });
        return first_location.empty() ? "the loss" : first_location;
    }

private:
    struct Record {
        const detail::Step<B, T>* step;
        Maps<B, T> input;
        bool needs_input_gradient;  ///< Whether the network input or an earlier layer needs a gradient.
        Maps<B, T> output{};
        Mode mode{};
        Seed seed{};
        std::vector<BufferOf<B, T>> saved_buffers{};
        std::vector<std::vector<Record>> branches{};
        std::vector<Range> branch_output_ranges{};
    };

    static bool is_trainable(const detail::Step<B, T>& step) {
        return std::any_of(step.parameters.begin(), step.parameters.end(),
                           [](const auto& parameter) { return parameter->is_trainable(); });
    }

    /// Returns whether the output needs a gradient.
    bool record_steps(const detail::Steps<B, T>& steps, Maps<B, T>& maps, bool needs_gradient,
                      std::vector<Record>& records) {
        for (const auto& step : steps) {
            Record entry{step.get(), maps, needs_gradient};
            if (step->operation) {
                entry.mode = step->parameters.empty() || is_trainable(*step) ? options_.mode : Mode::inference;
                entry.seed = Seed{Random(options_.seed, layer_count_).generate_bits()};
                ++layer_count_;
                entry.output = detail::allocate_output<B, T>(network_.backend(), *step->operation, maps);
                with_error_context(step->display_name, [&] {
                    step->operation->forward(
                        {network_.backend(), step->parameters, entry.mode, entry.seed, &entry.saved_buffers}, maps,
                        entry.output);
                });
                needs_gradient = needs_gradient || is_trainable(*step);
            }
            for (const auto& branch : step->branches) {
                Maps<B, T> branch_output = detail::select_stream(maps, branch.stream);
                entry.branches.emplace_back();
                if (record_steps(branch.steps, branch_output, entry.needs_input_gradient, entry.branches.back()))
                    needs_gradient = true;
                entry.branch_output_ranges.push_back(
                    {std::ssize(entry.output), std::ssize(entry.output) + std::ssize(branch_output)});
                detail::append_branch(entry.output, branch_output);
            }
            maps = entry.output;
            if (needs_gradient) records.push_back(std::move(entry));
        }
        return needs_gradient;
    }

    void backpropagate(std::vector<Record>& records, Maps<B, T>& gradient) const {
        const B& backend = network_.backend();
        for (; !records.empty(); records.pop_back()) {
            Record& entry = records.back();
            const detail::Step<B, T>& step = *entry.step;
            if (!step.operation) {
                gradient = backpropagate_branches(entry, gradient);
                continue;
            }
            Maps<B, T> input_gradient = entry.needs_input_gradient ? entry.input : Maps<B, T>();
            for (auto& map : input_gradient) map.values = backend.template allocate<T>(map.layout.size());
            for (std::size_t map = 0; map < gradient.size(); ++map) gradient[map].label = entry.output[map].label;
            for (const auto& parameter : step.parameters) {
                if (is_trainable(step) && parameter->learned && parameter->gradient.size() == 0)
                    parameter->gradient = backend.template allocate<T>(parameter->size);
            }
            const BackwardPass<B, T> pass{entry.input, entry.output, gradient, input_gradient, is_trainable(step)};
            if (!step.operation->backward({backend, step.parameters, entry.mode, entry.seed, &entry.saved_buffers},
                                          pass) &&
                !detail::backpropagate_pooling(backend, step, pass))
                fail("{} has no backward pass; freeze it and the layers before it", step.display_name);
            gradient = std::move(input_gradient);
        }
    }

    /// Returns the gradient of the input of `fork`, summed over the branches that share it.
    Maps<B, T> backpropagate_branches(Record& fork, const Maps<B, T>& gradient) const {
        Maps<B, T> input_gradient = fork.needs_input_gradient ? fork.input : Maps<B, T>();
        for (auto& map : input_gradient) map.values = plan::allocate_zeros<T>(network_.backend(), map.layout.size());
        for (std::size_t branch = 0; branch < fork.branches.size(); ++branch) {
            Maps<B, T> branch_gradient(gradient.begin() + fork.branch_output_ranges[branch].begin,
                                       gradient.begin() + fork.branch_output_ranges[branch].end);
            backpropagate(fork.branches[branch], branch_gradient);
            const Maps<B, T> targets = detail::select_stream(input_gradient, fork.step->branches[branch].stream);
            for (std::size_t map = 0; map < targets.size(); ++map)
                detail::add_in_place<T>(network_.backend(), branch_gradient[map].values, targets[map].values);
        }
        return input_gradient;
    }

    const Network<B, T>& network_;
    TapeOptions options_;
    Maps<B, T> input_;
    Maps<B, T> output_;
    std::vector<Record> records_;
    Index layer_count_ = 0;
};

}  // namespace dorsal
