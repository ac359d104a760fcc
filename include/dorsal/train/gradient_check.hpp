#pragma once

#include "dorsal/train/tape.hpp"

namespace dorsal {

struct GradientError {
    std::string name;  ///< A parameter's name, or "input" and a stream index.
    double error;      ///< The maximum absolute difference, divided by max(1, largest absolute gradient).
};

struct GradientCheckOptions {
    Index sample_count = 24;  ///< The number of elements to check in each array.
    double step = 1e-6;
    Mode mode = Mode::training;
    bool input =
        true;  ///< Whether to check the input gradient. Set to false if the first layers have no backward pass.
    Seed seed{};
};

/// Compares any network's backward pass with central differences, for a random weighted sum of its outputs. Errors
/// below 1e-6 are rounding. Use random input, since a maximum has no gradient at a tie. The parameters are restored.
template <class B>
std::vector<GradientError> check_gradients(const Network<B, double>& network, const Maps<B, double>& input,
                                           const GradientCheckOptions& options = {}) {
    const B& backend = network.backend();
    const TapeOptions tape_options{options.seed, options.input, options.mode};
    std::vector<std::vector<double>> original_parameters;
    for (const auto& parameter : network.parameters())
        original_parameters.push_back(copy_to_host<double>(backend, parameter->values));
    Random random(options.seed);
    Tape<B, double> tape(network, input, tape_options);
    Maps<B, double> projection = tape.output();
    std::vector<std::vector<double>> weights;
    for (auto& map : projection) {
        weights.emplace_back(map.layout.size());
        for (double& weight : weights.back()) weight = random.normal();
        map.values = plan::copy_to_device(backend, weights.back());
    }
    const Maps<B, double> input_gradient = tape.backward(projection);

    const auto compute_objective = [&] {
        const Tape<B, double> perturbed_tape(network, input, tape_options);
        double sum = 0;
        for (std::size_t map = 0; map < weights.size(); ++map)
            sum = std::inner_product(weights[map].begin(), weights[map].end(),
                                     copy_to_host<double>(backend, perturbed_tape.output()[map].values).begin(), sum);
        return sum;
    };
    std::vector<GradientError> errors;
    const auto check_buffer = [&](const std::string& name, BufferOf<B, double> buffer,
                                  const BufferOf<B, double>& gradient_buffer) {
        const std::vector<double> values = copy_to_host<double>(backend, buffer);
        const std::vector<double> gradient = copy_to_host<double>(backend, gradient_buffer);
        std::vector<Index> sampled_indices = random.permutation(std::ssize(values));
        sampled_indices.resize(std::min(options.sample_count, std::ssize(values)));
        double max_error = is_all_finite(gradient) ? 0 : HUGE_VAL;
        double max_slope = 1;
        for (const Index index : sampled_indices) {
            const auto evaluate_objective = [&](double value) {
                backend.upload(std::span<const double>(&value, 1), buffer, index);
                return compute_objective();
            };
            const auto estimate_slope = [&](double step) {
                return (evaluate_objective(values[index] + step) - evaluate_objective(values[index] - step)) /
                       (2 * step);
            };
            double slope = estimate_slope(options.step);
            // The step may cross a non-differentiable point of a ReLU or a maximum. A smaller step rarely also does.
            if (std::abs(slope - gradient[index]) > 1e-6) {
                const double refined_slope = estimate_slope(options.step / 16);
                if (std::abs(refined_slope - gradient[index]) < std::abs(slope - gradient[index]))
                    slope = refined_slope;
            }
            backend.upload(std::span(&values[index], 1), buffer, index);
            max_error = std::isnan(slope) ? HUGE_VAL : std::max(max_error, std::abs(slope - gradient[index]));
            max_slope = std::max(max_slope, std::abs(slope));
        }
        errors.push_back({name, max_error / max_slope});
    };
    for (std::size_t map = 0; options.input && map < input.size(); ++map)
        check_buffer(format_text("input {}", map), input[map].values, input_gradient[map].values);
    for (const auto& parameter : network.parameters()) {
        if (parameter->is_trainable()) check_buffer(parameter->name, parameter->values, parameter->gradient);
    }
    for (std::size_t index = 0; index < original_parameters.size(); ++index)
        backend.upload(std::span<const double>(original_parameters[index]), network.parameters()[index]->values, 0);
    return errors;
}

}  // namespace dorsal
