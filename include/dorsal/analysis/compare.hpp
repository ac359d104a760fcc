#pragma once

#include "dorsal/analysis/common_options.hpp"
#include "dorsal/analysis/execution_context.hpp"
#include "dorsal/data/rdm_set.hpp"
#include "dorsal/rsa/comparator_registry.hpp"
#include "dorsal/rsa/layers.hpp"
#include "dorsal/rsa/partial.hpp"

namespace dorsal::analysis {

/// The limit on bootstrap rounds for analyses that refit or reselect a model in each.
inline constexpr Index max_fitted_round_count = 1000;

inline const std::map<std::string, rsa::Resample> resampled_factors_by_name{
    {"both", rsa::Resample::both}, {"subjects", rsa::Resample::subjects}, {"stimuli", rsa::Resample::stimuli}};

inline const std::map<std::string, rsa::Fitting> fittings_by_name{{"selected", rsa::Fitting::selected},
                                                                  {"weighted", rsa::Fitting::weighted},
                                                                  {"non-negative", rsa::Fitting::non_negative}};

struct CompareOptions {
    std::vector<std::string> models;
    std::vector<std::string> data;
    std::vector<std::string> names;
    std::vector<std::string> controls;
    std::vector<std::string> later_regions;
    std::vector<std::string> fittings;
    std::string method = "spearman";
    std::string over = "both";
    std::string condition_table;
    std::string category = "category";
    std::string output_directory;
    bool intersects_conditions = false;
    bool are_models_layers = false;
    bool partitions_variance = false;
    Index fold_count = 0;
    Index round_count = 10'000;
    std::uint64_t seed = 0;

