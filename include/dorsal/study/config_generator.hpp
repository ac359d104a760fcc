#pragma once

#include <toml++/toml.h>

#include <set>

#include "dorsal/io.hpp"
#include "dorsal/study/diagnostics.hpp"

// Generates an initial study file from the names and contents of the files in a directory.

namespace dorsal::study {

struct GeneratedConfig {
    std::vector<Path> written_files;  ///< The last is study.toml.
    /// The files that neither study.toml nor its manifest refers to, and the directories that were not searched. Hidden
    /// entries and result directories are omitted.
    std::vector<Path> unused_files;
};

namespace detail {

inline std::string format_toml_string(const std::string& text) {
    std::ostringstream quoted;
    quoted << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
    return quoted.str();
}

/// Replaces the label in BIDS's sub-LABEL, or the number in a name such as subject3 or s03, with {subject}.
inline std::string insert_subject_placeholder(std::string path) {
    const auto is_alphanumeric = [&](std::size_t index) {
        return index < path.size() && std::isalnum(static_cast<unsigned char>(path[index])) != 0;
    };
    std::string subject_name;
    for (std::size_t start = 0; start < path.size(); ++start) {
        if (start > 0 && is_alphanumeric(start - 1)) continue;
        for (const std::string_view prefix : {"sub-", "subject_", "subject", "subj", "sub", "s", "S"}) {
            if (!std::string_view(path).substr(start).starts_with(prefix)) continue;
            std::size_t end = start + prefix.size();
            if (!is_alphanumeric(end) || (prefix != "sub-" && std::isdigit(static_cast<unsigned char>(path[end])) == 0))
                continue;
            while (is_alphanumeric(end)) ++end;
            if (subject_name.empty()) subject_name = path.substr(start, end - start);
            if (path.substr(start, end - start) == subject_name)
                path.replace(start, end - start, std::string(prefix) + "{subject}");
            break;
        }
    }
    return path;
}

class ConfigGenerator {
public:
    explicit ConfigGenerator(Path directory) : directory_(std::move(directory)) {
        constexpr int max_depth = 8;
        constexpr std::size_t max_file_count = 200'000;
        std::error_code error_code;
        std::filesystem::recursive_directory_iterator entry(
            directory_, std::filesystem::directory_options::skip_permission_denied, error_code);
        if (error_code)
            fail<FileError>("{}: cannot be read as a directory: {}", directory_.string(), error_code.message());
        std::set<Path> files;
        for (; entry != std::filesystem::end(entry); ++entry) {
            const bool is_hidden = entry->path().filename().string().starts_with('.');
            const bool is_result =
                entry->is_directory() && std::filesystem::exists(entry->path() / "result.json", error_code);
            if (is_hidden || is_result || entry.depth() >= max_depth) entry.disable_recursion_pending();
            const Path relative_path = entry->path().lexically_relative(directory_);
            const bool is_searched = entry->is_directory() && !entry->is_symlink() && entry.depth() < max_depth;
            if (!is_hidden && !is_result && !is_searched) unused_files_.insert(relative_path);
            if (!is_hidden && entry->is_regular_file()) files.insert(relative_path);
            if (files.size() > max_file_count)
                fail("{}: the directory has more than {} files; choose one that contains only the study's data",
                     directory_.string(), max_file_count);
        }
        for (const Path& file : files) classify_file(file);
        mark_stimuli_used();
        for (const auto& [pattern, matching_files] : data_patterns_) add_data_entry(pattern, matching_files);
    }

    std::vector<Path> list_unused_files() const {
        std::vector<Path> paths;
        paths.reserve(unused_files_.size());
        for (const Path& file : unused_files_) paths.push_back(directory_ / file);
        return paths;
    }

    std::vector<OutputFile> make_output_files() const {
        std::vector<OutputFile> output_files;
        std::string text = "# A draft: check each entry. The manual's page on studies lists every key.\n";
        text += format_text("title = {}\n\n[stimuli]\n",
                            format_toml_string(std::filesystem::canonical(directory_).filename().string()));
        if (manifest_.empty() && manifest_rows_.size() > 1)
            output_files.push_back(make_csv_file(directory_ / "stimuli.csv", manifest_rows_));
        text += format_text("manifest = {}\n", format_toml_string(manifest_.empty() ? "stimuli.csv" : manifest_));
        if (manifest_.empty() && output_files.empty())
            text += "# Write that table, with a row for each stimulus and its name in a column \"stimulus\".\n";
        text += "# category = \"action\"  # A column that orders the RDMs' pictures.\n";
        if (manifest_rows_.size() > 1) text += "\n[[models]]\nmodel = \"stcnn\"\n";
        text += data_entries_;
        output_files.push_back(text_file(directory_ / "study.toml", text));
        return output_files;
    }

private:
    void classify_file(const Path& file) {
        static const std::set<std::string> media_extensions{".mp4",  ".m4v",  ".mov", ".avi",  ".mkv", ".webm",
                                                            ".mpg",  ".mpeg", ".wmv", ".gif",  ".png", ".jpg",
                                                            ".jpeg", ".bmp",  ".tif", ".tiff", ".webp"};
        const std::string extension = dorsal::detail::get_lowercase_extension(file);
        const std::string pattern = insert_subject_placeholder(file.string());
        if (media_extensions.contains(extension)) {
            manifest_rows_.push_back(
                {file.string(), file.has_parent_path() ? file.parent_path().filename().string() : "."});
        } else if (extension == ".csv" || extension == ".tsv") {
            Diagnostics ignored_errors;
            const bool is_subject_file = pattern.find("{subject}") != std::string::npos;
            if (is_subject_file && ignored_errors.try_invoke("", [&] { Table(directory_ / file, "stimulus"); })) {
                trial_table_patterns_.emplace(Path(pattern).parent_path(), pattern);
                trial_tables_[pattern].push_back(file);
            }
            if (!is_subject_file && manifest_.empty() && ignored_errors.try_invoke("", [&] {
                    Table(directory_ / file, std::vector<std::string>{"file", "stimulus"});
                }))
                manifest_ = file.string();
        } else if (extension == ".npy" || get_array_format(file) != ArrayFormat::npy ||
                   dorsal::detail::get_image_extension(file) == ".nii") {
            if (extension != ".txt") data_patterns_[pattern].push_back(file);
        }
    }

