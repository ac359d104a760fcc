// Figures A1 and A2: the RDMs of the layers and the regions.

#include "analyses.hpp"

namespace dorsal::peng2024 {

void run_rdm_gallery(ExperimentInputs& inputs, ExperimentReport& results) {
    const auto draw_rdm = [&](const Rdm& rdm) { return report::rdm_figure(rdm, inputs.action_classes, 110); };
    results.begin_section("rdms", "The layers' RDMs", ExperimentReport::DataSource::models);
    results.add_paragraph("The paper sees blocks sharpen with depth. Claims 4e test that.");
    for (const Index display : displays) {
        std::vector<report::Panel> panels;
        for (const NetworkLayer& layer : inputs.get_layers(display))
            panels.push_back({layer.name, draw_rdm(Rdm(compute_ranks(layer.rdm.values())))});
        results.add_figure(display == 0 ? "figA1a" : "figA1b", report::arrange_panels(panels),
                           format_text("Figure A1, {}: ranks of the dissimilarities.", get_display_name(display)));
    }
    results.begin_section("rdms", "The regions' RDMs", ExperimentReport::DataSource::brain);
    std::vector<report::Panel> panels;
    for (const Index display : displays) {
        for (Index region = 0; region < visual_region_count; ++region)
            panels.push_back({region_names[region] + ", " + get_display_name(display),
                              draw_rdm(rsa::mean_rdm(inputs.get_region_rdms(display, region, Analysis::published)))});
    }
    results.add_figure("figA2", report::arrange_panels(panels), "Figure A2. Means over subjects.");
}

}  // namespace dorsal::peng2024
