#pragma once

#include <iostream>

#include "dorsal/report.hpp"
#include "dorsal/report/output_directory.hpp"
#include "test_result.hpp"

namespace dorsal::papers {

/// The condition under which a claim holds. Each claim has the paper's test and a statistically valid test, which the
/// reports call "sound".
enum class Hypothesis {
    positive_effect,     ///< The valid test finds a positive effect.
    no_effect,           ///< The valid test finds no effect in either direction. Its interval bounds the effect size.
    no_positive_effect,  ///< The valid test finds no positive effect.
};

struct Claim {
    std::string id;
    std::string text;
    TestResult published_test;
    TestResult valid_test;
    std::string verdict;
};

/// The HTML report and the JSON results of one run.
class ExperimentReport {
public:
    /// Each watermark names the simulated data, and is empty for real data.
    ExperimentReport(const std::string& title, std::string stimuli_watermark, std::string brain_watermark)
        : page_(title), stimuli_watermark_(std::move(stimuli_watermark)), brain_watermark_(std::move(brain_watermark)) {
        json_ = {{"simulated_stimuli", !stimuli_watermark_.empty()},
                 {"simulated_recordings", !brain_watermark_.empty()}};
        if (!stimuli_watermark_.empty())
            page_.add_notice("Simulated stimuli: the figures move by formulas. Results may differ on real video.");
        if (!brain_watermark_.empty())
            page_.add_notice(
                "Simulated recordings: they show only that an analysis recovers what was planted, and say nothing of "
                "the brain.");
    }

    enum class DataSource { models, brain };

    void begin_section(const std::string& id, const std::string& title, DataSource data_source) {
        section_id_ = id;
        is_section_simulated_ = data_source == DataSource::brain && !brain_watermark_.empty();
        page_.add_heading(title + (is_section_simulated_ ? " (simulated)" : ""));
        page_.set_figure_stamp(is_section_simulated_ ? brain_watermark_ : stimuli_watermark_);
    }

    void add_paragraph(const std::string& paragraph) { page_.add_paragraph(paragraph); }
    void record_value(const std::string& key, Json value) { json_["experiments"][section_id_][key] = std::move(value); }
    void add_figure(const std::string& name, const report::Markup& drawing, const std::string& caption) {
        page_.add_figure(drawing, caption, name);
    }

    void add_table(const std::string& key, const std::vector<std::string>& rows,
                   const std::vector<std::string>& columns, const Matrix<double>& values) {
        record_value(key, {{"rows", rows}, {"columns", columns}, {"values", convert_rows_to_json(values)}});
        page_.add_collapsed_table(key, report::make_text_rows(values, rows, columns));
    }

    /// Adds a table that pairs each of `published_tests` with the corresponding element of `valid_tests`.
    void add_tests(const std::string& key, const std::vector<std::string>& names, const TestResults& published_tests,
                   const TestResults& valid_tests) {
        report::TextRows table{{"", "As published", "Sound test"}};
        Json tests_json;
        for (std::size_t index = 0; index < names.size(); ++index) {
            table.push_back(
                {names[index], published_tests.at(index).format_summary(), valid_tests.at(index).format_summary()});
            tests_json[names[index]] = {{"published", serialize_test(published_tests[index])},
                                        {"sound", serialize_test(valid_tests[index])}};
        }
        record_value(key, tests_json);
        page_.add_collapsed_table(key, table);
    }

    void add_anova(const std::string& key, const stats::Anova& anova) {
        std::vector<std::string> names;
        Matrix<double> values(anova.effects.size(), 13);
        for (const auto& [name, greenhouse, uncorrected, pillai, epsilon, eta] : anova.effects) {
            values.row(std::ssize(names)) << uncorrected.f, uncorrected.df1, uncorrected.df2, uncorrected.p, epsilon,
                greenhouse.df1, greenhouse.df2, greenhouse.p, pillai.f, pillai.df1, pillai.df2, pillai.p, eta;
            names.push_back(name);
        }
        add_table(key, names,
                  {"F", "df1", "df2", "p", "epsilon", "corrected df1", "corrected df2", "corrected p", "multivariate F",
                   "its df1", "its df2", "its p", "partial eta squared"},
                  values);
    }

    void add_claim(const std::string& id, const std::string& statement, const TestResult& published_test,
                   const TestResult& valid_test, Hypothesis hypothesis = Hypothesis::positive_effect) {
        add_claim(id, statement, published_test, valid_test,
                  hypothesis == Hypothesis::positive_effect ? valid_test.is_positive()
                  : hypothesis == Hypothesis::no_effect     ? !valid_test.is_significant()
                                                            : !valid_test.is_positive());
    }

    void add_claim(const std::string& id, const std::string& statement, const TestResult& published_test,
                   const TestResult& valid_test, bool is_supported) {
        const char* verdict = is_section_simulated_ || valid_test.test_name.empty() ? "needs real recordings"
                              : is_supported                                        ? "holds"
                                                                                    : "does not hold";
        claims_.push_back({id, statement, published_test, valid_test, verdict});
        json_["claims"].push_back({{"id", id},
                                   {"claim", statement},
                                   {"verdict", verdict},
                                   {"simulated_recordings", is_section_simulated_},
                                   {"published", serialize_test(published_test)},
                                   {"sound", serialize_test(valid_test)}});
        page_.table({{"Claim " + id, statement},
                     {"As published", published_test.format_summary()},
                     {"Sound test", valid_test.format_summary()},
                     {"Verdict", verdict}});
    }

    const std::vector<Claim>& get_claims() const { return claims_; }

    void write(const OutputDirectory& output_directory, const Json& settings) {
        json_["settings"] = settings;
        report::TextRows summary{{"", "Claim", "Verdict"}};
        for (const Claim& claim : claims_) summary.push_back({claim.id, claim.text, claim.verdict});
        page_.add_heading("Summary");
        page_.table(summary, "claims");
        page_.add_paragraph("Settings: " + settings.dump(-1, ' ', false, Json::error_handler_t::replace));
        output_directory.write(json_, page_);
    }

private:
    static Json serialize_test(const TestResult& result) {
        return {{"test", result.test_name},
                {"estimate", result.estimate},
                {"interval", to_json(result.interval)},
                {"p", result.p}};
    }

    report::Page page_;
    std::string stimuli_watermark_;
    std::string brain_watermark_;
    std::string section_id_;
    bool is_section_simulated_ = false;
    Json json_;
    std::vector<Claim> claims_;
};

}  // namespace dorsal::papers
