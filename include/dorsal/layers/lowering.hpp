#pragma once

#include "dorsal/layers/fusion.hpp"

namespace dorsal::detail {

/// A layer's location in its model, as a stack-allocated linked list of its ancestors.
struct LayerLocation {
    const LayerLocation* parent = nullptr;
    Index index = 0;  ///< Within the parent.
    std::string_view name{};
    bool is_branch = false;

    /// Returns a path such as "conv2.0": the index within each composite, joined by dots. A name replaces the indices
    /// between it and the innermost enclosing name or branch.
    [[gnu::noinline]] std::string format_path() const {
        if (parent == nullptr) return {};
        const LayerLocation* prefix = name.empty() || !parent->is_branch ? parent : parent->parent;
        while (!name.empty() && prefix->parent != nullptr && prefix->name.empty() && !prefix->is_branch)
            prefix = prefix->parent;
        const std::string prefix_path = prefix->format_path();
        const std::string component = name.empty() ? std::to_string(index) : std::string(name);
        return prefix_path.empty() ? component : prefix_path + "." + component;
    }
};

/// Converts a model's value to steps, and allocates its parameters. Code that does not depend on a layer's type is not
/// inlined, so compile time grows little with the number of layers.
template <class B, class T>
class Lowering {
public:
    /// The steps added so far, and their output shapes.
    struct StepSequence {
        Steps<B, T> steps;
        Shapes shapes;
    };

    Lowering(const B& backend, Seed seed) : backend_(backend), seed_(seed) {}

    template <Module M>
    void add_module(const M& submodel, const LayerLocation& location, StepSequence& sequence) {
        if constexpr (Layer<M>) {
            add_layer(submodel, location, sequence);
        } else {
            add_members(submodel, location, sequence,
                        std::make_index_sequence<std::tuple_size_v<decltype(submodel.members)>>());
        }
    }

private:
    template <Module M, std::size_t... MemberIndex>
    void add_members(const M& submodel, const LayerLocation& location, StepSequence& sequence,
                     std::index_sequence<MemberIndex...> /*indices*/) {
        if constexpr (M::composite_kind == CompositeKind::named) {
            const LayerLocation named_location{.parent = &location, .name = M::name};
            add_module(std::get<0>(submodel.members), named_location, sequence);
            name_last_step(named_location, sequence);
        } else if constexpr (M::composite_kind == CompositeKind::sequential) {
            (add_module(std::get<MemberIndex>(submodel.members), {&location, MemberIndex}, sequence), ...);
        } else {
            const Shapes input = sequence.shapes;
            Step<B, T>& fork = begin_fork(M::composite_kind == CompositeKind::streams ? sizeof...(MemberIndex) : 0,
                                          location, sequence);
            StepSequence branch;
            const auto add_branch = [&](const auto& member, Index index) {
                begin_branch(fork, input, branch);
                add_module(member, {&location, index, {}, true}, branch);
                end_branch(fork, branch, sequence);
            };
            (add_branch(std::get<MemberIndex>(submodel.members), MemberIndex), ...);
        }
    }

    template <Layer L>
    void add_layer(const L& layer, const LayerLocation& location, StepSequence& sequence) {
        // The input's extents may be dynamic, but the layer's sizes may not. A large static input distinguishes the
        // two.
        begin_layer(L::kind, location, sequence.shapes, apply_shape_rule(layer, sequence.shapes),
                    apply_shape_rule(layer, enlarge_shapes(sequence.shapes)));
        if constexpr (HasParameters<L>) make_parameters(layer.parameters(sequence.shapes), location, sequence.shapes);
        if constexpr (FilterLayer<L>) {
            add_filters(layer.get_filter_descriptor(), sequence);
        } else if constexpr (PoolLayer<L>) {
            add_pool(layer.get_stages(), sequence);
        } else if constexpr (requires { layer.bind_input_shape(sequence.shapes); }) {
            add_operation(new LayerOperation<B, T, decltype(layer.bind_input_shape(sequence.shapes))>(
                              layer.bind_input_shape(sequence.shapes)),
                          sequence);
        } else {
            add_operation(new LayerOperation<B, T, L>(layer), sequence);
        }
    }

    template <Layer L>
    [[gnu::noinline]] static ShapeResult apply_shape_rule(const L& layer, const Shapes& input) {
        return layer.output(input);
    }

    [[gnu::noinline]] static Shapes enlarge_shapes(Shapes shapes) {
        constexpr Index probe_extent = Index{1} << 16;
        for (auto& [shape, label] : shapes) shape = {shape.channels, probe_extent, probe_extent, probe_extent};
        return shapes;
    }

