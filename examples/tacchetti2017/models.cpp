// The five models' features in each fold, and their classification.

#include "dorsal/models/learned_model.hpp"
#include "dorsal/rsa/distances.hpp"
#include "dorsal/train.hpp"
#include "experiment_inputs.hpp"

namespace dorsal::tacchetti2017 {
namespace {

bool is_learned(const std::string& model) {
    return model == "4" || model == "recurrent";
}

Match parse_match(const std::string& name) {
    return name == "plain" ? Match::plain : Match::normalised;
}

Variant make_variant(const Arguments& arguments) {
    return {static_cast<Envelope>(find_index(arguments.envelope, envelope_names, "envelope")),
            arguments.wavelength,
            parse_match(arguments.conv1),
            !arguments.no_conv1_padding,
            arguments.conv2_padding,
            arguments.separate_bands,
            arguments.sparse,
            arguments.radial_width};
}

}  // namespace

Json ExperimentInputs::get_model_settings(const std::string& model) const {
    if (is_learned(model))
        return {{"width", arguments.resolve_size(arguments.width, 0.1, 0.25, 1.0)},
                {"optimiser", arguments.optimiser},
                {"epochs", arguments.resolve_size(arguments.epochs, 1L, 10L, 30L)}};
    Json model_settings{{"templates", arguments.resolve_size(arguments.templates, 30L, 512L, 512L)},
                        {"time", arguments.time},
                        {"conv2", arguments.conv2}};
    const Variant variant = make_variant(arguments);
    Variant::visit_fields(variant, [&](const char* key, const auto& field) { model_settings[key] = field; });
    return model_settings;
}

Json ExperimentInputs::get_settings() const {
    return {{"scale", arguments.scale},
            {"seed", seed.value},
            {"videos", arguments.videos},
            {"motions", arguments.motions},
            {"brain", arguments.brain},
            {"clips", action_set.clips.size()},
            {"clip", format_shape(action_set.clips[0].shape)},
            {"views", arguments.views},
            {"fixed", get_model_settings("1")},
            {"learned", get_model_settings("4")},
            {"rounds", rounds.rounds},
            {"device", arguments.execution.device},
            {"tf32", context.uses_tf32()}};
}

/// All folds and models 1 to 3 share one template bank. Each fold excludes its held-out actor's templates.
Matrix<float> ExperimentInputs::compute_fixed_features(const std::string& model, const Fold& fold) {
    if (!responses_) {
        const Sampling sampling{compute_template_pool_size(get_model_settings(model)["templates"], std::ssize(folds)),
                                action_set.actors.crossed_with(action_set.actions),
                                action_set.views,
                                Placement::uniform,
                                seed,
                                make_variant(arguments)};
        context.with_backend([&](const auto& backend) {
            Stcnn bank = sample_stcnn(backend, action_set.clips, sampling, context.progress);
            bank.match = parse_match(arguments.conv2);
            responses_.emplace(
                backend, std::move(bank), feature_clips_, context.progress,
                static_cast<TemporalPooling>(find_index(arguments.time, temporal_pooling_names, "pooling")));
        });
    }
    const Grouping grouping = model == "1"   ? Grouping::none
                              : model == "2" ? Grouping::unstructured
                                             : Grouping::structured;
    return responses_->features(responses_->find_templates_from(fold.train), grouping, false, seed);
}

/// Trained on all views of the other actors.
Matrix<float> ExperimentInputs::compute_learned_features(const std::string& model, const Fold& fold) const {
    Json model_settings = get_model_settings(model);
    const Shape& shape = action_set.clips[0].shape;
    const LearnedModel model_config{model == "4" ? Architecture::model4 : Architecture::recurrent,
                                    action_set.actions.names(),
                                    model_settings["width"],
                                    shape.height,
                                    shape.width,
                                    shape.time};
    TrainingOptions training{.epochs = model_settings["epochs"],
                             .seed = Seed{Random(seed, &fold - folds.data()).generate_bits()}};
    model_settings.erase("epochs");  // A run with more epochs resumes from the same checkpoint.
    training.checkpoint = cache.get_entry_path(
        {"checkpoint", model, fold.name, stimuli_digest_, seed.value, context.uses_tf32(), model_settings});
    training.progress.report = [&](std::string_view, Index completed_count, Index total_count) {
        context.progress.update(format_text("Training {} without {}", format_model_title(model), fold.name),
                                completed_count, total_count);
    };
    std::vector<Clip> clips;
    clips.reserve(fold.train.size());
    for (const Index clip : fold.train) clips.push_back(action_set.clips[clip]);
    Matrix<float> features;
    context.with_backend([&](const auto& backend) {
        auto network = make_network(backend, model_config, training.seed);
        train(network, {clips, action_set.actions.select(fold.train)}, CrossEntropy{},
              arguments.optimiser == "adam" ? Optimiser(Adam{}) : Sgd{}, training);
        features = extract(network.up_to(model_config.get_representation_layer()), feature_clips_, context.progress);
    });
    return features;
}

/// The classifier is trained on one view of the other actors, and tested on both views of the held-out actor.
FoldResult ExperimentInputs::classify_fold(const Matrix<float>& features, const Fold& fold) const {
    const Labels actions = action_set.actions.select(classified_indices_);
    const Labels actors = action_set.actors.select(classified_indices_);
    const Labels views = action_set.views.select(classified_indices_);
    const Matrix<float> rows = features.topRows(actions.size());
    const Fold classified_fold = hold_out(actors)[&fold - folds.data()];
    FoldResult result;
    for (const TuningSplit tuning : {TuningSplit::by_clip, TuningSplit::by_actor}) {
        for (const std::string& train_view : arguments.views) {
            const Labels predicted =
                rls::predict_fold(rows, actions, transfer({classified_fold}, views, {train_view}, arguments.views)[0],
                                  rls::GaussianFamily{},
                                  {.backend = context.make_host_backend(),
                                   .groups = tuning == TuningSplit::by_actor ? actors : Labels()});
            for (const std::string& test_view : arguments.views) {
                const std::vector<Index> items = views.select(classified_fold.test).items_with({test_view});
                result.confusions.push_back(compute_confusion_matrix(actions.select(classified_fold.test).select(items),
                                                                     predicted.select(items)));
            }
        }
    }
    const Rdm rdm = rsa::rdm(features.bottomRows(std::ssize(meg_stimuli.clips)), rsa::CorrelationDistance{},
                             {.backend = context.make_host_backend()});
    result.rdm = {rdm.values().begin(), rdm.values().end()};
    return result;
}

const std::vector<FoldResult>& ExperimentInputs::get_fold_results(const std::string& model) {
    std::vector<FoldResult>& fold_results = fold_results_[model];
    while (fold_results.size() < folds.size()) {
        const Fold& fold = folds[fold_results.size()];
        fold_results.push_back(
            cache.get_or_compute({"fold", model, fold.name, stimuli_digest_, arguments.views, get_model_settings(model),
                                  seed.value, context.uses_tf32()},
                                 [&] {
                                     return with_error_context(format_model_title(model), [&] {
                                         return classify_fold(is_learned(model) ? compute_learned_features(model, fold)
                                                                                : compute_fixed_features(model, fold),
                                                              fold);
                                     });
                                 }));
    }
    return fold_results;
}

}  // namespace dorsal::tacchetti2017
