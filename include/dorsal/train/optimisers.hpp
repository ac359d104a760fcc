#pragma once

#include <variant>

#include "dorsal/train/loss.hpp"
#include "dorsal/train/tape.hpp"

namespace dorsal {

/// As torch.optim.SGD.
struct Sgd {
    double rate = 0.01;
    double momentum = 0.9;
    bool nesterov = false;
    double weight_decay = 0;
};

/// As torch.optim.Adam.
struct Adam {
    double rate = 1e-3;
    double beta1 = 0.9;
    double beta2 = 0.999;
    double epsilon = 1e-8;
    double weight_decay = 0;
};

using Optimiser = std::variant<Sgd, Adam>;

/// Returns a batch's outputs on the host, with one row per clip.
template <class B, class T>
Matrix<double> download_scores(const B& backend, const Maps<B, T>& output) {
    const BatchLayout& layout = output[0].layout;
    if (output.size() != 1 || layout.size() != layout.clips() * layout.channels)
        fail(
            "the network must output one map with one score per class, as Linear does; got {} maps, the first of shape "
            "{}",
            output.size(), format_shape(layout.shape_of(0)));
    return matrix_view(copy_to_host<T>(backend, output[0].values).data(), layout.clips(), layout.channels)
        .template cast<double>();
}

/// Takes steps of gradient descent on a network, which must outlive it.
template <class B, class T>
class OptimizerState {
public:
    struct StepResult {
        double loss;
        Matrix<double> outputs;
    };

    OptimizerState(Network<B, T>& network, Loss loss, const Optimiser& optimiser)
        : rate(std::visit([](const auto& settings) { return settings.rate; }, optimiser)),
          network_(network),
          loss_(std::move(loss)),
          optimiser_(optimiser) {
        const auto is_valid_decay = [](double value) { return value >= 0 && value < 1; };
        const Adam* adam = std::get_if<Adam>(&optimiser);
        if (!(rate > 0) || !std::isfinite(rate)) fail("the learning rate must be positive and finite; got {:g}", rate);
        if (adam != nullptr && !(is_valid_decay(adam->beta1) && is_valid_decay(adam->beta2)))
            fail("Adam's momentum terms beta1 and beta2 must be in [0, 1); got beta1={:g}, beta2={:g}", adam->beta1,
                 adam->beta2);
        if (const Sgd* sgd = std::get_if<Sgd>(&optimiser); sgd != nullptr && !is_valid_decay(sgd->momentum))
            fail("momentum must be in [0, 1); got {:g}", sgd->momentum);
        const double weight_decay = std::visit([](const auto& settings) { return settings.weight_decay; }, optimiser);
        if (!(weight_decay >= 0)) fail("weight_decay must be >= 0; got {:g}", weight_decay);
        if (adam != nullptr && !(adam->epsilon > 0)) fail("Adam's epsilon must be positive; got {:g}", adam->epsilon);
        for (const auto& parameter : network.parameters()) {
            if (!parameter->learned && !parameter->frozen) running_statistics_.push_back(parameter);
            if (!parameter->is_trainable()) continue;
            trainable_parameters_.push_back(parameter);
            state.emplace_back("velocity." + parameter->name, make_zero_buffer(*parameter));
            if (adam != nullptr) state.emplace_back("square." + parameter->name, make_zero_buffer(*parameter));
        }
        if (trainable_parameters_.empty())
            fail("the network has no trainable parameters: it has none, or all are frozen");
    }

    /// If the loss is not finite, throws an `InputError` that names the layer, and leaves all parameters unchanged.
    StepResult step(Maps<B, T> input, std::span<const Index> classes, Seed dropout_seed = {}) {
        const B& backend = network_.backend();
        const std::vector<BufferOf<B, T>> saved_statistics = copy_statistics();
        Tape<B, T> tape(network_, std::move(input), {.seed = dropout_seed});
        Matrix<double> outputs = download_scores<B, T>(backend, tape.output());
        if (outputs.rows() != std::ssize(classes))
            fail("classes must have one entry per clip; got {} clips and {} classes", outputs.rows(), classes.size());
        const LossValue loss = loss_(outputs, classes);
        if (!std::isfinite(loss.mean)) {
            const std::string location = tape.find_first_non_finite();
            for (std::size_t index = 0; index < saved_statistics.size(); ++index)
                running_statistics_[index]->values = saved_statistics[index];
            fail("the loss is not finite, starting with {}; try a lower learning rate", location);
        }
        if (loss.gradient.rows() != outputs.rows() || loss.gradient.cols() != outputs.cols())
            fail("the loss gradient must have the outputs' shape {} x {}; got {} x {}", outputs.rows(), outputs.cols(),
                 loss.gradient.rows(), loss.gradient.cols());
        tape.backward({{tape.output()[0].layout,
                        plan::copy_to_device(backend, std::vector<T>(loss.gradient.data(),
                                                                     loss.gradient.data() + loss.gradient.size()))}});
        ++steps;
        for (std::size_t index = 0; index < trainable_parameters_.size(); ++index) update_parameter(index);
        return {loss.mean, std::move(outputs)};
    }

    double rate;
    Index steps = 0;
    std::vector<std::pair<std::string, BufferOf<B, T>>>
        state;  ///< The optimiser's buffers, by their names in a checkpoint.

private:
    BufferOf<B, T> make_zero_buffer(const Parameter<B, T>& parameter) const {
        return plan::allocate_zeros<T>(network_.backend(), parameter.size);
    }

    std::vector<BufferOf<B, T>> copy_statistics() const {
        std::vector<BufferOf<B, T>> copies;
        for (const auto& parameter : running_statistics_) {
            copies.push_back(make_zero_buffer(*parameter));
            detail::add_in_place<T>(network_.backend(), parameter->values, copies.back());
        }
        return copies;
    }

    void update_parameter(std::size_t index) const {
        const Parameter<B, T>& parameter = *trainable_parameters_[index];
        if (const Sgd* sgd = std::get_if<Sgd>(&optimiser_)) {
            return plan::launch_flat(network_.backend(), parameter.size,
                                     plan::SgdStepKernel<T>{{},
                                                            parameter.values.get_address(),
                                                            parameter.gradient.get_address(),
                                                            state[index].second.get_address(),
                                                            T(rate),
                                                            T(sgd->momentum),
                                                            T(sgd->weight_decay),
                                                            sgd->nesterov});
        }
        const Adam& adam = std::get<Adam>(optimiser_);
        const auto compute_bias_correction = [&](double beta) {
            return 1 - std::pow(beta, static_cast<double>(steps));
        };
        plan::launch_flat(network_.backend(), parameter.size,
                          plan::AdamStepKernel<T>{{},
                                                  parameter.values.get_address(),
                                                  parameter.gradient.get_address(),
                                                  state[2 * index].second.get_address(),
                                                  state[2 * index + 1].second.get_address(),
                                                  T(rate / compute_bias_correction(adam.beta1)),
                                                  T(1 / compute_bias_correction(adam.beta2)),
                                                  T(1 - adam.beta1),
                                                  T(1 - adam.beta2),
                                                  T(adam.epsilon),
                                                  T(adam.weight_decay)});
    }

    Network<B, T>& network_;
    Loss loss_;
    Optimiser optimiser_;
    Parameters<B, T> trainable_parameters_;
    Parameters<B, T> running_statistics_;  ///< The state that layers update in the forward pass.
};

}  // namespace dorsal
