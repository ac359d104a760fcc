#pragma once

#include <limits>

#include "dorsal/layers/concat_channels.hpp"
#include "dorsal/layers/filters.hpp"
#include "dorsal/layers/max_pool.hpp"
#include "dorsal/layers/step.hpp"

// Fuses filters, an optional ConcatChannels, and spatial pooling into one step. The backend then pools each block of
// responses while it is in the CPU cache, so the largest maps of a model are never written to memory.

namespace dorsal::detail {

/// Filter banks that share an input, with optional concatenation and pooling of their responses. An unfused filter
/// layer is the case of one bank.
template <class B, class T>
class FusedFilterOperation final : public Operation<B, T> {
public:
    explicit FusedFilterOperation(FilterCache* cache) : cache_(cache) {}

    /// `parameters` are the weights, then any bias.
    FusedFilterOperation(const FilterDescriptor& descriptor, const Parameters<B, T>& parameters)
        : parameters_(parameters) {
        banks_.push_back(
            {descriptor, &parameters[0]->values, parameters.size() > 1 ? &parameters[1]->values : nullptr});
    }

    /// Adds the banks of `step`, if it is a filter layer or parallel branches of one each. Otherwise returns false.
    bool try_add_filters(const Step<B, T>& step) {
        for (const Branch<B, T>& branch : step.branches) {
            if (branch.stream != all_streams || branch.steps.size() != 1 || !branch.steps[0]->operation ||
                !try_add_filters(*branch.steps[0]))
                return false;
        }
        const auto* layer = dynamic_cast<const FusedFilterOperation*>(step.operation.get());
        if (layer == nullptr) return !step.branches.empty();
        banks_.push_back(layer->banks_[0]);
        for (const auto& parameter : layer->parameters_) parameters_.push_back(parameter);
        return true;
    }

    /// Fuses `step`, which follows the filters. Returns false if it cannot be fused.
    bool try_fuse_step(const Step<B, T>& step) {
        if (pool_.is_needed()) return false;
        if (step.template get_layer_as<ConcatChannels>() != nullptr) {
            concatenates_channels_ = true;
            return true;
        }
        const auto* pool = step.template get_layer_as<SpacePool>();
        if (pool != nullptr) pool_ = *pool;
        return pool != nullptr;
    }

    ShapeResult output(const Shapes& input) const override {
        const ShapeResult response_shapes = infer_response_shapes(input);
        return response_shapes.is_valid() ? pool_.output(infer_concatenated_shapes(response_shapes.shapes))
                                          : response_shapes;
    }

    Reach reach() const override {
        Reach total_reach = get_filter_reach(banks_[0].descriptor);
        for (const Bank& bank : banks_) total_reach = total_reach.compose_parallel(get_filter_reach(bank.descriptor));
        return total_reach;
    }

    void forward(const Context<B, T>& context, const Maps<B, T>& input, Maps<B, T>& output) const override {
        for (auto& map : output) context.backend.fill(map.values, -std::numeric_limits<T>::infinity());
        const Shapes input_shapes = get_shapes(input);
        const Shapes response_shapes = infer_response_shapes(input_shapes).shapes;
        const auto links = pool_.make_links(infer_concatenated_shapes(response_shapes));
        for (const auto& map : input) {
            std::vector<Bank> active_banks;
            Index response_count = 0;
            for (Bank bank : banks_) {
                const Shapes bank_shapes = infer_filter_shapes(bank.descriptor, bank.descriptor, input_shapes).shapes;
                const Index response_index = response_count + bank_shapes.find(map.label);
                response_count += bank_shapes.size();
                if (response_index == response_count) continue;  // The window does not fit this scale.
                const auto destination = concatenates_channels_
                                             ? ConcatChannels::find_destination(response_shapes, response_index)
                                             : ConcatChannels::Destination{response_index, 0};
                for (const SpacePool::Link& link : links) {
                    if (link.input == destination.map)
                        bank.targets.push_back({&output[link.output], destination.first_channel, link.axis});
                }
                bank.cache = cache_;
                active_banks.push_back(bank);
            }
            context.backend.filter(map, std::span<const Bank>(active_banks));
        }
    }

private:
    using Bank = FilterBank<BufferOf<B, T>>;

    ShapeResult infer_response_shapes(const Shapes& input) const {
        Shapes all_shapes;
        for (const Bank& bank : banks_) {
            const ShapeResult bank_result = infer_filter_shapes(bank.descriptor, bank.descriptor, input);
            if (!bank_result.is_valid()) return bank_result;
            append_branch(all_shapes, bank_result.shapes);
        }
        return all_shapes;
    }

    Shapes infer_concatenated_shapes(const Shapes& response_shapes) const {
        return concatenates_channels_ ? ConcatChannels{}.output(response_shapes).shapes : response_shapes;
    }

    std::vector<Bank> banks_;
    Parameters<B, T> parameters_;  ///< Owns the buffers that `banks_` points to.
    bool concatenates_channels_ = false;
    SpacePool pool_;
    FilterCache* cache_ = nullptr;
};

/// Returns `steps` fused for inference. Nothing is fused across an output whose name is in `requested_outputs`.
/// `cache`, if not null, must outlive the result.
template <class B, class T>
[[gnu::noinline]] Steps<B, T> fuse_steps(const Steps<B, T>& steps,
                                         const std::vector<std::string>& requested_outputs = {},
                                         FilterCache* cache = nullptr) {
    const auto is_requested = [&](const Step<B, T>& step) {
        for (const std::string& name : step.output_names) {
            if (contains(requested_outputs, name)) return true;
        }
        return false;
    };
    Steps<B, T> fused_steps;
    for (std::size_t index = 0; index < steps.size(); ++index) {
        const auto group = std::make_shared<FusedFilterOperation<B, T>>(cache);
        bool is_fusable = group->try_add_filters(*steps[index]);
        for (const Branch<B, T>& branch : steps[index]->branches)
            is_fusable = is_fusable && !is_requested(*branch.steps[0]);
        while (is_fusable && !is_requested(*steps[index]) && index + 1 < steps.size() &&
               group->try_fuse_step(*steps[index + 1]))
            ++index;
        Step<B, T>& step = append_step(fused_steps, *steps[index]);
        if (is_fusable) {
            step.operation = group;
            step.branches.clear();
        }
        for (Branch<B, T>& branch : step.branches) branch.steps = fuse_steps(branch.steps, requested_outputs, cache);
    }
    return fused_steps;
}

}  // namespace dorsal::detail
