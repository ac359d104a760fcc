// Figure A5: each region against the dots' speed and scatter.

#include "analyses.hpp"

namespace dorsal::peng2024 {

void run_kinematics(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("kinematics", "Regions against speed and scatter", ExperimentReport::DataSource::brain);
    if (inputs.dot_statistics.empty())
        return results.add_paragraph("This needs the columns dot_speed and dot_scatter in the manifest of videos.");
    std::vector<report::Panel> panels;
    for (const auto field : {&stimuli::DotStatistics::speed, &stimuli::DotStatistics::scatter}) {
        const std::string name = field == &stimuli::DotStatistics::speed ? "speed" : "scatter";
        Matrix<double> values(inputs.dot_statistics.size(), 1);
        for (Index video = 0; video < values.rows(); ++video) values(video, 0) = inputs.dot_statistics[video].*field;
        panels.push_back({"Dot " + name, report::make_profile_figure(
                                             inputs.actions.names(),
                                             {{name, to_vector(category_means(values, inputs.actions))}}, name)});
        const Rdm model = rsa::rdm(values, rsa::Euclidean{});
        std::array<Matrix<double>, 2> fits;
        for (const Index display : displays)
            fits[display] = tabulate_subjects_by_region(
                inputs, display, visual_region_count,
                [&](const Subject& subject, Index region) { return rsa::compare(model, subject.rdms[region]); });
        panels.push_back({"Regions against " + name, show_regions(results, "rho with " + name, fits)});
        const auto compute_v1_advantage = [&](rsa::RdmSpan regions, const std::vector<Index>& stimuli) {
            return Values{compare_resampled_rdms(regions[0], model, stimuli) -
                          compare_resampled_rdms(regions[4], model, stimuli)};
        };
        results.add_claim("A5 " + name, "For avatars, V1 follows " + name + " more than pSTS does",
                          {"paired over subjects", stats::paired_t(copy_column(fits[0], 0), copy_column(fits[0], 4))},
                          bootstrap_subjects_and_stimuli(inputs, 0, compute_v1_advantage)[0]);
    }
    results.add_figure(
        "figA5", report::arrange_panels(panels),
        "Figure A5. Speed is the dots' mean displacement in a frame, and scatter their mean distance from "
        "their centre.");
}

}  // namespace dorsal::peng2024
