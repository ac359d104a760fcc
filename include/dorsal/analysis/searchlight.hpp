#pragma once

#include "dorsal/analysis/decoding_task.hpp"
#include "dorsal/analysis/execution_context.hpp"
#include "dorsal/brain/decoding_searchlight.hpp"
#include "dorsal/brain/rsa_searchlight.hpp"
#include "dorsal/data/rdm_set.hpp"
#include "dorsal/rsa/comparator_registry.hpp"

namespace dorsal::analysis {

struct SearchlightAnalysisOptions {
    DatasetSource data;
    TrialSource trials;
    std::vector<std::string> models;
    std::vector<std::string> names;
    std::string model_order;
    DistanceOptions distance;
    DecoderOptions decoder;
    std::string method = "spearman";
    std::string radius = "3vox";
    std::string neighbours;
    std::string anatomy;
    std::string output_directory;
    Index temporal_radius = 0;
    Index permutation_count = 0;

    OptionTable list_options() {
        OptionTable table{
            make_input_option("data", &data.files, recording_help),
            make_trials_option(trials.table),
            {"radius", &radius, "With its unit: 3vox or 6mm"},
            make_neighbours_option(neighbours),
            make_anatomy_option(anatomy),
            make_output_option(output_directory, "Directory for scores.nii.gz, counts.nii.gz and the report")};
        append_options(table, "RSA",
                       {make_models_option(models, false),
                        make_names_option(names),
                        make_model_order_option(model_order),
                        make_method_option(method),
                        {"permutations", &permutation_count, "Of the conditions, for one subject's corrected maps"}});
        append_distance_options(table, distance, trials);
        append_decoder_options(table, decoder, false);
        append_region_options(table, data.region);
        append_timing_options(table, data.timing);
        append_options(table, time_option_group,
                       {{"reach", &temporal_radius, "Samples on either side that a neighbourhood of epochs includes"}});
        return table;
    }
};

struct SearchlightInputs {
    Dataset dataset;  ///< For epochs, `channels_by_trials` has a row for each channel and time.
    RdmSet models;
    std::optional<Volume> anatomy;
    TrialSet trials{};                            ///< For RSA.
    std::vector<std::string> unlabelled_order{};  ///< The order of conditions that unlabelled models follow.
    std::optional<DecodingTask> task{};           ///< For decoding.
    Neighbourhoods neighbourhoods{};
};

namespace detail {

/// Without a mask, reduces the images to their usable voxels.
inline Neighbourhoods make_neighbourhoods(const SearchlightAnalysisOptions& options, Dataset& dataset) {
    if (dataset.mask) {
        if (!options.neighbours.empty())
            fail("{}: --neighbours does not apply to a NIfTI image; use --radius", dataset.name);
        if (options.data.region.mask.empty()) {
            const std::vector<Index> usable_channels = with_error_context(dataset.name, [&] {
                return ChannelScreening::screen_channels(dataset.channels_by_trials).usable_channels;
            });
            std::vector<Index> voxels = usable_channels;
            for (Index& voxel : voxels) voxel = dataset.mask->get_voxels()[voxel];
            dataset.channels_by_trials = select_rows(dataset.channels_by_trials, usable_channels);
            dataset.mask = Mask(dataset.mask->get_geometry(), voxels);
        }
        return spheres(*dataset.mask, Radius::parse(options.radius));
    }
    if (options.neighbours.empty()) fail("{}: data other than a NIfTI image require --neighbours", dataset.name);
    if (!dataset.epochs) return read_neighbours(options.neighbours, dataset.channels_by_trials.rows());
    const Index sample_count = dataset.epochs->get_sample_count();
    dataset.channels_by_trials = dataset.epochs->make_channel_time_matrix();
    return over_time(read_neighbours(options.neighbours, dataset.channels_by_trials.rows() / sample_count,
                                     dataset.epochs->get_channel_names()),
                     sample_count, options.temporal_radius);
}

}  // namespace detail

/// The scores exclude the chance level of a cosine, so that subjects' maps can be tested against 0.
inline RsaSearchlightOptions make_rsa_searchlight_options(const rsa::TrialLabels& labels,
                                                          const rsa::DistanceSpec& distance,
                                                          const std::string& method) {
    return {labels, distance, rsa::make_chance_corrected_comparator(method).comparator};
}

inline SearchlightInputs load_inputs(const SearchlightAnalysisOptions& options) {
    const bool is_decoding = !options.decoder.label.empty();
    if (is_decoding == !options.models.empty())
        fail("specify exactly one of --models, for RSA, and --label, for decoding");
    SearchlightInputs inputs{read_dataset(options.data), read_model_set(options.models, options.names),
                             read_optional_volume(options.anatomy)};
    Dataset& dataset = inputs.dataset;
    if (!is_decoding) {
        inputs.trials = read_trial_set(options.trials, dataset.name, dataset.header, options.distance.parse_distance());
        dataset.retain_trials(inputs.trials.rows);
        inputs.unlabelled_order = align_models_to_conditions(inputs.models, inputs.trials.labels.conditions,
                                                             dataset.name, options.model_order);
        inputs.neighbourhoods = detail::make_neighbourhoods(options, dataset);
        return inputs;
    }
    const DecodingTask& task = inputs.task.emplace(options.decoder, options.trials.table, dataset);
    inputs.neighbourhoods = detail::make_neighbourhoods(options, dataset);
    require_distinct_rows(dataset.channels_by_trials.transpose(), task.selected_trials, {dataset.name}, "trial");
    if (task.z_score_groups.size() > 0 || task.classes.size() < dataset.header.trial_count)
        dataset.channels_by_trials = task.prepare_patterns(dataset.channels_by_trials.transpose()).transpose();
    return inputs;
}

inline SearchlightMaps run_analysis(const SearchlightAnalysisOptions& options, const SearchlightInputs& inputs,
                                    const ExecutionContext& context) {
    const Dataset& dataset = inputs.dataset;
    if (inputs.task) {
        if (options.permutation_count > 0 || !context.uses_cpu())
            fail(
                "a decoding searchlight requires --device cpu and no --permutations; test subjects' maps with `dorsal "
                "group`");
        const Decoder decoder = options.decoder.make_decoder(context.make_host_backend());
        return with_error_context(dataset.name, [&] {
            return decoding_searchlight(dataset.channels_by_trials, inputs.neighbourhoods, inputs.task->classes,
                                        inputs.task->folds, decoder, context.progress);
        });
    }
    RsaSearchlightOptions rsa_options =
        make_rsa_searchlight_options(inputs.trials.labels, options.distance.parse_distance(), options.method);
    rsa_options.permutations = options.permutation_count;
    rsa_options.seed = Seed{options.decoder.seed};
    rsa_options.progress = context.progress;
    context.with_backend([&](const auto& backend) { rsa_options.backend = backend; });
    return with_error_context(format_text("{} against {}", dataset.name, inputs.models.sources[0]), [&] {
        return rsa_searchlight(dataset.channels_by_trials, inputs.neighbourhoods, inputs.models.rdms, rsa_options);
    });
}

}  // namespace dorsal::analysis
