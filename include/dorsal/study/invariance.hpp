#pragma once

#include "dorsal/decode/decoder.hpp"
#include "dorsal/report.hpp"
#include "dorsal/store/duplicates.hpp"
#include "dorsal/study/models.hpp"

namespace dorsal::study {

/// The accuracy of decoding one label from each model's features, holding out each value of another column in turn.
class Invariance {
public:
    /// If `invariant_across` is empty, uses every column that has at most 20 values and leaves every class in each
    /// training set.
    Invariance(const Stimuli& stimuli, const StudyContext& context)
        : context_(context), classes_(stimuli.table.labels(context.study.invariant_label)) {
        if (stimuli.has_files()) require_distinct_files(Manifest(stimuli.table.get_path()).files(), "clip");
        const std::vector<std::string>& requested_columns = context.study.invariant_across;
        for (const std::string& column :
             requested_columns.empty() ? stimuli.table.get_column_names() : requested_columns) {
            Diagnostics ignored_errors;
            (requested_columns.empty() ? ignored_errors : context.diagnostics).try_invoke("across " + column, [&] {
                const Labels groups = stimuli.table.labels(column);
                if (requested_columns.empty() && (groups.categories() > 20 || groups.categories() == groups.size()))
                    return;
                require_learnable(classes_, hold_out(groups));
                columns_.push_back(column);
                groups_.push_back(groups);
            });
        }
        if (requested_columns.empty() && columns_.empty())
            fail("cannot decode \"{}\": no other column of the manifest can be held out",
                 context.study.invariant_label);
    }

    void compute_accuracies(const Models& models) {
        Json design{classes_.members(), classes_.get_categories_by_name()};
        for (const Labels& groups : groups_) design.push_back(groups.members());
        for (const ModelLayer& layer : models.layers) {
            if (!layer.features) continue;
            layer_names_.push_back(layer.name);
            accuracy_tasks_.push_back(context_.make_task({"invariance", layer.key, design}, [&] {
                const Matrix<double> features = layer.features();
                std::vector<double> accuracies;
                accuracies.reserve(groups_.size());
                for (const Labels& groups : groups_)
                    accuracies.push_back(
                        decode(features, classes_, hold_out(groups), {.backend = context_.host}).accuracy);
                return accuracies;
            }));
        }
        context_.run_distributed("Decoding", accuracy_tasks_);
    }

    void show(report::Page& page, Json& json) const {
        Matrix<double> table(layer_names_.size(), columns_.size());
        for (Index row = 0; row < table.rows(); ++row)
            table.row(row) = matrix_view(accuracy_tasks_[row]().data(), 1, table.cols());
        const double chance = 1 / static_cast<double>(classes_.categories());
        page.add_heading("Invariance");
        page.add_figure(report::make_table_figure(table, layer_names_, columns_),
                        format_text("Balanced accuracy for {}, by a linear SVM, with each value of a column held out. "
                                    "Chance is {}.",
                                    context_.study.invariant_label, report::decimals(chance, 2)),
                        "invariance");
        page.add_collapsed_table("The same as a table", report::make_text_rows(table, layer_names_, columns_, 4),
                                 "invariance");
        json["invariance"] = {{"label", context_.study.invariant_label},
                              {"chance", chance},
                              {"models", layer_names_},
                              {"across", columns_},
                              {"accuracy", convert_rows_to_json(table)}};
    }

private:
    const StudyContext& context_;
    Labels classes_;
    std::vector<std::string> columns_;
    std::vector<Labels> groups_;
    std::vector<std::string> layer_names_;
    std::vector<Task<std::vector<double>>> accuracy_tasks_;
};

}  // namespace dorsal::study
