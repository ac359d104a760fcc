// Figure A3: are regions less alike the farther apart they are in the hierarchy?

#include "analyses.hpp"

namespace dorsal::peng2024 {

void run_region_hierarchy(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("region-hierarchy", "Regions against each other", ExperimentReport::DataSource::brain);
    Values rank_distances;
    Rdm::for_each_pair(visual_region_count,
                       [&](Index, Index a, Index b) { rank_distances.push_back(static_cast<double>(b - a)); });
    const auto compute_region_distances = [](const std::vector<Rdm>& regions) {
        const Matrix<double> fits = rsa::compare_each(regions, regions);
        Values distances;
        Rdm::for_each_pair(visual_region_count, [&](Index, Index a, Index b) { distances.push_back(1 - fits(a, b)); });
        return distances;
    };
    std::vector<report::Panel> panels;
    std::vector<Rdm> display_rdms;
    for (const Index display : displays) {
        std::vector<Rdm> means;
        means.reserve(visual_region_count);
        for (Index region = 0; region < visual_region_count; ++region)
            means.push_back(rsa::mean_rdm(inputs.get_region_rdms(display, region, Analysis::published)));
        display_rdms.emplace_back(compute_region_distances(means));
        const Rdm& distances = display_rdms.back();
        panels.push_back({get_display_name(display),
                          report::make_table_figure(distances.square(), get_region_names(), get_region_names())});
        results.add_table("1 - rho, " + get_display_name(display), get_region_names(), get_region_names(),
                          distances.square());
        const auto compute_slope = [&](rsa::RdmSpan regions, const std::vector<Index>& stimuli) {
            return Values{stats::linear_trend(rank_distances, compute_region_distances(rsa::resample_rdms(
                                                                  regions.first(visual_region_count), stimuli)))
                              .estimate};
        };
        results.add_claim("A3 " + get_display_name(display), "Regions differ more with each step between them",
                          {"regression over pairs", stats::linear_trend(rank_distances, distances.values())},
                          bootstrap_subjects_and_stimuli(inputs, display, compute_slope)[0]);
    }
    results.add_paragraph(
        "Averaged over displays, " +
        TestResult("regression over pairs", stats::linear_trend(rank_distances, rsa::mean_rdm(display_rdms).values()))
            .format_summary());
    results.add_figure("figA3", report::arrange_panels(panels),
                       "Figure A3. 1 - Spearman's rho between the regions' mean RDMs.");
}

}  // namespace dorsal::peng2024
