#pragma once

#include "dorsal/analysis/command.hpp"

// Each command is defined in the source file of its name, so that the parser includes none of the library's numerics.

namespace dorsal::cli {

Command make_study_command();
Command make_init_command();
Command make_demo_command();
Command make_render_command();
Command make_classify_command();
Command make_extract_command();
Command make_train_command();
Command make_rdm_command();
Command make_compare_command();
Command make_calibrate_command();
Command make_glm_command();
Command make_decode_command();
Command make_searchlight_command();
Command make_timecourse_command();
Command make_group_command();
Command make_devices_command();

/// The commands that a study can also run, in the order of --help.
inline std::vector<CommandFactory> list_commands() {
    return {make_render_command, make_classify_command,    make_extract_command,    make_train_command,
            make_rdm_command,    make_compare_command,     make_calibrate_command,  make_glm_command,
            make_decode_command, make_searchlight_command, make_timecourse_command, make_group_command};
}

}  // namespace dorsal::cli