    [[gnu::noinline]] void begin_layer(std::string_view kind, const LayerLocation& location, const Shapes& input,
                                       const ShapeResult& output, const ShapeResult& probe_output = Shapes{}) {
        const std::string path = location.format_path();
        const bool has_name = path.find_first_not_of("0123456789.") != std::string::npos;
        pending_step_.display_name = has_name ? format_text("layer {} ({} \"{}\")", layer_count_, kind, path)
                                              : format_text("layer {} ({})", layer_count_, kind);
        pending_step_.parameters.clear();
        ++layer_count_;
        require_valid_shapes(output, pending_step_.display_name, input);
        for (const MapShape& map : probe_output.shapes) {
            if (!map.shape.is_known())
                throw ShapeError(pending_step_.display_name, Fault::unresolved_dynamic_size, input[0].shape);
        }
    }

    [[gnu::noinline]] void make_parameters(const std::vector<ParameterSpec>& specs, const LayerLocation& location,
                                           const Shapes& input) {
        for (const ParameterSpec& spec : specs) {
            const auto parameter = std::make_shared<Parameter<B, T>>();
            const std::string path = location.format_path();
            parameter->name = path.empty() ? spec.name : path + "." + spec.name;
            parameter->extents = spec.extents;
            parameter->exported_extents = spec.exported_extents.empty() ? spec.extents : spec.exported_extents;
            parameter->learned = spec.learned;
            parameter->size = 1;
            for (const Index extent : spec.extents) {
                if (extent < 1)
                    throw ShapeError(pending_step_.display_name, Fault::unresolved_dynamic_size, input[0].shape);
                parameter->size *= extent;
            }
            parameter->values = backend_.template allocate<T>(parameter->size);
            Random random(seed_, parameter_count_);
            ++parameter_count_;
            if (spec.initialiser) {
                const auto double_values = std::make_unique_for_overwrite<double[]>(parameter->size);
                spec.initialiser({double_values.get(), static_cast<std::size_t>(parameter->size)}, random);
                for (Index offset = 0; offset < parameter->size; offset += 1 << 16) {
                    const std::vector<T> converted_values(
                        &double_values[offset], double_values.get() + std::min(offset + (1 << 16), parameter->size));
                    backend_.upload(std::span<const T>(converted_values), parameter->values, offset);
                }
                parameter->is_set = true;
            }
            pending_step_.parameters.push_back(parameter);
        }
    }

    /// Takes ownership of `operation`. A raw pointer avoids instantiating `shared_ptr` for each layer type.
    [[gnu::noinline]] void add_operation(const Operation<B, T>* operation, StepSequence& sequence) {
        const std::shared_ptr<const Operation<B, T>> owned(operation);
        append_step(sequence.steps, pending_step_).operation = owned;
        sequence.shapes =
            require_valid_shapes(operation->output(sequence.shapes), pending_step_.display_name, sequence.shapes);
    }

    [[gnu::noinline]] void add_filters(const FilterDescriptor& descriptor, StepSequence& sequence) {
        add_operation(new FusedFilterOperation<B, T>(descriptor, pending_step_.parameters), sequence);
    }

    [[gnu::noinline]] void add_pool(const PoolStages& stages, StepSequence& sequence) {
        const bool is_spatial_only = !stages.time.is_needed() && !stages.channels.is_needed();
        if (stages.space.is_needed() || is_spatial_only)
            add_operation(new LayerOperation<B, T, SpacePool>(stages.space), sequence);
        if (stages.time.is_needed()) add_operation(new LayerOperation<B, T, TimePool>(stages.time), sequence);
        if (stages.channels.is_needed())
            add_operation(new LayerOperation<B, T, ChannelWindowPool>(stages.channels), sequence);
    }

    [[gnu::noinline]] static void name_last_step(const LayerLocation& location, StepSequence& sequence) {
        const auto last_step = std::move(sequence.steps.back());
        sequence.steps.pop_back();
        append_step(sequence.steps, *last_step).output_names.push_back(location.format_path());
    }

    [[gnu::noinline]] Step<B, T>& begin_fork(Index stream_count, const LayerLocation& location,
                                             StepSequence& sequence) {
        Step<B, T>& fork = append_step(sequence.steps);
        if (stream_count != 0) {
            const Shapes& input = sequence.shapes;
            begin_layer("Streams", location, input,
                        stream_count == count_branches(input)
                            ? ShapeResult(input)
                            : ShapeResult(Fault::stream_count_mismatch, input[0].shape));
            fork.display_name = pending_step_.display_name;
            fork.stream_count = stream_count;
        }
        sequence.shapes = {};
        return fork;
    }

    [[gnu::noinline]] static void begin_branch(Step<B, T>& fork, const Shapes& input, StepSequence& branch) {
        fork.branches.push_back({fork.stream_count != 0 ? std::ssize(fork.branches) : all_streams});
        branch.shapes = select_stream(input, fork.branches.back().stream);
    }

    [[gnu::noinline]] static void end_branch(Step<B, T>& fork, StepSequence& branch, StepSequence& sequence) {
        fork.branches.back().steps.swap(branch.steps);
        append_branch(sequence.shapes, branch.shapes);
    }

    const B& backend_;
    Seed seed_;
    Step<B, T> pending_step_;  ///< The display name and parameters of the layer being added.
    Index layer_count_ = 0;
    Index parameter_count_ = 0;
};

}  // namespace dorsal::detail
