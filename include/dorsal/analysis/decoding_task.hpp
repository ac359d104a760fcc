#pragma once

#include "dorsal/analysis/common_options.hpp"
#include "dorsal/data/default_folds.hpp"
#include "dorsal/decode/decoder.hpp"

// What `decode` and the decoding searchlight share.

namespace dorsal::analysis {

struct DecoderOptions {
    std::string label;
    std::vector<std::string> classes;
    std::string hold_out;
    std::string across;
    std::vector<std::string> train_on;
    std::vector<std::string> test_on;
    std::string z_score_within;
    std::string classifier = "svm";
    double cost = 1;
    Index component_count = 0;
    bool skips_scaling = false;
    std::uint64_t seed = 0;

    Decoder make_decoder(const Cpu& backend) const {
        return {parse_classifier(classifier, cost), !skips_scaling, component_count, backend};
    }
};

inline void append_decoder_options(OptionTable& table, DecoderOptions& decoder, bool is_required) {
    append_options(
        table, "Decoding",
        {{.name = "label",
          .value = &decoder.label,
          .help = "Column to predict",
          .is_required = is_required,
          .needs = {"trials"}},
         {"classes", &decoder.classes, "Use only the trials of these"},
         {"hold_out", &decoder.hold_out,
          "Column whose values are held out in turn, or `instance`; by default `run`, `chunks` or the like, or "
          "else up to 5 random folds that keep related rows together"},
         {.name = "across",
          .value = &decoder.across,
          .help = "Column of conditions to train under one of, and test under another",
          .needs = {"train_on", "test_on"}},
         {.name = "train_on", .value = &decoder.train_on, .help = "Its values to train on", .needs = {"across"}},
         {.name = "test_on", .value = &decoder.test_on, .help = "Its values to test on", .needs = {"across"}},
         {"z_score_within", &decoder.z_score_within,
          "First z-score each channel within each value of this column, such as run"},
         {"classifier", &decoder.classifier, "svm, lda, correlation or rls"},
         {.name = "cost", .value = &decoder.cost, .help = "The SVM's C", .min_value = 1e-300},
         {"components", &decoder.component_count, "Principal components, fitted in each fold; 0 for no PCA"},
         {"no_scaling", &decoder.skips_scaling, "Do not z-score the features by each fold's training trials"},
         {"seed", &decoder.seed, "Seed for random folds and permutations"}});
}

/// The trials to decode, their classes and their folds.
struct DecodingTask {
    /// Reduces `dataset` to the trials that have a label.
    DecodingTask(const DecoderOptions& options, const std::string& table_file, Dataset& dataset) {
        const Table all_trials = read_trial_table(table_file, options.label, dataset.name, dataset.header);
        const std::vector<Index> labelled_rows = find_labelled_trials(all_trials, options.label);
        const Table table = all_trials.select_rows(labelled_rows);
        unlabelled_count = all_trials.size() - table.size();
        dataset.retain_trials(labelled_rows);
        const Labels all_labels = table.labels(options.label);
        selected_trials = options.classes.empty()
                              ? make_indices(table.size())
                              : with_error_context(table_file, [&] { return all_labels.items_with(options.classes); });
        classes = all_labels.select(selected_trials).drop_unused_categories().sorted();
        if (!options.z_score_within.empty()) z_score_groups = table.labels(options.z_score_within);
        const Labels conditions =
            options.across.empty() ? Labels() : table.labels(options.across).select(selected_trials);
        const Labels strata = options.across.empty() ? classes : classes.crossed_with(conditions);
        const std::string& column = options.hold_out;
        const HeldOutGroups held_out_groups =
            column.empty() ? choose_default_groups(table, selected_trials, strata, Seed{options.seed})
            : column == "instance" && !table.has_column(column)
                ? HeldOutGroups{column, strata.instances()}
                : HeldOutGroups{column, table.labels(column).select(selected_trials)};
        hold_out_name = held_out_groups.column.empty() ? "random fold" : held_out_groups.column;
        with_error_context(table_file, [&] {
            folds = hold_out(held_out_groups.groups);
            if (!options.across.empty()) folds = transfer(folds, conditions, options.train_on, options.test_on);
            require_learnable(classes, folds);
        });
    }

    /// Z-scores `patterns`, trials x channels, within any `z_score_groups`, and returns the rows `selected_trials`.
    Matrix<double> prepare_patterns(const Matrix<double>& patterns) const {
        return select_rows(z_score_groups.size() > 0 ? z_score_channels(patterns, z_score_groups) : patterns,
                           selected_trials);
    }

    double get_chance_level() const {
        return 1 / static_cast<double>(classes.select(folds[0].train).count_present_categories());
    }

    Index unlabelled_count = 0;
    std::vector<Index> selected_trials;
    Labels classes;
    Labels z_score_groups;
    std::string hold_out_name;
    std::vector<Fold> folds;
};

}  // namespace dorsal::analysis