    void mark_used(const std::vector<Path>& files) {
        for (const Path& file : files) unused_files_.erase(file);
    }

    void mark_stimuli_used() {
        if (manifest_.empty()) {
            for (const auto& row : std::span(manifest_rows_).subspan(1)) unused_files_.erase(row[0]);
            return;
        }
        unused_files_.erase(manifest_);
        Diagnostics ignored_errors;  // A manifest need not have a `file` column.
        ignored_errors.try_invoke("", [&] {
            const Path root = std::filesystem::absolute(directory_).lexically_normal();
            for (const Path& file : Manifest(root / manifest_).files())
                unused_files_.erase(file.lexically_normal().lexically_relative(root));
        });
    }

    /// Adds the TOML table for `pattern`, or a comment that lists it if the first of `files` cannot be classified.
    void add_data_entry(const std::string& pattern, const std::vector<Path>& files) {
        const auto table = trial_table_patterns_.find(Path(pattern).parent_path());
        const std::string trials_line =
            table == trial_table_patterns_.end() ? "" : format_text("trials = {}\n", format_toml_string(table->second));
        const std::string entry = format_data_entry(pattern, files[0], trials_line);
        if (entry.empty()) {
            data_entries_ += format_text("\n# Not placed: {}\n", format_toml_string(pattern));
            return;
        }
        data_entries_ += entry;
        mark_used(files);
        if (!trials_line.empty() && entry.contains(trials_line)) mark_used(trial_tables_.at(table->second));
    }

    /// Returns the TOML table for `pattern`, or an empty string if `example_file` cannot be classified.
    std::string format_data_entry(const std::string& pattern, const Path& example_file,
                                  const std::string& trials_line) const {
        const Path file = directory_ / example_file;
        const bool is_subject_file = pattern.find("{subject}") != std::string::npos;
        const std::string stem = Path(pattern).stem().stem().string();
        const auto format_entry = [&](const char* kind, const char* key, const std::string& extra_lines = "") {
            return format_text("\n[[{}]]\nname = {}\n{} = {}\n{}", kind,
                               format_toml_string(stem.find("{subject}") == std::string::npos ? stem : pattern), key,
                               format_toml_string(pattern), extra_lines);
        };
        std::string text;
        Diagnostics ignored_errors;
        if (is_nifti(file)) {
            ignored_errors.try_invoke("", [&] {
                if (NiftiReader(file).frames() > 1)
                    text = format_entry(
                        "regions", "patterns",
                        trials_line + "# mask = \"masks/{region}.nii.gz\"  # Without one, the whole image.\n");
            });
        } else if (NamedRdms stack; ignored_errors.try_invoke("", [&] { stack = read_named_rdms(file); })) {
            // A stack of unnamed RDMs is assumed to have one RDM for each subject.
            text = format_entry(
                is_subject_file || (stack.rdms.size() > 1 && stack.names[0].empty()) ? "regions" : "models", "rdms");
        } else {
            ignored_errors.try_invoke("", [&] {
                std::vector<Variable> variables = read_variables(file);
                if (is_subject_file)
                    text = has_epochs(variables, file) ? format_entry("epochs", "data", trials_line)
                                                       : format_entry("regions", "patterns", trials_line);
                const auto has_row_per_stimulus = [&](const Variable& variable) {
                    return variable.numbers.extents.size() == 2 &&
                           variable.numbers.extents[0] == std::ssize(manifest_rows_) - 1;
                };
                if (!is_subject_file && std::ranges::any_of(variables, has_row_per_stimulus) &&
                    get_array_format(file) != ArrayFormat::mat)
                    text = format_entry("models", "features");
            });
        }
        return text;
    }

    Path directory_;
    std::string manifest_;
    std::vector<std::vector<std::string>> manifest_rows_{{"file", "folder"}};
    std::map<std::string, std::vector<Path>> data_patterns_;  ///< Maps each pattern to the files that match it.
    std::map<std::string, std::vector<Path>> trial_tables_;   ///< The same, for trial tables.
    /// Maps a directory pattern to the pattern of its trial tables.
    std::map<Path, std::string> trial_table_patterns_;
    std::string data_entries_;
    std::set<Path> unused_files_;  ///< Relative to `directory_`.
};

}  // namespace detail

/// Writes study.toml in `directory`, and a manifest if it has videos or images but no manifest. Never overwrites.
inline GeneratedConfig generate_study_config(const Path& directory) {
    const detail::ConfigGenerator generator(directory);
    const std::vector<OutputFile> files = generator.make_output_files();
    std::vector<Path> paths;
    for (const OutputFile& file : files) {
        if (std::filesystem::exists(file.path))
            fail<FileError>("{}: the file already exists; move it and run the command again", file.path.string());
        paths.push_back(file.path);
    }
    write_atomically(files);
    return {paths, generator.list_unused_files()};
}

}  // namespace dorsal::study
