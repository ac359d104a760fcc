#pragma once

#include "dorsal/analysis/manifest_videos.hpp"
#include "dorsal/analysis/model_options.hpp"
#include "dorsal/analysis/output_paths.hpp"
#include "dorsal/io/arrays.hpp"
#include "dorsal/models/model_kinds.hpp"

// A row of a model's features for each video of a manifest.

namespace dorsal::analysis {

struct ExtractionOptions {
    std::string manifest;
    std::string model = "stcnn";
    std::string output_file;
    std::vector<std::string> layers;
    std::string space = "max";
    std::string windows = "mean";
    NetworkSettings network;
    StcnnOptions stcnn;
    double frame_rate = 0;
    std::uint64_t seed = 0;
    std::vector<std::string> group_by;
    bool mirror = false;

    OptionTable list_options() {
        OptionTable table{
            make_manifest_option(manifest),
            {.name = "model",
             .value = &model,
             .help = "stcnn, to sample a model from these clips and save it beside the output; a saved model; VGG-16 "
                     "or AlexNet weights as safetensors; a model of `dorsal train`'s, untrained; or a control model, "
                     "pixels or motion-energy",
             .role = OptionRole::name_or_input_path},
            make_output_option(
                output_file,
                "The .npy file to write, or .npz for several layers; a .json beside it records the settings"),
            {"layer", &layers, "The layers to read, or `all`; by default, the model's representation"}};
        using enum ModelFamily;
        append_options(table, "Reading a learned model",
                       restrict_options({{"space", &space, "Pool each layer over space: max, mean, median or keep"},
                                         {"windows", &windows, "Join a video's windows: mean, max or concatenate"}},
                                        {learned}, true));
        append_options(table, network_option_group, restrict_options(list_network_options(network), {learned}));
        append_options(table, stcnn_option_group,
                       restrict_options(stcnn.list_options("Templates to sample"), {fixed_template}));
        append_options(table, stcnn_option_group,
                       restrict_options({make_frame_rate_option(frame_rate)}, {fixed_template, learned, baseline}));
        append_options(table, stcnn_option_group,
                       restrict_options({make_random_seed_option(seed)}, {fixed_template, learned}));
        append_options(table, stcnn_option_group,
                       restrict_options({{"group_by", &group_by,
                                          "Columns whose combinations share the templates equally, and are pooled"},
                                         {"mirror", &mirror, "Pool each template with its mirror image"}},
                                        {fixed_template}));
        return table;
    }

private:
    /// Makes `options` invalid with a built-in model outside `families`, and with a saved model unless they apply to
    /// it.
    OptionTable restrict_options(OptionTable options, const std::vector<ModelFamily>& families,
                                 bool applies_to_saved_model = false) const {
        for (Option& option : options) {
            option.validate = [this, families, applies_to_saved_model, validate_value = option.validate] {
                if (is_model_path(model) && !applies_to_saved_model)
                    fail("is fixed by the saved model {}; omit this option", model);
                const std::optional<ModelKind> kind = find_builtin_model_kind(model);
                if (kind && !std::ranges::contains(families, kind->family)) fail("does not apply to --model {}", model);
                if (validate_value) validate_value();
            };
        }
        return options;
    }
};

/// The files that accompany the features.
struct ExtractionPaths {
    Path metadata_file;
    Path model_file;  ///< The saved model, or the destination of a sampled one. Otherwise empty.
};

struct ExtractionInputs {
    ModelKind kind;
    ExtractionPaths paths;
    FeatureModelSettings settings;
    std::vector<std::string> files;  ///< As the manifest names them.
    VideoSet videos;
};

struct ExtractionResult {
    std::vector<std::string> layers;
    std::vector<Matrix<float>> features;  ///< For each layer, with a row for each video.
    ModelInput input;
    std::optional<Stcnn> sampled_model;
    bool uses_tf32 = false;
};

/// Throws if a file cannot be written, would replace an input, or has a format that cannot hold the layers.
inline ExtractionPaths plan_extraction_paths(const ExtractionOptions& options, const ModelKind& kind) {
    const bool is_fixed_template = kind.family == ModelFamily::fixed_template;
    if (is_fixed_template && options.layers.size() > 1)
        fail("--layer takes one layer for a fixed-template model, got {}", options.layers.size());
    const Path output_file = options.output_file;
    Path stem = output_file;
    if (!is_fixed_template || stem.extension() == ".npy") stem.replace_extension();
    ExtractionPaths paths{stem.string() + ".json", kind.is_saved() ? options.model : ""};
    if (kind.is_sampled()) paths.model_file = stem.string() + ".model.safetensors";
    for (const Path& output : {output_file, paths.metadata_file})
        validate_output_path(output, {options.manifest, paths.model_file});

    const ArrayFormat format = get_array_format(output_file);
    if (is_fixed_template && format != ArrayFormat::npy)
        fail("{}: --out must be a .npy file for a fixed-template model", options.output_file);
    const bool has_several_layers = options.layers.size() > 1 || (kind.family == ModelFamily::learned &&
                                                                  std::ranges::contains(options.layers, all_layers));
    if (format == ArrayFormat::text || (format == ArrayFormat::npy && has_several_layers))
        fail("{}: --out must be a .npz, .mat or .h5 file, or a .npy file for a single layer", options.output_file);
    if (kind.is_sampled()) require_writable(paths.model_file);
    return paths;
}

inline FeatureModelSettings make_model_settings(const ExtractionOptions& options, const Manifest& manifest) {
    StcnnSettings stcnn = options.stcnn.make_settings(manifest);
    if (stcnn.grouping != Grouping::none && options.group_by.empty())
        fail("--pooling {} requires --group-by, such as --group-by actor action", options.stcnn.pooling);
    stcnn.groups = read_crossed_labels(manifest, options.group_by);
    stcnn.mirror = options.mirror;
    return {options.model,
            options.layers,
            options.frame_rate,
            Seed{options.seed},
            std::move(stcnn),
            options.network,
            static_cast<SpatialPooling>(find_index(options.space, spatial_pooling_names, "pooling over space")),
            static_cast<WindowPooling>(find_index(options.windows, window_pooling_names, "pooling over windows"))};
}

inline ExtractionInputs load_inputs(const ExtractionOptions& options, const ExecutionContext& context) {
    const ModelKind kind = find_model_kind(options.model);
    const ExtractionPaths paths = plan_extraction_paths(options, kind);
    const Manifest manifest(options.manifest);
    return {kind, paths, make_model_settings(options, manifest), manifest.column("file"),
            open_manifest_videos(manifest, context)};
}

inline ExtractionResult run_analysis(const ExtractionOptions&, const ExtractionInputs& inputs,
                                     const ExecutionContext& context) {
    FeatureModel model;
    context.with_backend(
        [&](const auto& backend) { model = make_feature_model(backend, inputs.settings, inputs.videos); });
    LoadedModel loaded_model = model.load(context.progress);
    return {model.layers, loaded_model.extract_features(inputs.videos.get_rows(), {}, context.progress), model.input,
            std::move(loaded_model.sampled_model), context.uses_tf32()};
}

}  // namespace dorsal::analysis
