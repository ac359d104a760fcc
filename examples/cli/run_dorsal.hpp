#pragma once

namespace dorsal::cli {

/// Parses the command line and runs the command. Returns the exit status.
int run_dorsal(int argc, char** argv);

}  // namespace dorsal::cli
