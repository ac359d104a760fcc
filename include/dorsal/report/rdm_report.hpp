#pragma once

#include "dorsal/analysis/rdm.hpp"
#include "dorsal/io/rdm_files.hpp"
#include "dorsal/report/console.hpp"
#include "dorsal/report/heatmaps.hpp"
#include "dorsal/report/inputs.hpp"
#include "dorsal/report/scatter.hpp"

namespace dorsal::report {

inline void write_report(const analysis::RdmAnalysisOptions& options, const LabelledDataset& inputs,
                         const analysis::RdmResult& result) {
    const Rdm& rdm = result.rdm;
    Page terminal = make_terminal_page("");
    report_screening(result.screening, inputs.dataset.get_channel_noun(), terminal);
    report_unlabelled_trials(inputs.trials.unlabelled_count, inputs.dataset.name, terminal);
    if (inputs.trials.table != options.trials.table)
        terminal.print_line("The conditions are from " + inputs.trials.table);
    std::vector files{make_rdm_file(options.output_file, {{rdm}}, result.distance_name)};
    if (!options.figure_file.empty()) files.push_back(text_file(options.figure_file, rdm_figure(rdm).code));
    if (!options.mds_file.empty()) files.push_back(text_file(options.mds_file, mds_figure(rdm).code));
    write_atomically(files);
    terminal.print_line(format_text("Wrote a {0} x {0} RDM to {1} (distance: {2})", rdm.size(), options.output_file,
                                    result.distance_name));
    if (!rdm.labels().empty() && get_array_format(options.output_file) == ArrayFormat::npy)
        terminal.print_line("A .npy file keeps no labels. The conditions are, in order: " + join(rdm.labels()));
}

}  // namespace dorsal::report
