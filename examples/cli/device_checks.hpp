#pragma once

#include "dorsal/brain/rsa_searchlight.hpp"
#include "dorsal/decode/rls.hpp"
#include "dorsal/layers.hpp"
#include "dorsal/models/held_out.hpp"
#include "dorsal/models/learned_model.hpp"
#include "dorsal/rsa/distances.hpp"
#include "dorsal/train.hpp"

// Checks that compare each operation of a backend with the CPU's result, on simulated data.

namespace dorsal::cli {

struct OperationCheck {
    std::string name;
    double tolerance = 0;

    /// The largest difference from the CPU's result, relative to that result's largest value.
    std::function<double()> measure_error;
};

template <Backend B>
class DeviceChecks {
public:
    DeviceChecks(B backend, Cpu cpu) : backend_(std::move(backend)), cpu_(std::move(cpu)) {}

    /// The returned checks capture `this`, and must not outlive it.
    std::vector<OperationCheck> list_checks() const {
        std::vector<OperationCheck> checks;
        const auto add_check = [&](std::string name, double tolerance, const auto& compute) {
            checks.push_back({std::move(name), tolerance, [this, compute] {
                                  const Matrix<double> expected = compute(cpu_);
                                  const Matrix<double> errors = (compute(backend_) - expected).cwiseAbs();
                                  return errors.maxCoeff<Eigen::PropagateNaN>() / expected.cwiseAbs().maxCoeff();
                              }});
        };
        const auto add_layer_check = [&](std::string name, const std::string& layer, Algorithm algorithm) {
            add_check(std::move(name), 1e-4, [this, layer, algorithm](auto backend) {
                backend.algorithm = algorithm;
                return this->extract_doubles(make_network(backend, model_).up_to(layer));
            });
        };
        add_layer_check("Resampling and direct filters", "conv1", Algorithm::direct);
        add_layer_check("Folded filters, pooled over space", "pool1", Algorithm::folded);
        add_layer_check("Spectral filters", "conv2", Algorithm::spectral);
        add_layer_check("All layers of model 3", "groups", Algorithm::automatic);
        add_check("Pooling over space and time", 0, [this](const auto& backend) {
            return this->extract_doubles(make_network(backend, MaxPool<Region{.space = 3, .time = 3}>{}));
        });
        for (const Architecture architecture : {Architecture::model4, Architecture::recurrent, Architecture::spatial}) {
            // Rounding may change a maximum's index, which moves that value's whole gradient.
            add_check(format_text("Gradients of the {} network", architecture_names[std::to_underlying(architecture)]),
                      5e-2, [architecture](const auto& backend) { return compute_gradient(backend, architecture); });
        }
        add_check("RDM", 1e-10, [this](const auto& backend) {
            return Matrix<double>(rsa::rdm(patterns_, rsa::CorrelationDistance{}, {.backend = backend}).square());
        });
        add_check("Kernel RLS", 1e-7, [this](const auto& backend) {
            const Labels labels(make_classes(patterns_.rows()));
            return rls::fit(patterns_, labels, rls::Linear{}, 0.1, backend).scores(patterns_);
        });
        add_check("Searchlight with permutations", 1e-2,
                  [this](const auto& backend) { return this->compute_searchlight_p(backend); });
        return checks;
    }

private:
    template <class T>
    static std::vector<T> make_noise(Index size, Index stream) {
        Random random(Seed{}, stream);
        std::vector<T> values(size);
        for (T& value : values) value = static_cast<T>(random.uniform());
        return values;
    }

    static std::vector<Clip> make_clips(const Shape& shape) {
        std::vector<Clip> clips(4);
        for (Index index = 0; index < std::ssize(clips); ++index)
            clips[index] = make_clip("noise", shape, make_noise<float>(shape.size(), index));
        return clips;
    }

    static std::vector<Index> make_classes(Index count) {
        std::vector<Index> classes = make_indices(count);
        for (Index& label : classes) label %= 2;
        return classes;
    }

    /// Returns the gradient of the first layer's weights, which depends on the backward pass of every layer.
    template <class AnyBackend>
    static Matrix<double> compute_gradient(const AnyBackend& backend, Architecture architecture) {
        LearnedModel model = LearnedModel::make_published(architecture, {"first", "second"});
        model.breadth = 0.25;
        model.height = 96;
        model.width = 96;
        const std::vector<Clip> clips = make_clips(model.get_input_shape(model.get_modalities()[0]));
        const std::vector<Index> classes = make_classes(std::ssize(clips));
        const Examples examples(clips, Labels(classes));
        auto network = make_network(backend, model);
        OptimizerState optimizer_state(network, CrossEntropy{}, Sgd{.rate = 1e-4});
        optimizer_state.step(examples.batch<float>(backend, make_indices(examples.size())), classes);
        const std::vector<float> gradient = copy_to_host<float>(backend, optimizer_state.state[0].second);
        return matrix_view(gradient.data(), 1, std::ssize(gradient)).template cast<double>();
    }

    template <class AnyNetwork>
    Matrix<double> extract_doubles(const AnyNetwork& network) const {
        return extract(network, clips_).template cast<double>();
    }

    Matrix<double> compute_searchlight_p(const SearchlightBackend& backend) const {
        const Index condition_count = patterns_.cols();
        const Rdm model(make_noise<double>(condition_count * (condition_count - 1) / 2, 1));
        return rsa_searchlight(patterns_, spheres(Mask::whole(Geometry::make_regular({8, 8, 8})), {2}), {model},
                               {.permutations = 999, .backend = backend})
            .p;
    }

    Stcnn sample_model() const {
        Stcnn model = sample_stcnn(cpu_, clips_, {.templates = 24});
        model.groups = template_groups(model, Grouping::structured);
        return model;
    }

    B backend_;
    Cpu cpu_;
    std::vector<Clip> clips_ = make_clips({.channels = 1, .time = 16, .height = 96, .width = 72});
    Stcnn model_ = sample_model();
    Matrix<double> patterns_ = matrix_view(make_noise<double>(Index{512} * 24, 0).data(), 512, 24);
};

}  // namespace dorsal::cli
