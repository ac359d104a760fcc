#pragma once

#include "dorsal/analysis/manifest_videos.hpp"
#include "dorsal/analysis/model_options.hpp"
#include "dorsal/data/default_folds.hpp"
#include "dorsal/models/held_out.hpp"
#include "dorsal/models/stcnn_features.hpp"
#include "dorsal/rsa/distances.hpp"

// Cross-validated decoding of a label from clips, with a fixed-template model.

namespace dorsal::analysis {

struct ClassificationOptions {
    std::string manifest;
    std::string label;
    std::string hold_out;
    std::string output_directory;
    StcnnOptions stcnn{.template_count = ClassifyOptions{}.templates, .placement = "motion"};
    double frame_rate = 0;
    std::uint64_t seed = 0;
    std::string mirror = "auto";

    OptionTable list_options() {
        OptionTable table{make_manifest_option(manifest),
                          make_label_option(label),
                          {"hold_out", &hold_out,
                           "Column whose values are held out in turn; by default `actor`, `subject` or the like, or "
                           "else up to 5 random folds that keep related rows together"},
                          make_output_option(output_directory)};
        append_options(table, stcnn_option_group, stcnn.list_options("Templates in each fold, before mirror images"));
        append_options(table, stcnn_option_group,
                       {make_frame_rate_option(frame_rate),
                        make_random_seed_option(seed),
                        {.name = "mirror",
                         .value = &mirror,
                         .help = "Pool templates with their mirror images; auto decides on the training clips",
                         .choices = mirror_pooling_names}});
        return table;
    }
};

struct ClassificationInputs {
    std::vector<std::string> files;  ///< As the manifest names them.
    Labels classes;
    HeldOutGroups held_out;
    StcnnSettings stcnn;
    Preparation preparation;
    std::vector<Clip> clips;
};

struct ClassificationResult {
    Classification classification;
    Matrix<Index> confusion;
    double chance_level = 0;
    std::vector<Index> rdm_clips;  ///< The clips whose features are not constant.
    std::optional<Rdm> rdm;        ///< The correlation distances of `rdm_clips`, if there are at least 2.
    bool uses_tf32 = false;
};

inline ClassificationInputs load_inputs(const ClassificationOptions& options, const ExecutionContext& context) {
    const Manifest manifest(options.manifest);
    const Labels classes = manifest.labels(options.label);
    const HeldOutGroups held_out = choose_groups(manifest, options.hold_out, classes, Seed{options.seed});
    with_error_context(format_text("{}: column \"{}\"", options.manifest, options.label),
                       [&] { require_two_classes(classes); });
    with_error_context(options.manifest, [&] {
        rls::require_feasible(classes.size());
        require_learnable(classes, hold_out(held_out.groups));
    });
    const StcnnSettings stcnn = options.stcnn.make_settings(manifest);
    require_distinct_clips(manifest);
    const VideoSet videos = open_manifest_videos(manifest, context);
    const Preparation preparation = resolve_frame_rate({stcnn.longest_side, options.frame_rate}, videos);
    return {manifest.column("file"), classes, held_out, stcnn, preparation, open_stcnn_clips(videos, preparation)};
}

inline ClassificationResult run_analysis(const ClassificationOptions& options, const ClassificationInputs& inputs,
                                         const ExecutionContext& context) {
    const ClassifyOptions classify_options{
        inputs.stcnn.template_count,
        inputs.stcnn.grouping,
        static_cast<MirrorPooling>(find_index(options.mirror, mirror_pooling_names, "mirror pooling")),
        inputs.stcnn.placement,
        inputs.stcnn.match,
        inputs.stcnn.views,
        Seed{options.seed}};
    ClassificationResult result;
    context.with_backend([&](const auto& backend) {
        result.classification =
            classify(backend, inputs.clips, inputs.classes, inputs.held_out.groups, classify_options, context.progress);
    });
    const CrossValidation& outcome = result.classification.cross_validation;
    result.confusion = compute_confusion_matrix(outcome.true_labels, outcome.predicted);
    result.chance_level = 1 / static_cast<double>(inputs.classes.categories());
    result.uses_tf32 = context.uses_tf32();

    const Matrix<float>& features = result.classification.features;
    result.rdm_clips = make_indices(features.rows());
    std::erase_if(result.rdm_clips,
                  [&](Index clip) { return features.row(clip).minCoeff() == features.row(clip).maxCoeff(); });
    if (result.rdm_clips.size() >= 2)
        result.rdm = rsa::rdm(select_rows(features, result.rdm_clips), rsa::CorrelationDistance{},
                              {.backend = context.make_matrix_backend()});
    return result;
}

}  // namespace dorsal::analysis
