#pragma once

#include "dorsal/analysis/calibrate.hpp"
#include "dorsal/report/console.hpp"
#include "dorsal/report/output_directory.hpp"

namespace dorsal::report {

inline void write_report(const analysis::CalibrateOptions& options, const rsa::Calibration& calibration,
                         const OutputDirectory& output_directory) {
    Json json{{"simulated", true}};
    TextRows tests{{"Test", "False positives", "Power"}};
    for (const auto& [test, false_positive_rate, power] : calibration.tests) {
        json["tests"].push_back({{"test", test}, {"false_positives", false_positive_rate}, {"power", power}});
        tests.push_back({test, format_percent(false_positive_rate), format_percent(power)});
    }
    TextRows intervals{{"95% interval of", "Coverage"}};
    for (const auto& [interval, coverage] : calibration.intervals) {
        json["intervals"].push_back({{"interval", interval}, {"coverage", coverage}});
        intervals.push_back({interval, format_percent(coverage)});
    }
    json.update({{"studies", options.study_count},
                 {"stimuli", options.stimulus_count},
                 {"subjects", options.subject_count},
                 {"noise", options.noise},
                 {"method", options.method},
                 {"rounds", options.round_count},
                 {"seed", options.seed}});

    const std::string summary = format_text(
        "Simulated data: {} studies for each figure, of {} subjects{}. Tests are at a nominal 5%.", options.study_count,
        options.subject_count, options.calibrates_maps ? "" : format_text(" and {} stimuli", options.stimulus_count));
    Page page = make_terminal_page("Calibration of the default tests");
    page.add_notice(summary);
    page.print_line(summary);
    for (const TextRows& table : {tests, intervals}) {
        if (table.size() == 1) continue;
        page.print_table(table);
    }
    output_directory.write(json, page);
}

}  // namespace dorsal::report