    OptionTable list_options() {
        OptionTable table{
            make_models_option(models),
            {"data", &data, "The same, with an RDM for each subject", OptionRole::input_path, true},
            make_names_option(names),
            make_method_option(method),
            make_output_option(output_directory),
            {"intersect_conditions", &intersects_conditions,
             "Allow labelled RDMs to lack some of each other's conditions"},
            {"conditions", &condition_table, "Table with a row for each condition, to sort and colour the figures",
             OptionRole::input_path},
            {"category", &category, "Its column of categories"}};
        append_options(
            table, "Inference",
            {{.name = "over",
              .value = &over,
              .help = "What intervals and tests generalise over",
              .choices = {std::from_range, std::views::keys(resampled_factors_by_name)}},
             {"rounds", &round_count,
              "Of the bootstrap, which takes up to 2000, or 1000 for fits; and permutations, for permutation_p"},
             {"seed", &seed, "Seed for those rounds"}});
        append_options(
            table, "Further analyses",
            {{"controls", &controls, "RDMs to regress out, for partial correlations", OptionRole::input_path},
             {.name = "fit",
              .value = &fittings,
              .help = "Also cross-validate these combinations of the models",
              .choices = {std::from_range, std::views::keys(fittings_by_name)},
              .excludes = {"controls"}},
             {.name = "layers",
              .value = &are_models_layers,
              .help = "The models are layers in order: find the best, without selection bias",
              .excludes = {"controls"}},
             {.name = "later_regions",
              .value = &later_regions,
              .help = "A file of subjects for each region after --data's: test layer order against region order",
              .role = OptionRole::input_path,
              .needs = {"layers"}},
             {"folds", &fold_count,
              "Folds of stimuli for --fit and --layers; 0 to choose, 1 to hold out subjects only"},
             {.name = "partition",
              .value = &partitions_variance,
              .help = "Split the explained variance among up to 10 models",
              .excludes = {"controls"}}});
        return table;
    }
};

/// All RDMs have the same conditions, in the same order.
struct CompareInputs {
    RdmSet models;
    RdmSet subjects;
    RdmSet controls;
    std::vector<RdmSet> later_regions{};
    ConditionAlignment alignment{};
    Labels categories{};
};

struct CompareResult {
    rsa::Evaluation fixed_evaluation{};
    std::optional<rsa::Evaluation> fitted_evaluation{};  ///< Of the models, followed by their fitted combinations.
    std::vector<std::vector<double>> weights{};          ///< The model weights of each fitted combination.
    std::optional<rsa::BestLayer> best_layer{};
    std::optional<rsa::LayerOrder> layer_order{};
    std::vector<rsa::VarianceComponent> variance_components{};
};

/// Scores `models` against `subjects`, by partial correlation if there are `controls`.
inline rsa::Evaluation evaluate_models(const std::vector<Rdm>& models, const std::vector<Rdm>& subjects,
                                       const std::vector<Rdm>& controls, const rsa::AnyComparator& comparator,
                                       const ResamplingOptions& resampling, rsa::Resample over) {
    return controls.empty() ? rsa::evaluate(models, subjects, comparator, resampling, over)
                            : rsa::evaluate_partial(models, subjects, controls, comparator, resampling, over);
}

/// Returns the category of each condition of `reference`.
inline Labels read_categories(const CompareOptions& options, const Rdm& reference) {
    if (options.condition_table.empty()) return {};
    const Table table(options.condition_table, options.category);
    Labels categories = table.labels(options.category);
    if (table.size() != reference.size())
        fail("{}: the table has {} rows, but the RDMs have {} conditions", options.condition_table, table.size(),
             reference.size());
    if (reference.labels().empty()) return categories;
    if (!table.has_column("condition") && are_row_numbers(reference.labels())) return categories;
    const std::vector<Index> rows = align_labels(reference.labels(), table.labels("condition").names());
    if (const auto missing = std::ranges::find(rows, no_match); missing != rows.end())
        fail("{}: the table has no row for condition \"{}\"", options.condition_table,
             reference.labels()[missing - rows.begin()]);
    return categories.select(rows);
}

inline CompareInputs load_inputs(const CompareOptions& options) {
    CompareInputs inputs{read_model_set(options.models, options.names), read_subject_set(options.data),
                         read_model_set(options.controls)};
    for (const std::string& source : options.later_regions)
        inputs.later_regions.push_back(align_subjects(read_subject_set({source}), inputs.subjects));
    std::vector<RdmSet*> sets{&inputs.subjects, &inputs.models, &inputs.controls};
    for (RdmSet& region : inputs.later_regions) sets.push_back(&region);
    inputs.alignment = align_conditions(sets, options.intersects_conditions);
    inputs.categories = read_categories(options, inputs.subjects.rdms[0]);
    return inputs;
}

inline CompareResult run_analysis(const CompareOptions& options, const CompareInputs& inputs,
                                  const ExecutionContext& context) {
    const ResamplingOptions resampling{options.round_count, Seed{options.seed}, context.threads, context.progress};
    resampling.validate();
    const rsa::AnyComparator comparator = rsa::parse_comparator(options.method).comparator;
    const rsa::Resample over = resampled_factors_by_name.at(options.over);
    const ResamplingOptions fitted_resampling = resampling.limit_rounds(max_fitted_round_count);
    const rsa::SplitOptions splits{.stimulus_folds = options.fold_count, .seed = resampling.seed};
    const std::vector<Rdm>& models = inputs.models.rdms;
    const std::vector<Rdm>& subjects = inputs.subjects.rdms;
    return with_error_context(inputs.subjects.sources[0], [&] {
        CompareResult result;
        if (options.partitions_variance) {
            std::vector<std::vector<Rdm>> predictors(models.size());
            for (std::size_t model = 0; model < models.size(); ++model) predictors[model] = {models[model]};
            result.variance_components = rsa::partition_variance(predictors, subjects, comparator);
        }
        result.fixed_evaluation = evaluate_models(models, subjects, inputs.controls.rdms, comparator, resampling, over);
        if (!options.fittings.empty()) {
            std::vector<rsa::Model> candidates(models.begin(), models.end());
            for (const std::string& fitting : options.fittings) {
                candidates.emplace_back(models, fittings_by_name.at(fitting));
                result.weights.push_back(rsa::fit(candidates.back(), subjects, comparator).weights);
            }
            result.fitted_evaluation =
                rsa::evaluate_fitted(candidates, subjects, comparator, fitted_resampling, over, splits);
        }
        if (options.are_models_layers)
            result.best_layer = rsa::best_layer(models, subjects, comparator, fitted_resampling, over, splits);
        if (inputs.later_regions.empty()) return result;
        std::vector<std::vector<Rdm>> rdms_by_region{subjects};
        for (const RdmSet& region : inputs.later_regions) rdms_by_region.push_back(region.rdms);
        result.layer_order = rsa::layer_order(models, rdms_by_region, comparator, fitted_resampling, over);
        return result;
    });
}

}  // namespace dorsal::analysis
