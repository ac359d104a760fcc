#pragma once

#include "dorsal/io/rdm_files.hpp"
#include "dorsal/study/engine.hpp"

// Computes the RDMs of a study's models.

namespace dorsal::study {

/// One RDM of a model: a layer, with the frames in one order.
struct ModelLayer {
    std::string name;
    std::string model;  ///< The name that its layers share.
    std::string layer;
    Task<Rdm> rdm;
    Task<Matrix<double>> features{};  ///< Empty if the model provides only an RDM.
    Json key{};                       ///< The cache key of `features`.
};

/// Returns `rdm` over the study's conditions.
inline Rdm align_rdm_to_stimuli(const Rdm& rdm, const std::string& source, const std::vector<std::string>& ignored,
                                const Stimuli& stimuli, StudyContext& context) {
    const std::vector<std::string> labels = stimuli.conditions.select_usable_labels(source, rdm.labels());
    const std::vector<Index> indices = with_error_context(source, [&] {
        return stimuli.conditions.find_row_indices(rdm.size(), labels, {ignored, context.study.intersects_conditions});
    });
    if (labels.empty()) context.add_note("RDMs without labels are taken to list the stimuli in the manifest's order.");
    const Index missing_count = std::ranges::count(indices, no_match);
    context.report_intersection(source, rdm.size() - std::ssize(indices) + missing_count, missing_count);
    Rdm aligned_rdm = gather_conditions(rdm, indices, stimuli.conditions.names());
    if (aligned_rdm.is_constant())
        fail<UndefinedStatisticError>("{}: an RDM is constant, so comparisons with it are undefined", source);
    return aligned_rdm;
}

class Models {
public:
    Models(const Engine& engine, const Stimuli& stimuli, StudyContext& context)
        : engine_(engine), stimuli_(stimuli), context_(context) {}

    /// Validates `entry` and appends its layers. Long computations are deferred to `compute_rdms`.
    void add_entry(const ModelEntry& entry, const std::vector<std::string>& frame_controls = {}) {
        if (entry.kind == ModelEntry::Kind::network) return add_network(entry, frame_controls);
        const std::vector<GlobMatch> files = find_files(context_.study.directory, entry.source);
        for (const GlobMatch& file : files) {
            const std::string file_label = files.size() > 1 && !file.get_capture("*").empty()
                                               ? file.get_capture("*")
                                               : ArraySource(file.source).path.stem().string();
            const std::string name = entry.name.empty()  ? file_label
                                     : files.size() == 1 ? entry.name
                                                         : entry.name + " " + file_label;
            context_.diagnostics.try_invoke(entry.source_location, [&] {
                entry.kind == ModelEntry::Kind::rdms ? add_rdms(file.source, name)
                                                     : add_features(entry, file.source, name);
            });
        }
    }

    /// Runs the networks, one at a time, and computes every RDM.
    std::vector<Rdm> compute_rdms() const {
        for (const auto& [name, chunks, release] : extractions_) {
            context_.run_distributed("Running " + name, chunks);
            release();
        }
        std::vector<Task<Rdm>> tasks;
        tasks.reserve(layers.size());
        for (const ModelLayer& layer : layers) tasks.push_back(layer.rdm);
        context_.run_distributed("Making the models' RDMs", tasks);
        std::vector<Rdm> rdms;
        rdms.reserve(tasks.size());
        for (const Task<Rdm>& task : tasks) rdms.push_back(task());
        return rdms;
    }

    std::vector<std::string> get_names() const {
        std::vector<std::string> layer_names;
        layer_names.reserve(layers.size());
        for (const ModelLayer& layer : layers) layer_names.push_back(layer.name);
        return layer_names;
    }

    std::vector<ModelLayer> layers;

private:
    using ChunkTask = Task<std::vector<Matrix<float>>>;

    struct Extraction {
        std::string name;
        std::vector<ChunkTask> chunks;
        std::function<void()> release;
    };

    void append_layer(ModelLayer layer, bool is_multilayer_model) {
        constexpr std::size_t max_layer_count = 1000;
        layer.name = is_multilayer_model ? layer.model + " " + layer.layer : layer.model;
        if (layers.size() == max_layer_count)
            fail("the study exceeds the limit of {} models and layers", max_layer_count);
        if (std::ranges::any_of(layers, [&](const ModelLayer& other) { return other.name == layer.name; }))
            fail("duplicate model name \"{}\"; set another with the key name", layer.name);
        layers.push_back(std::move(layer));
    }

    void append_feature_layer(const ModelEntry& entry, ModelLayer layer, bool is_multilayer_model) {
        const Labels& conditions = stimuli_.condition_labels;
        layer.rdm = context_.make_task(
            {"rdm", layer.key, entry.distance.kind, conditions.names(), conditions.members()},
            [this, layer, distance = entry.distance] {
                return with_error_context(layer.model + " " + layer.layer, [&] {
                    return rsa::rdm_of_trials(layer.features(), {stimuli_.condition_labels}, distance, context_.host);
                });
            });
        append_layer(std::move(layer), is_multilayer_model);
    }

