#pragma once

#include <iostream>

#include "dorsal/report/page.hpp"

namespace dorsal::report {

/// Returns a report page that also prints its text and tables to standard output.
inline Page make_terminal_page(std::string title) {
    return Page(std::move(title), &std::cout);
}

}  // namespace dorsal::report
