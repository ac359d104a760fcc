#pragma once

#include "dorsal/core/patterns.hpp"
#include "dorsal/report/json.hpp"
#include "dorsal/report/page.hpp"

namespace dorsal::report {

inline Json report_screening(const ChannelScreening& screening, const std::string& channel_noun, Page& page) {
    if (screening.count_excluded() > 0)
        page.print_paragraph(format_text("Left out: {} {}, of which {}.", screening.count_excluded(), channel_noun,
                                         screening.format_summary()));
    if (screening.rescaled_count > 0)
        page.print_paragraph(format_text("Rescaled: {} {}, whose unit differs from that of the others.",
                                         screening.rescaled_count, channel_noun));
    return {{"used", screening.usable_channels.size()},
            {"not_finite", screening.non_finite_count},
            {"constant", screening.constant_count},
            {"rescaled", screening.rescaled_count}};
}

/// Returns `count`.
inline Index report_unlabelled_trials(Index count, const std::string& source, Page& page) {
    if (count > 0) page.print_paragraph(format_text("Left out: {} trials of {} with no label.", count, source));
    return count;
}

inline void report_unlabelled_order(const std::vector<std::string>& order, Page& page) {
    if (!order.empty())
        page.print_paragraph("Models without labels are taken to list the conditions in this order: " + join(order));
}

}  // namespace dorsal::report
