// Figure 4A to C and Appendix 6: decoding the action from each layer.

#include "analyses.hpp"

namespace dorsal::peng2024 {
namespace {

struct LayerDecoding {
    Matrix<double> fold_accuracies;    ///< Folds x layers.
    Matrix<double> video_correctness;  ///< Videos x layers: 1 for a correct prediction, else 0.
};

LayerDecoding decode_layers(ExperimentInputs& inputs, Index display) {
    const std::vector<Fold> folds = make_instance_folds(inputs);
    const Layers& layers = inputs.get_layers(display);
    LayerDecoding decoding{Matrix<double>(folds.size(), layer_index::count),
                           Matrix<double>(inputs.actions.size(), layer_index::count)};
    parallel_for(inputs.context.threads, layer_index::count, [&](Index layer, Index) {
        const CrossValidation result = decode(layers[layer].features, inputs.actions, folds, make_paper_decoder());
        decoding.fold_accuracies.col(layer) = matrix_view(result.fold_accuracies.data(), std::ssize(folds), 1);
        for (Index item = 0; item < result.true_labels.size(); ++item)
            decoding.video_correctness(result.items[item], layer) =
                result.true_labels[item] == result.predicted[item] ? 1 : 0;
    });
    return decoding;
}

/// Returns the columns of `table` for the six analysed layers of `stream`.
Matrix<double> select_stream_columns(const Matrix<double>& table, Index stream) {
    return select_rows(Matrix<double>(table.transpose()), layer_index::get_stream_layers(stream)).transpose();
}

/// As in the paper, each stream's folds are treated as independent subjects.
stats::Anova compute_stream_anova(const Matrix<double>& spatial, const Matrix<double>& temporal,
                                  std::vector<stats::WithinFactor> within) {
    auto [table, streams] = stack_groups({spatial, temporal});
    streams.name = "stream";
    return stats::anova(table, {.between = {streams}, .within = std::move(within)});
}

void test_above_chance(ExperimentInputs& inputs, ExperimentReport& results, Index display,
                       const LayerDecoding& decoded) {
    const double chance = 1 / static_cast<double>(inputs.actions.categories());
    const ResamplingOptions rounds = inputs.rounds.limit_rounds(inputs.arguments.resolve_size(0L, 20L, 200L, 1000L));
    TestResults published_tests;
    TestResults valid_tests;
    for (const Index layer : {layer_index::spatial + 6, layer_index::temporal + 6, layer_index::fusion + 2}) {
        const NetworkLayer& network_layer = inputs.get_layers(display)[layer];
        published_tests.emplace_back(
            network_layer.name + ", over folds",
            stats::one_sample_t(to_vector(decoded.fold_accuracies.col(layer).array() - chance)));
        const auto test = permute_labels(network_layer.features, inputs.actions, make_instance_folds(inputs),
                                         make_paper_decoder(), rounds);
        valid_tests.emplace_back(network_layer.name + ", permuting labels", test.score - chance, test.p);
    }
    results.add_claim("4a " + get_display_name(display), "Late layers decode the action",
                      select_largest_p(published_tests), select_largest_p(valid_tests));
}

/// The paper samples layers in proportion to accuracy, and compares how often each stream's sample is the temporal
/// stream's peak layer.
void test_equal_peak_depth(ExperimentInputs& inputs, ExperimentReport& results, Index display,
                           const LayerDecoding& decoded) {
    const std::array correctness{select_stream_columns(decoded.video_correctness, layer_index::spatial),
                                 select_stream_columns(decoded.video_correctness, layer_index::temporal)};
    const auto find_peak_layer = [&](Index stream, stats::Counts video_counts) {
        return argmax(
            to_vector(matrix_view(video_counts.data(), 1, std::ssize(video_counts)).lazyProduct(correctness[stream])));
    };
    const Values unit_counts = stats::make_unit_counts(inputs.actions.size());
    std::array<Values, 2> counts{Values(100), Values(100)};
    Random random(inputs.seed, display);
    for (const Index stream : {0, 1}) {
        const double peak_fraction =
            correctness[stream].col(find_peak_layer(1, unit_counts)).sum() / correctness[stream].sum();
        for (Index draw = 0; draw < 600; ++draw) counts[stream][draw / 6] += random.uniform() < peak_fraction ? 1 : 0;
    }
    const auto compute_peak_difference = [&](stats::Counts video_counts) {
        return Values{static_cast<double>(find_peak_layer(1, video_counts) - find_peak_layer(0, video_counts))};
    };
    results.record_value(
        "peak layers, " + get_display_name(display),
        {{"spatial", find_peak_layer(0, unit_counts) + 1}, {"temporal", find_peak_layer(1, unit_counts) + 1}});
    results.add_claim("App6 " + get_display_name(display), "The streams' decoding peaks at no different depth",
                      {"draws of the peak layer",
                       stats::independent_t(counts[1], counts[0], stats::Tail::two_sided, stats::Variances::equal)},
                      {"temporal - spatial peak, bootstrap of videos", compute_peak_difference(unit_counts)[0],
                       stats::bootstrap(inputs.actions.size(), compute_peak_difference, inputs.rounds)[0]},
                      Hypothesis::no_effect);
}

}  // namespace

void run_layer_decoding(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("layer-decoding", "Decoding the layers", ExperimentReport::DataSource::models);
    const std::array decoded{decode_layers(inputs, 0), decode_layers(inputs, 1)};
    const std::vector<std::string> names = get_layer_names(inputs.get_layers(0));
    results.add_figure("fig4abc",
                       report::make_profile_figure(
                           names,
                           {make_mean_profile("avatar", decoded[0].fold_accuracies),
                            make_mean_profile("points", decoded[1].fold_accuracies),
                            make_mean_profile("difference", decoded[0].fold_accuracies - decoded[1].fold_accuracies)},
                           "accuracy", 1 / static_cast<double>(inputs.actions.categories())),
                       "Figure 4A to C. Means and standard errors over folds; the dashes are chance.");
    std::array<Matrix<double>, 2> stream_accuracies;  // For each stream: folds x (display, layer).
    stream_accuracies.fill(Matrix<double>(decoded[0].fold_accuracies.rows(), 12));
    for (const Index display : displays) {
        const std::string name = get_display_name(display);
        results.add_table("accuracy, " + name, inputs.actions.instances().names(), names,
                          decoded[display].fold_accuracies);
        const Matrix<double> spatial = select_stream_columns(decoded[display].fold_accuracies, layer_index::spatial);
        const Matrix<double> temporal = select_stream_columns(decoded[display].fold_accuracies, layer_index::temporal);
        stream_accuracies[0].middleCols(6 * display, 6) = spatial;
        stream_accuracies[1].middleCols(6 * display, 6) = temporal;
        const stats::Anova anova = compute_stream_anova(spatial, temporal, {{"layer", 6}});
        results.add_anova("stream x layer, " + name, anova);
        test_above_chance(inputs, results, display, decoded[display]);
        results.add_claim(
            "4b " + name, "The temporal stream decodes better than the spatial",
            {"ANOVA", anova["stream"], &stats::Effect::uncorrected},
            {"corrected resampled", stats::corrected_resampled_t(to_vector((temporal - spatial).rowwise().mean()))});
        Values slopes;
        for (Index fold = 0; fold < spatial.rows(); ++fold)
            slopes.push_back(
                stats::linear_trend(make_ranks(6), to_vector((spatial.row(fold) + temporal.row(fold)) / 2)).estimate);
        results.add_claim("4c " + name, "Decoding improves with depth",
                          {"ANOVA", anova["layer"], &stats::Effect::uncorrected},
                          {"slope, corrected resampled", stats::corrected_resampled_t(slopes)});
        test_equal_peak_depth(inputs, results, display, decoded[display]);
    }
    const stats::Anova anova =
        compute_stream_anova(stream_accuracies[0], stream_accuracies[1], {{"display", 2}, {"layer", 6}});
    results.add_anova("display x stream x layer", anova);
    const Matrix<double> stream_difference = stream_accuracies[0] - stream_accuracies[1];
    results.add_claim("4d", "Point lights cost the spatial stream more than the temporal",
                      {"ANOVA", anova["stream x display"], &stats::Effect::uncorrected},
                      {"corrected resampled",
                       stats::corrected_resampled_t(to_vector(
                           (stream_difference.leftCols(6) - stream_difference.rightCols(6)).rowwise().mean()))});
}

}  // namespace dorsal::peng2024
