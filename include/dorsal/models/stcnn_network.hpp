#pragma once

#include "dorsal/layers/border.hpp"
#include "dorsal/layers/masked_match.hpp"
#include "dorsal/layers/network.hpp"
#include "dorsal/models/stcnn.hpp"

// Builds the network of a fixed-template model.

namespace dorsal {
namespace detail {

/// Builds a network incrementally, so that each variant contains only the layers that it needs.
template <Backend B>
class NetworkBuilder {
public:
    explicit NetworkBuilder(const B& backend) : backend_(backend), lowering_(backend, {}) {}

    template <LayerName Name, Module Submodel>
    void add_named(const Submodel& submodel) {
        lowering_.add_module(Named<Name, Submodel>{submodel}, {}, sequence_);
    }

    void add_first_stage(const Variant& variant) {
        tacchetti::Gabors gabors;
        const auto configure_bank = [&](auto& bank) {
            bank.tuning = variant.make_gabor_tuning();
            bank.match = variant.conv1;
        };
        std::apply([&](auto&... banks) { (configure_bank(banks), ...); }, gabors.members);
        add_named<"conv1">(tacchetti::Conv1{{}, gabors, {}});
        if (variant.pad_conv1) return add_named<"pool1">(tacchetti::Pool1{});
        // Zeroing the edges first keeps the scales aligned while they are pooled.
        if constexpr (KernelBackend<B>)
            add_named<"pool1">(Sequential{Border{-5, -5}, Border{5, 5}, tacchetti::Pool1{}, Border{-2, -3}});
    }

    Network<B> build_network() const { return {backend_, sequence_.steps, {Shape{}}}; }

private:
    const B& backend_;
    Lowering<B, float> lowering_;
    Lowering<B, float>::StepSequence sequence_{{}, {Shape{}}};
};

/// Returns the network with its template parameters unset.
template <Backend B>
Network<B> make_stcnn_network(const B& backend, const std::array<Index, 3>& counts, Match match, const Variant& variant,
                              const ChannelGroups& channels) {
    using namespace tacchetti;
    if (!KernelBackend<B> && (variant.is_masked(match) || variant.is_conv2_padded() || !variant.pad_conv1))
        fail(
            "this backend does not support the model variants sparse, radial_width, pad_conv2, separate_bands and "
            "pad_conv1=false");
    NetworkBuilder<B> builder(backend);
    builder.add_first_stage(variant);
    const auto add_conv2 = [&](const auto& make_match_layer) {
        [[maybe_unused]] const auto make_branch = [&](Index bank) {
            const Index margin = variant.is_conv2_padded() ? template_windows[bank].space / 2 : 0;
            return Sequential{Border{margin, margin}, make_match_layer(counts[bank], template_windows[bank])};
        };
        if constexpr (KernelBackend<B>)
            builder.template add_named<"conv2">(Parallel{make_branch(0), make_branch(1), make_branch(2)});
    };
    if (variant.is_masked(match)) {
        add_conv2([&](Index count, Window window) {
            return MaskedMatch{count, window,
                               variant.radial_width * static_cast<double>(window.space) /
                                   static_cast<double>(template_windows[0].space)};
        });
    } else if (variant.is_conv2_padded()) {
        add_conv2([&](Index count, Window window) {
            return TemplateMatch<dynamic, Window{dynamic, dynamic}>{count, window, match};
        });
    } else {
        builder.template add_named<"conv2">(Conv2{{.count = counts[0], .match = match},
                                                  {.count = counts[1], .match = match},
                                                  {.count = counts[2], .match = match}});
    }
    if (variant.separate_bands) {
        builder.template add_named<"pool2">(MaxPool<Region{.space = whole}>{});
    } else {
        builder.template add_named<"pool2">(Pool2{});
    }
    builder.template add_named<"groups">(ChannelPool<>{channels});
    builder.template add_named<"features">(MaxPool<Region{.time = whole}>{});
    return builder.build_network();
}

/// Zeroes all but the maximum channel of each cell of `templates`, and returns the mask of the retained entries.
inline std::vector<float> sparsify_templates(std::vector<float>& templates) {
    std::vector<float> mask(templates.size());
    for (auto cell = templates.begin(); cell != templates.end(); cell += TemplateBank::channels)
        mask[std::max_element(cell, cell + TemplateBank::channels) - templates.begin()] = 1;
    std::ranges::transform(templates, mask, templates.begin(), std::multiplies());
    return mask;
}

template <Backend B>
Network<B> make_stcnn_network(const B& backend, const Stcnn& model, const ChannelGroups& channels) {
    const Variant& variant = model.variant;
    const auto count_templates = [&](Index bank) { return model.banks[bank].count() * (model.mirror ? 2 : 1); };
    Network<B> network = make_stcnn_network(backend, {count_templates(0), count_templates(1), count_templates(2)},
                                            model.match, variant, channels);
    for (Index bank_index = 0; bank_index < std::ssize(model.banks); ++bank_index) {
        const TemplateBank& bank = model.banks[bank_index];
        const std::string parameter_prefix = format_text(
            "conv2.{}{}", bank_index, variant.is_masked(model.match) || variant.is_conv2_padded() ? ".1." : ".");
        if (!model.mirror && !variant.sparse && !variant.is_masked(model.match)) {
            network.set_parameter(parameter_prefix + "templates", bank.values);
            continue;
        }
        std::vector<float> values = model.mirror ? append_mirror_images(bank) : bank.values;
        std::vector<float> mask = variant.sparse ? sparsify_templates(values) : std::vector<float>();
        network.set_parameter(parameter_prefix + "templates", values);
        if (!variant.is_masked(model.match)) continue;
        mask.resize(values.size(), 1);
        network.set_parameter(parameter_prefix + "mask", mask);
        std::vector<float> squared_norms;
        for (auto template_begin = values.begin(); template_begin != values.end();
             template_begin += bank.get_template_size())
            squared_norms.push_back(static_cast<float>(
                std::inner_product(template_begin, template_begin + bank.get_template_size(), template_begin, 0.0)));
        network.set_parameter(parameter_prefix + "energies", squared_norms);
    }
    return network;
}

template <Backend B>
Network<B> make_first_stage(const B& backend, const Variant& variant) {
    NetworkBuilder<B> builder(backend);
    builder.add_first_stage(variant);
    return builder.build_network();
}

}  // namespace detail

/// The network of a sampled model, which ends with the maximum over time. Its layers are named conv1, pool1, conv2,
/// pool2, groups and features; `up_to("groups")` gives a value for each frame, as in the paper.
template <Backend B>
Network<B> make_network(const B& backend, const Stcnn& model) {
    return detail::make_stcnn_network(
        backend, model,
        make_conv2_groups(model, model.groups ? *model.groups : template_groups(model, Grouping::none)));
}

/// Returns that network with its templates unset. It cannot run, but it can validate clip shapes before sampling.
template <Backend B>
Network<B> make_uninitialised_stcnn(const B& backend, const Variant& variant = {}) {
    return detail::make_stcnn_network(backend, {1, 1, 1}, Match::normalised, variant, ChannelGroups({{0}, {1}, {2}}));
}

}  // namespace dorsal
