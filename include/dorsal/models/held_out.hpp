#pragma once

#include <set>

#include "dorsal/decode/rls.hpp"
#include "dorsal/layers/extract.hpp"
#include "dorsal/models/sampling.hpp"

// Cross-validation of the fixed-template models. Conv2 runs once, with one bank sampled from all clips. Each fold then
// drops the templates that were sampled from its held-out clips, and models 1 to 3 differ only in how they pool the
// rest.

namespace dorsal {

/// Returns the total template count at which each of `fold_count` folds retains `templates_per_fold`.
inline Index compute_template_pool_size(Index templates_per_fold, Index fold_count) {
    return ceil_div(templates_per_fold * fold_count, fold_count - 1);
}

/// How a group's responses are combined over a clip's frames. The paper concatenates, which requires equal lengths.
enum class TemporalPooling { maximum, mean, concatenate };

inline constexpr std::array<std::string_view, 3> temporal_pooling_names{"max", "mean", "concatenate"};

/// The responses of each clip to each template, and to its mirror image if the model has them.
class TemplateResponses {
public:
    template <Backend B>
    TemplateResponses(const B& backend, Stcnn model, std::span<const Clip> clips, const Progress& progress = {},
                      TemporalPooling temporal_pooling = TemporalPooling::maximum)
        : host_backend_{.threads = backend.threads}, model_(std::move(model)), temporal_pooling_(temporal_pooling) {
        if (clips.empty()) fail("template matching requires at least 1 clip; got 0");
        const Index channel_count =
            model_.get_bank_labels().size() * (model_.mirror ? 2 : 1) * (model_.variant.separate_bands ? 2 : 1);
        const auto network =
            detail::make_stcnn_network(backend, model_, ChannelGroups::by_label(Labels(make_indices(channel_count))))
                .up_to(temporal_pooling == TemporalPooling::maximum ? "features" : "groups");
        for (TemplateBank& bank : model_.banks) bank.values = std::vector<float>();
        if (temporal_pooling == TemporalPooling::concatenate)
            count_features(network, clips);  // Throws unless the lengths agree.
        for (const Clip& clip : clips) {
            const Shapes shapes = network.infer_output_shapes({get_padded_shape(network, clip)});
            responses_.resize(shapes.size());
            for (Index map = 0; map < shapes.size(); ++map) responses_[map].layout.append(shapes[map].shape);
        }
        for (auto& map : responses_) map.values = host_backend_.allocate<float>(map.layout.size());
        const auto store_responses = [&](Index clip, const Maps<B, float>& output, Index batch_index) {
            for (std::size_t map = 0; map < output.size(); ++map) {
                const BatchLayout& layout = responses_[map].layout;
                backend.download(output[map].values, output[map].layout.frame_offsets[batch_index] * layout.channels,
                                 std::span<float>(responses_[map].values.get_address() +
                                                      layout.frame_offsets[clip] * layout.channels,
                                                  layout.shape_of(clip).size()));
            }
        };
        ClipRunner<B, float>(network, clips).run(store_responses, progress, "Extracting features");
    }

    /// Returns the indices of the templates that were sampled from `clips`.
    std::vector<Index> find_templates_from(const std::vector<Index>& clips) const {
        const std::set<Index> source_clips(clips.begin(), clips.end());
        const std::vector<TemplateOrigin> origins = model_.origins();
        std::vector<Index> template_indices = make_indices(std::ssize(origins));
        std::erase_if(template_indices, [&](Index index) { return !source_clips.contains(origins[index].clip); });
        if (template_indices.empty())
            fail("none of the {} templates was sampled from a fold's {} training clips; sample more templates",
                 origins.size(), clips.size());
        return template_indices;
    }

