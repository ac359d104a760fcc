#pragma once

#include "dorsal/io/csv.hpp"
#include "dorsal/report/json.hpp"
#include "dorsal/report/page.hpp"

namespace dorsal {

/// An output directory, validated on construction and not modified until `write`.
class OutputDirectory {
public:
    /// result.json lists the other output files under the key COMMAND_files. The next `write` by the same `command`
    /// removes the listed files that it neither rewrites nor has read. An empty `command` lists and removes nothing.
    explicit OutputDirectory(const Path& directory, const std::string& command = "")
        : result_path_(directory / "result.json"),
          report_path_(directory / "report.html"),
          files_key_(command.empty() ? "" : command + "_files") {
        require_writable(result_path_);
        require_writable(report_path_);
    }

    Path operator/(const std::string& name) const { return result_path_.parent_path() / name; }

    /// Also writes the named figures of `page` as SVG and its named tables as CSV. Returns the content of result.json.
    /// Blocks while another run writes the directory, so that the files of concurrent runs are never mixed.
    Json write(Json result, const report::Page& page, std::vector<OutputFile> files = {}) const {
        add_page_files(page, files);
        std::vector<std::string> names;
        names.reserve(files.size());
        for (const OutputFile& file : files) names.push_back(file.path.filename().string());
        if (!files_key_.empty()) result[files_key_] = names;
        std::filesystem::create_directories(std::filesystem::absolute(result_path_).parent_path());
        const DirectoryLock lock(*this / ".");
        lock.lock_exclusive();
        const Json previous_result = Json::parse(std::ifstream(result_path_), nullptr, false);
        publish_files(result, page, std::move(files));
        if (!files_key_.empty() && previous_result.contains(files_key_))
            remove_stale_files(previous_result[files_key_], names);
        remove_stale_temporary_files(*this / ".");
        return result;
    }

private:
    void add_page_files(const report::Page& page, std::vector<OutputFile>& files) const {
        for (const auto& [name, drawing] : page.get_figures())
            files.push_back(text_file(*this / (name + ".svg"), drawing.code));
        for (const auto& [name, rows] : page.get_tables())
            files.push_back(make_csv_file(*this / (name + ".csv"), rows));
    }

    void publish_files(const Json& result, const report::Page& page, std::vector<OutputFile> files) const {
        files.insert(files.end(), {make_json_file(result_path_, result), text_file(report_path_, page.html())});
        write_atomically(files);
        page.print_line(format_text("Wrote {} and {}", result_path_.string(), report_path_.string()));
    }

    void remove_stale_files(const Json& previous_names, const std::vector<std::string>& names) const {
        for (const Json& name : previous_names) {
            if (!name.is_string() || std::ranges::contains(names, name.get<std::string>())) continue;
            const Path path = *this / Path(name.get<std::string>()).filename().string();
            std::error_code ignored;
            if (!is_recorded_input(path)) std::filesystem::remove(path, ignored);
        }
    }

    Path result_path_;
    Path report_path_;
    std::string files_key_;
};

}  // namespace dorsal
