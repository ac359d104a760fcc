#pragma once

#include <vector>

#include "dorsal/core/matrix.hpp"
#include "dorsal/core/version.hpp"
#include "dorsal/report/panels.hpp"

namespace dorsal::report {

/// A table. The first row is the header.
using TextRows = std::vector<std::vector<std::string>>;

/// Formats `values` as a table with row and column headers.
inline TextRows make_text_rows(const Matrix<double>& values, const std::vector<std::string>& row_names,
                               const std::vector<std::string>& column_names, int decimal_count = 3) {
    TextRows table{column_names};
    table[0].insert(table[0].begin(), "");
    for (Index row = 0; row < values.rows(); ++row) {
        table.push_back({row_names.at(row)});
        for (const double value : values.row(row)) table.back().push_back(decimals(value, decimal_count));
    }
    return table;
}

/// Formats `rows` as plain text with left-aligned columns.
inline std::string format_aligned_table(const TextRows& rows) {
    const auto count_code_points = [](const std::string& utf8) -> Index {
        return std::count_if(utf8.begin(), utf8.end(), [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
    };
    std::vector<Index> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], count_code_points(row[column]));
    }
    std::vector<std::string> lines;
    for (std::vector<std::string> row : rows) {
        for (std::size_t column = 0; column + 1 < row.size(); ++column)
            row[column].append(widths[column] - count_code_points(row[column]), ' ');
        lines.push_back(join(row, "   "));
    }
    return join(lines, "\n");
}

/// One self-contained HTML file, built from top to bottom.
class Page {
public:
    /// The `print_` methods also write to `terminal`, unless it is null.
    explicit Page(std::string title, std::ostream* terminal = nullptr)
        : title_(std::move(title)), body_(make_element("h1", {}, title_)), terminal_(terminal) {}

    /// Adds the banner `text`, such as "simulated", to every later figure.
    void set_figure_stamp(std::string text) { stamp_ = std::move(text); }

    void print_line(std::string_view text) const {
        if (terminal_ != nullptr) *terminal_ << text << '\n';
    }

    void print_paragraph(std::string_view text) {
        print_line(text);
        add_paragraph(text);
    }

    void print_table(const TextRows& rows, const std::string& name = "") {
        print_line(format_aligned_table(rows));
        table(rows, name);
    }

    void add_headline(std::string_view text) { body_ += make_element("p", {{"class", "headline"}}, text); }
    void add_notice(std::string_view text) { body_ += make_element("p", {{"class", "notice"}}, text); }
    void add_heading(std::string_view text) { body_ += make_element("h2", {}, text); }
    void add_paragraph(std::string_view text) { body_ += make_element("p", {}, text); }

    /// If `name` is not empty, the figure is also stored, to be saved as a separate file.
    void add_figure(Markup drawing, std::string_view caption, const std::string& name = "") {
        if (!stamp_.empty()) drawing = add_stamp(drawing, stamp_);
        if (!name.empty()) figures_.emplace_back(name, drawing);
        drawing += make_element("figcaption", {}, caption);
        body_ += make_element("figure", {}, drawing);
    }

    /// If `name` is not empty, the table is also stored, to be saved as a separate file.
    void table(const TextRows& rows, const std::string& name = "") { body_ += make_table(rows, name); }

    /// Adds a table in a collapsed `<details>` element.
    void add_collapsed_table(std::string_view title, const TextRows& rows, const std::string& name = "") {
        Markup content = make_element("summary", {}, title);
        content += make_table(rows, name);
        body_ += make_element("details", {}, content);
    }

    const std::vector<std::pair<std::string, Markup>>& get_figures() const { return figures_; }
    const std::vector<std::pair<std::string, TextRows>>& get_tables() const { return tables_; }

    std::string html() const {
        return format_text(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "{}<style>{}</style>\n{}{}</html>\n",
            make_element("title", {}, title_).code, style_sheet, body_.code,
            make_element("footer", {}, format_text("Made by dorsal {}", version)).code);
    }

private:
    Markup make_table(const TextRows& rows, const std::string& name) {
        if (!name.empty()) tables_.emplace_back(name, rows);
        Markup row_elements;
        for (const auto& row : rows) {
            Markup cells;
            for (const std::string& cell : row) cells += make_element(&row == rows.data() ? "th" : "td", {}, cell);
            row_elements += make_element("tr", {}, cells);
        }
        return make_element("table", {}, row_elements);
    }

    static constexpr std::string_view style_sheet = R"(
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 62rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d5dae1 }
.headline { font-size: 1.25rem }
.notice { background: #fff4d6; border-left: 4px solid #e69f00; padding: .5rem .8rem }
figure { display: inline-table; vertical-align: top; margin: .6rem 1.2rem .6rem 0 }
figcaption { display: table-caption; caption-side: bottom }
figcaption, footer { color: #566170; font-size: .875rem }
footer { margin-top: 3rem }
svg { max-width: 100%; height: auto }
table { display: block; overflow-x: auto; border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
th, td { overflow-wrap: normal; vertical-align: top; text-align: left; padding: .2rem 1.2rem .2rem 0; border-bottom: 1px solid #e6e9ee }
)";

    std::string title_;
    Markup body_;
    std::ostream* terminal_;
    std::string stamp_;
    std::vector<std::pair<std::string, TextRows>> tables_;
    std::vector<std::pair<std::string, Markup>> figures_;
};

}  // namespace dorsal::report