    /// Returns one row per clip, computed only from `templates`.
    Matrix<float> features(const std::vector<Index>& templates, Grouping grouping, bool pool_mirrors = true,
                           Seed seed = {}) const {
        const ChannelGroups groups =
            make_conv2_groups(model_, template_groups(model_, grouping, templates, seed), pool_mirrors);
        Matrix<float> values(responses_[0].layout.clips(), 0);
        Range channels;
        for (const auto& map : responses_) {
            channels = {channels.end, channels.end + map.layout.channels};
            const ChannelGroupIndices group_indices = groups.make_group_indices(channels);
            if (group_indices.get_group_count() == 0) continue;
            FeatureMap<BufferOf<Cpu, float>> pooled{
                map.layout, host_backend_.allocate<float>(map.layout.frames() * group_indices.get_group_count())};
            pooled.layout.channels = group_indices.get_group_count();
            host_backend_.pool_channels(map, pooled, group_indices);
            const Index column_count = group_indices.get_group_count() *
                                       (temporal_pooling_ == TemporalPooling::mean ? 1 : map.layout.shape_of(0).time);
            values.conservativeResize(Eigen::NoChange, values.cols() + column_count);
            for (Index clip = 0; clip < values.rows(); ++clip) {
                const float* clip_values =
                    pooled.values.get_address() + pooled.layout.frame_offsets[clip] * group_indices.get_group_count();
                const Index averaged_frame_count = pooled.layout.shape_of(clip).size() / column_count;
                values.row(clip).tail(column_count) =
                    matrix_view(clip_values, averaged_frame_count, column_count).colwise().mean();
            }
        }
        return values;
    }

private:
    Cpu host_backend_;
    Stcnn model_;
    TemporalPooling temporal_pooling_;
    std::vector<FeatureMap<BufferOf<Cpu, float>>> responses_;
};

/// Pooling each template with its mirror image helps if classes are reflection-invariant, and confuses mirrored
/// classes.
enum class MirrorPooling {
    automatic,  ///< Pool unless leave-one-out on the fold's training clips scores over one standard error higher
                ///< without.
    pooled,
    none,  ///< No mirror images at all, as in the paper.
};

inline const std::vector<std::string> mirror_pooling_names{"auto", "pooled", "none"};

struct ClassifyOptions {
    Index templates = 256;  ///< For each fold, before mirror images.
    Grouping grouping = Grouping::none;
    MirrorPooling mirror = MirrorPooling::automatic;
    Placement placement = Placement::motion;
    Match match = Match::normalised;
    Labels views{};
    Seed seed{};
};

struct FoldHyperparameters {
    std::string held_out;
    Index templates;
    bool mirrors_pooled;
    double sigma;
    double lambda;
    double tuning_accuracy;
};

struct Classification {
    CrossValidation cross_validation;
    std::vector<FoldHyperparameters> folds;
    Matrix<float> features;  ///< From all templates, which are never pooled by class. For figures, not scores.
};

/// Holds out each of `groups` in turn. Its clips contribute nothing to the templates, the tuning or the classifier.
template <Backend B>
Classification classify(const B& backend, std::span<const Clip> clips, const Labels& classes, const Labels& groups,
                        const ClassifyOptions& options = {}, const Progress& progress = {}) {
    if (classes.size() != std::ssize(clips) || groups.size() != std::ssize(clips))
        fail("classes and groups must have one label per clip; got {} clips, {} class labels and {} group labels",
             clips.size(), classes.size(), groups.size());
    rls::require_feasible(classes.size());
    const std::vector<Fold> folds = hold_out(groups);
    require_learnable(classes, folds);
    const bool mirror = options.mirror != MirrorPooling::none;
    require_memory_for_templates(backend, options.templates);
    const Index template_count = compute_template_pool_size(options.templates, std::ssize(folds));
    require_memory_for_templates(backend, template_count * (mirror ? 2 : 1));
    Stcnn model = sample_stcnn(
        backend, clips, {template_count, groups.crossed_with(classes), options.views, options.placement, options.seed},
        progress);
    model.mirror = mirror;
    model.match = options.match;
    const TemplateResponses responses(backend, std::move(model), clips, progress);

    Classification result;
    result.cross_validation = cross_validate(classes, folds, [&](const Fold& fold) {
        progress.update("Classifying", std::ssize(result.folds), std::ssize(folds));
        const std::vector<Index> template_indices = responses.find_templates_from(fold.train);
        const Labels train_labels = classes.select(fold.train);
        const auto tune_hyperparameters = [&](bool pool_mirrors) {
            Matrix<float> features = responses.features(template_indices, options.grouping, pool_mirrors, options.seed);
            auto search = rls::leave_one_out(select_rows(features, fold.train), train_labels, rls::GaussianFamily{},
                                             {.backend = backend});
            return std::tuple{pool_mirrors && mirror, std::move(features), std::move(search)};
        };
        auto best = tune_hyperparameters(true);
        if (options.mirror == MirrorPooling::automatic) {
            auto unpooled = tune_hyperparameters(false);
            const double score = std::get<2>(unpooled).best_accuracy;
            const double standard_error =
                std::sqrt(std::max(score * (1 - score), 0.0) / static_cast<double>(train_labels.size()));
            if (score - standard_error > std::get<2>(best).best_accuracy) best = std::move(unpooled);
        }
        const auto& [pooled, features, search] = best;
        result.folds.push_back({fold.name, std::ssize(template_indices), pooled, search.best_kernel.sigma,
                                search.best_lambda, search.best_accuracy});
        return rls::fit(select_rows(features, fold.train), train_labels, search.best_kernel, search.best_lambda,
                        backend)
            .predict(select_rows(features, fold.test));
    });
    progress.update("Classifying", std::ssize(folds), std::ssize(folds));
    const bool pooled = std::all_of(result.folds.begin(), result.folds.end(),
                                    [](const FoldHyperparameters& fold) { return fold.mirrors_pooled; });
    // Structured groups would reveal the classes of the clips that their templates were sampled from.
    const Grouping grouping = options.grouping == Grouping::structured ? Grouping::none : options.grouping;
    result.features =
        responses.features(responses.find_templates_from(make_indices(classes.size())), grouping, pooled, options.seed);
    return result;
}

}  // namespace dorsal
