#pragma once

#include "dorsal/report/page.hpp"
#include "dorsal/study/study.hpp"

namespace dorsal::study {

/// Adds a methods paragraph suitable for a paper to `page`, followed by a table of every setting.
inline void show_methods(const Study& study, Index stimulus_count, const std::string& device, report::Page& page) {
    std::string paragraph = format_text(
        "The {} stimuli were analysed with dorsal {} ({}), with the seed {}. Each model's dissimilarities "
        "were compared with each subject's by {}, and averaged over subjects.",
        stimulus_count, version, device, study.seed.value, rsa::parse_comparator(study.method).title);
    if (!study.regions.empty())
        paragraph += format_text(
            " In regions, each model's one-sided p, the intervals (95%) and the differences use the t "
            "distribution, with the variance of {} bootstrap rounds over {}"
            ", and Holm's correction; a region with one subject resamples only stimuli. The noise ceiling "
            "runs from each subject's agreement with the others to that with all (Nili et al. 2014). "
            "Nothing is corrected for the number of regions.",
            std::min<Index>(study.rounds, 2000),
            std::array{"stimuli", "subjects",
                       "subjects and stimuli (Sch\u00fctt et al. 2023)"}[static_cast<int>(study.over)]);
    if (!study.partial_controls.empty() && !study.regions.empty())
        paragraph += format_text(" Partial correlations regress out {}, and are tested by that bootstrap.",
                                 join(study.partial_controls, " and "));
    if (!study.average_by.empty())
        paragraph += format_text(" Features were averaged over the stimuli with each value of {}.", study.average_by);
    if (!study.epochs.empty() || !study.volumes.empty())
        paragraph += format_text(
            " Time courses and searchlight maps of {} were tested against 0 over subjects by one-sided t-tests, "
            "corrected within each model by {}{}",
            rsa::make_chance_corrected_comparator(study.method).title,
            std::array{"the false discovery rate", "the maximum statistic", "cluster mass (clusters form at p < 0.01)",
                       "threshold-free cluster enhancement"}[static_cast<int>(study.correction)],
            study.correction == MapCorrection::fdr ? "." : format_text(" with up to {} sign flips.", study.rounds));
    if (!study.frame_controls.empty())
        paragraph += format_text(" As controls, our own networks also saw the frames {}.", join(study.frame_controls));
    page.add_heading("Methods");
    page.add_paragraph(paragraph);
    report::TextRows rows{{"Setting", "Value"}};
    const auto format_value = [](const Json& value) {
        return value.is_string() ? value.get<std::string>()
                                 : value.dump(-1, ' ', false, Json::error_handler_t::replace);
    };
    for (const auto& table : study.settings.items()) {
        if (!table.value().is_array()) rows.push_back({table.key(), format_value(table.value())});
        for (std::size_t index = 0; table.value().is_array() && index < table.value().size(); ++index) {
            std::vector<std::string> settings;
            for (const auto& item : table.value()[index].items()) {
                if (!item.value().empty() && !format_value(item.value()).empty())
                    settings.push_back(item.key() + " = " + format_value(item.value()));
            }
            rows.push_back({table.key(), join(settings, "; ")});
        }
    }
    page.table(rows, "settings");
}

}  // namespace dorsal::study