    void add_rdms(const std::string& source, const std::string& name) {
        const NamedRdms stack = read_named_rdms(source);
        for (std::size_t index = 0; index < stack.rdms.size(); ++index) {
            const Rdm rdm = align_rdm_to_stimuli(stack.rdms[index], source, {}, stimuli_, context_);
            const bool is_named = stack.rdms.size() > 1 && !stack.names[index].empty();
            append_layer({"",
                          is_named                ? stack.names[index]
                          : stack.rdms.size() > 1 ? format_text("{} {}", name, index + 1)
                                                  : name,
                          "", [rdm] { return Rdm(rdm); }},
                         false);
        }
    }

    /// Each array in `source` that has a row for each stimulus is a layer.
    void add_features(const ModelEntry& entry, const ArraySource& source, const std::string& name) {
        std::vector<Variable> variables = read_variables(source);
        const std::vector<std::string> labels = with_error_context(
            source.name, [&] { return stimuli_.names.select_usable_labels(source, find_labels(variables)); });
        const Index row_count = labels.empty() ? stimuli_.size() : std::ssize(labels);
        std::vector<std::string> layer_names = source.variable.empty() ? entry.layers : std::vector{source.variable};
        for (const Variable& variable : variables) {
            if (source.variable.empty() && entry.layers.empty() && variable.numbers.extents.size() > 1 &&
                variable.numbers.extents[0] == row_count)
                layer_names.push_back(variable.name);
        }
        if (layer_names.empty())
            fail("{}: expected an array with a row for each of {} stimuli; the file contains: {}", source.name,
                 row_count, dorsal::detail::format_variable_groups(dorsal::detail::group_variables(variables, "")));
        const std::vector<Index> rows =
            with_error_context(source.name, [&] { return stimuli_.names.find_row_indices(row_count, labels); });
        if (labels.empty())
            context_.add_note("Features without labels are taken to list the stimuli in the manifest's order.");
        const std::string digest = Hasher::hash_file(source.path);
        for (const std::string& layer : layer_names) {
            ArraySource layer_source = source;
            layer_source.variable = layer;
            const Array array = array_in(variables, layer_source);
            with_error_context(source.name, [&] {
                if (array.rows().rows() != row_count)
                    fail("array {} has shape {}; expected a row for each of {} stimuli", layer, array.shape(),
                         row_count);
                require_finite(array.rows(), layer.empty() ? "the features" : layer);
            });
            append_feature_layer(
                entry,
                {"",
                 name,
                 layer,
                 {},
                 [layer_source, rows] { return select_rows(Matrix<double>(read_array(layer_source).rows()), rows); },
                 {digest, layer, rows}},
                layer_names.size() > 1);
        }
    }

    /// Chunk boundaries do not depend on the rank count, so neither do the results.
    void add_network(const ModelEntry& entry, std::vector<std::string> order_names) {
        constexpr Index chunk_size = 32;
        if (!stimuli_.has_files())
            fail("model {} requires the stimulus files, but {} has no column \"file\"", entry.source,
                 stimuli_.table.get_path().string());
        if (stimuli_.videos.empty()) return;  // Stimuli::probe has reported the errors.
        const Extractor extractor = engine_.make_extractor(entry, stimuli_, context_);
        for (const std::string& note : extractor.notes) context_.add_note(note);
        const std::string name = entry.name.empty() ? Path(entry.source).stem().string() : entry.name;
        Extraction extraction{name, {}, extractor.release};
        order_names.insert(order_names.begin(), "intact");
        for (const std::string& order_name : order_names) {
            const auto order = static_cast<FrameOrder>(find_index(order_name, frame_order_names, "order"));
            const Json key{extractor.key, extractor.layers, engine_.arithmetic_mode, order_name,
                           order == FrameOrder::shuffled ? context_.study.seed.value : 0};
            std::vector<ChunkTask> chunks;
            for (Index first_row = 0; first_row < stimuli_.size(); first_row += chunk_size) {
                const Range rows = Range{first_row, first_row + chunk_size}.within({0, stimuli_.size()});
                chunks.push_back(context_.make_task(
                    {"features", key,
                     std::vector(stimuli_.digests.begin() + rows.begin, stimuli_.digests.begin() + rows.end)},
                    [run = extractor.run, rows, order] { return run(rows, order); }));
            }
            extraction.chunks.insert(extraction.chunks.end(), chunks.begin(), chunks.end());
            for (std::size_t layer = 0; layer < extractor.layers.size(); ++layer) {
                const auto concatenate_chunks = [chunks, layer, row_count = stimuli_.size()] {
                    Matrix<double> features;
                    for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
                        const Matrix<float> chunk_features = std::move(chunks[chunk]()[layer]);
                        features.resize(row_count, chunk_features.cols());
                        features.middleRows(static_cast<Index>(chunk) * chunk_size, chunk_features.rows()) =
                            chunk_features.cast<double>();
                    }
                    return features;
                };
                append_feature_layer(entry,
                                     {"",
                                      order == FrameOrder::intact ? name : format_text("{} ({})", name, order_name),
                                      extractor.layers[layer],
                                      {},
                                      concatenate_chunks,
                                      {key, layer, Hasher::hash_value(stimuli_.digests)}},
                                     extractor.layers.size() > 1);
            }
        }
        extractions_.push_back(std::move(extraction));
    }

    const Engine& engine_;
    const Stimuli& stimuli_;
    StudyContext& context_;
    std::vector<Extraction> extractions_;
};

}  // namespace dorsal::study
