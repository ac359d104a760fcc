#pragma once

#include <iostream>

#include "dorsal/analysis/extract.hpp"
#include "dorsal/report/model_settings.hpp"

namespace dorsal::report {
namespace detail {

inline Json make_stcnn_metadata(const analysis::ExtractionOptions& options, const analysis::ExtractionInputs& inputs,
                                const analysis::ExtractionResult& result) {
    Json metadata{{"model_file", inputs.paths.model_file.string()},
                  {"layer", result.layers[0]},
                  {"tf32", result.uses_tf32},
                  {"preparation", serialise_preparation(std::get<Preparation>(result.input))},
                  {"files", inputs.files}};
    if (!result.sampled_model) return metadata;
    metadata["model"] = serialise_stcnn_options(options.stcnn, options.seed);
    metadata["model"].update({{"mirror", options.mirror}, {"group_by", options.group_by}});
    return metadata;
}

inline Json make_learned_metadata(const analysis::ExtractionOptions& options, const analysis::ExtractionInputs& inputs,
                                  const analysis::ExtractionResult& result) {
    Json settings = serialise_settings<Json>(std::get<LearnedModel>(result.input));
    settings.erase("classes");
    return {{"model_file", inputs.kind.is_saved() ? Json(options.model) : Json()},
            {"untrained", inputs.kind.is_untrained()},
            {"seed", options.seed},
            {"model", settings},
            {"layers", result.layers},
            {"space", options.space},
            {"windows", options.windows},
            {"tf32", result.uses_tf32},
            {"files", inputs.files}};
}

inline Json make_extraction_metadata(const analysis::ExtractionOptions& options,
                                     const analysis::ExtractionInputs& inputs,
                                     const analysis::ExtractionResult& result) {
    if (inputs.kind.family == ModelFamily::fixed_template) return make_stcnn_metadata(options, inputs, result);
    if (inputs.kind.family == ModelFamily::learned) return make_learned_metadata(options, inputs, result);
    return {{"model", {{"name", options.model}, {"frame_rate", std::get<FixedShapeInput>(result.input).frame_rate}}},
            {"layers", result.layers},
            {"tf32", result.uses_tf32},
            {"files", inputs.files}};
}

/// `result` must outlive the file. In a variable's name, each dot of its layer's name becomes an underscore.
inline OutputFile make_features_file(const Path& path, const analysis::ExtractionResult& result) {
    if (get_array_format(path) == ArrayFormat::npy) return make_npy_file(path, result.features[0]);
    std::vector<Variable> variables;
    variables.reserve(result.layers.size());
    for (const auto& [layer, matrix] : std::views::zip(result.layers, result.features)) {
        variables.push_back({layer, {{matrix.rows(), matrix.cols()}, {matrix.data(), matrix.data() + matrix.size()}}});
        std::ranges::replace(variables.back().name, '.', '_');
    }
    return make_variables_file(path, std::move(variables));
}

inline void print_extraction_summary(const analysis::ExtractionOptions& options,
                                     const analysis::ExtractionInputs& inputs,
                                     const analysis::ExtractionResult& result) {
    if (inputs.kind.family != ModelFamily::learned) {
        std::cout << format_text("Wrote {} x {} features to {}{}\n", result.features[0].rows(),
                                 result.features[0].cols(), options.output_file,
                                 result.sampled_model ? ", and the model to " + inputs.paths.model_file.string() : "");
        return;
    }
    if (inputs.kind.is_untrained())
        std::cout << "This network is untrained: its weights are random. Give --model a file for a trained one.\n";
    for (const auto& [layer, matrix] : std::views::zip(result.layers, result.features))
        std::cout << format_text("{}: {} x {}\n", layer, matrix.rows(), matrix.cols());
    std::cout << "Wrote " << options.output_file << '\n';
}

}  // namespace detail

/// Writes the features, their settings and a sampled model.
inline void write_report(const analysis::ExtractionOptions& options, const analysis::ExtractionInputs& inputs,
                         const analysis::ExtractionResult& result) {
    std::vector<OutputFile> files;
    files.push_back(detail::make_features_file(options.output_file, result));
    if (result.sampled_model) files.push_back(make_stcnn_file(inputs.paths.model_file, *result.sampled_model));
    files.push_back(
        make_json_file(inputs.paths.metadata_file, detail::make_extraction_metadata(options, inputs, result)));
    write_atomically(files);
    detail::print_extraction_summary(options, inputs, result);
}

}  // namespace dorsal::report
