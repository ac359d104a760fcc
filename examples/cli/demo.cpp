// A small version of Tacchetti 2017's Experiments 1 and 2: train on one view, test on the same view or another.

#include "commands.hpp"
#include "dorsal/analysis/execution_context.hpp"
#include "dorsal/analysis/model_options.hpp"
#include "dorsal/models/held_out.hpp"
#include "dorsal/report.hpp"
#include "dorsal/report/console.hpp"
#include "dorsal/report/output_directory.hpp"
#include "dorsal/rsa/distances.hpp"
#include "dorsal/stimuli/action_set.hpp"

namespace dorsal::cli {
namespace {

struct DemoOptions {
    std::string output_directory;
    Index actor_count = 5;
    Index take_count = 1;
    Index frame_count = 60;
    Index template_count = 512;
    std::uint64_t seed = 0;

    OptionTable list_options() {
        return {analysis::make_output_option(output_directory),
                analysis::make_bounded_option("actors", &actor_count, "Figures to draw", 2, 100),
                analysis::make_bounded_option("takes", &take_count, "Clips for each actor, action and view", 1, 100),
                analysis::make_bounded_option("frames", &frame_count, "Length of each clip", 1, 10'000),
                analysis::make_bounded_option("templates", &template_count, "Templates in each fold", 3, 100'000),
                analysis::make_random_seed_option(seed)};
    }
};

struct ModelResult {
    std::string name;
    Matrix<double> accuracy;  ///< Training view x test view, averaged over held-out actors.
    Matrix<Index> cross_view_confusion;

    double get_same_view_accuracy() const { return accuracy.diagonal().mean(); }
    double get_cross_view_accuracy() const {
        return (accuracy.sum() - accuracy.diagonal().sum()) / static_cast<double>(accuracy.size() - accuracy.rows());
    }
};

template <Backend B>
ModelResult evaluate_view_transfer(const std::string& name, Grouping grouping, const stimuli::ActionSet& action_set,
                                   const TemplateResponses& responses, Seed seed, const B& backend) {
    const Index view_count = action_set.views.categories();
    const Index action_count = action_set.actions.categories();
    const auto select_view_clips = [&](std::vector<Index> clips, Index view) {
        std::erase_if(clips, [&](Index clip) { return action_set.views[clip] != view; });
        return clips;
    };
    ModelResult result{name, Matrix<double>::Zero(view_count, view_count),
                       Matrix<Index>::Zero(action_count, action_count)};
    for (const Fold& fold : hold_out(action_set.actors)) {
        // Templates come from all views of the other actors; the classifier is trained on one view of them.
        const Matrix<float> features =
            responses.features(responses.find_templates_from(fold.train), grouping, false, seed);
        for (Index train_view = 0; train_view < view_count; ++train_view) {
            const Labels predicted = rls::predict_fold(
                features, action_set.actions, {fold.name, select_view_clips(fold.train, train_view), fold.test},
                rls::GaussianFamily{}, {.backend = backend});
            const auto test_indices_by_view = action_set.views.select(fold.test).members();
            for (Index test_view = 0; test_view < view_count; ++test_view) {
                const Labels true_labels = action_set.actions.select(fold.test).select(test_indices_by_view[test_view]);
                const Labels predicted_labels = predicted.select(test_indices_by_view[test_view]);
                result.accuracy(train_view, test_view) += balanced_accuracy(true_labels, predicted_labels) /
                                                          static_cast<double>(action_set.actors.categories());
                if (test_view != train_view)
                    result.cross_view_confusion += compute_confusion_matrix(true_labels, predicted_labels);
            }
        }
    }
    return result;
}

std::vector<std::vector<std::string>> make_accuracy_table(const std::vector<ModelResult>& results) {
    std::vector<std::vector<std::string>> rows{{"Model", "Same view", "Across views"}};
    for (const ModelResult& result : results)
        rows.push_back({result.name, report::format_percent(result.get_same_view_accuracy()),
                        report::format_percent(result.get_cross_view_accuracy())});
    return rows;
}

report::Page make_demo_page(const DemoOptions& options, const stimuli::ActionSet& action_set,
                            const std::vector<ModelResult>& results, const Rdm& rdm, const Labels& rdm_actions) {
    report::Page page = report::make_terminal_page("Recognising actions across viewpoints");
    page.add_notice(
        "Simulated data: the figures are drawn from formulas. These accuracies say nothing about real video.");
    page.add_headline(
        format_text("{} clips: {} actors, 5 actions, 5 views. Each actor is held out in turn. Chance is 20%.",
                    action_set.clips.size(), options.actor_count));
    page.table(make_accuracy_table(results));

    page.add_heading("Sample frames (simulated)");
    for (Index action = 0; action < action_set.actions.categories(); ++action) {
        for (const Index view : {0, 2}) {
            const Index clip = (((action % options.actor_count) * action_set.actions.categories() + action) *
                                    action_set.views.categories() +
                                view) *
                               options.take_count;
            Clip truncated_clip = action_set.clips[clip];
            truncated_clip.shape.time =
                std::min<Index>(truncated_clip.shape.time, 36);  // Wider spacing would alias the running cycle.
            page.add_figure(report::make_frames_figure(truncated_clip, 6, 128), truncated_clip.name);
        }
    }
    page.add_heading("Accuracy by view (simulated)");
    for (const ModelResult& result : results) {
        const Matrix<Index> percentages = (100 * result.accuracy.array()).round().cast<Index>();
        page.add_figure(report::make_shaded_table(result.accuracy, percentages, action_set.views.names(),
                                                  {"trained on", "tested on"}),
                        result.name + ", in percent");
    }
    page.add_heading("Confusion across views (simulated)");
    for (const ModelResult& result : results)
        page.add_figure(report::make_confusion_figure(result.cross_view_confusion, action_set.actions.names()),
                        result.name);
    page.add_heading("Dissimilarity of the clips (simulated)");
    page.add_figure(
        report::rdm_figure(rdm, rdm_actions),
        "1 - Pearson's r between model 3's features of the first actor's clips, with the other actors' templates.");
    page.add_heading("Method");
    page.add_paragraph(format_text(
        "Clips are {}, at {:g} frames a second. Each fold uses {} templates cut from all views of the other actors, "
        "and "
        "takes each one's best match over space and time. Model 3 then pools the templates of one actor, action and "
        "size; model 2 pools random groups of the same sizes. A Gaussian-kernel classifier is tuned and trained on one "
        "view of those actors. The seed was {}.",
        format_shape(action_set.clips[0].shape), stimuli::ActionDesign{}.frame_rate, options.template_count,
        options.seed));
    return page;
}

template <Backend B>
void run_demo(const B& backend, const DemoOptions& options, const ExecutionContext& context) {
    const OutputDirectory output_directory(options.output_directory, "demo");
    const Seed seed{options.seed};
    stimuli::ActionDesign design{.actors = options.actor_count, .takes = options.take_count, .seed = seed};
    design.shape.time = options.frame_count;
    const stimuli::ActionSet action_set = stimuli::action_set(design);
    const Sampling sampling{.templates = compute_template_pool_size(options.template_count, options.actor_count),
                            .groups = action_set.actors.crossed_with(action_set.actions),
                            .views = action_set.views,
                            .seed = seed};
    const TemplateResponses responses(backend, sample_stcnn(backend, action_set.clips, sampling, context.progress),
                                      action_set.clips, context.progress);

    const std::vector results{evaluate_view_transfer("Model 1: no pooling across templates", Grouping::none, action_set,
                                                     responses, seed, backend),
                              evaluate_view_transfer("Model 2: unstructured pooling", Grouping::unstructured,
                                                     action_set, responses, seed, backend),
                              evaluate_view_transfer("Model 3: structured pooling", Grouping::structured, action_set,
                                                     responses, seed, backend)};
    Json json{{"simulated", true},
              {"chance", 0.2},
              {"clips", action_set.clips.size()},
              {"views", design.views},
              {"templates", options.template_count},
              {"seed", options.seed}};
    for (const ModelResult& result : results) {
        json["models"].push_back({{"name", result.name},
                                  {"same_view", result.get_same_view_accuracy()},
                                  {"cross_view", result.get_cross_view_accuracy()},
                                  {"by_view", convert_rows_to_json(result.accuracy)}});
    }
    const Fold fold = hold_out(action_set.actors)[0];
    const Matrix<float> features = responses.features(responses.find_templates_from(fold.train), Grouping::structured);
    const Rdm rdm = rsa::rdm(select_rows(features, fold.test), rsa::CorrelationDistance{}, {.backend = backend});
    std::cout << "Accuracy on simulated figures, for held-out actors (chance 20%):\n";
    std::cout << report::format_aligned_table(make_accuracy_table(results)) << '\n';
    output_directory.write(json,
                           make_demo_page(options, action_set, results, rdm, action_set.actions.select(fold.test)));
}

}  // namespace

Command make_demo_command() {
    return make_command<DemoOptions>(
        {"demo", "Test models 1 to 3 across viewpoints on synthetic figures; needs no data", "--out demo",
         Devices::any},
        [](const DemoOptions& options, const ExecutionOptions& execution_options) {
            const ExecutionContext context(execution_options);
            context.with_backend([&](const auto& backend) { run_demo(backend, options, context); });
        });
}

}  // namespace dorsal::cli
