#pragma once

#include "dorsal/data/stimulus_set.hpp"
#include "dorsal/study/context.hpp"
#include "dorsal/study/file_patterns.hpp"
#include "dorsal/video/video.hpp"

namespace dorsal::study {

/// A study's manifest, and its video files if it lists any.
struct Stimuli {
    explicit Stimuli(const Study& study)
        : table(read_table(study)),
          names(StimulusSet::from_table(table)),
          condition_labels(study.average_by.empty() ? Labels(names.names()) : table.labels(study.average_by)),
          conditions(names.merge_groups(condition_labels)) {
        with_error_context(table.get_path().string(), [&] {
            if (conditions.size() < 3) fail("a study requires at least 3 conditions; got {}", conditions.size());
            Rdm::validate_size(size());
        });
    }

    Index size() const { return names.size(); }
    bool has_files() const { return table.has_column("file"); }

    /// Sets `categories` from `column`, which must have one value within each condition.
    void read_categories(const std::string& column) {
        const Labels labels = table.labels(column);
        if (condition_labels.crossed_with(labels).categories() != conditions.size())
            fail("{}: stimuli that are averaged differ in column \"{}\"", table.get_path().string(), column);
        std::vector<Index> first_rows;
        for (const std::vector<Index>& rows : condition_labels.members()) first_rows.push_back(rows[0]);
        categories = labels.select(first_rows);
    }

    /// Decodes every file once, to detect corruption before long computations. Errors go to `context.diagnostics`.
    void probe(StudyContext& context) {
        const std::vector<Path> files = Manifest(table.get_path()).files();
        std::vector<std::string> error_messages(size());
        digests.resize(size());
        videos.resize(size());
        const auto probe_rows = [&](Range rows) {
            parallel_for_with_progress(context.host.threads, rows.size(), context.progress, "Checking files",
                                       [&](Index step) {
                                           const Index row = rows.begin + step;
                                           if (!videos[row].times.empty() || !error_messages[row].empty()) return;
                                           try {
                                               digests[row] = Hasher::hash_file(files[row]);
                                               videos[row] = context.cache.get_or_compute(
                                                   {"video", digests[row]}, [&] { return video::probe(files[row]); });
                                               videos[row].path = files[row];
                                           } catch (const Error& error) {
                                               error_messages[row] = error.what();
                                           }
                                       });
        };
        context.communicator.run_collective([&] { probe_rows(context.communicator.get_local_range(size())); });
        probe_rows({0, size()});  // Reads the other ranks' results from the cache.
        for (const std::string& message : error_messages) {
            if (message.empty()) continue;
            context.diagnostics.add_error(message);
            videos.clear();
        }
    }

    Table table;
    StimulusSet names;
    Labels condition_labels;  ///< The condition of each stimulus: its name, or its value of `Study::average_by`.
    StimulusSet conditions;   ///< The rows of every RDM.
    Labels categories{};      ///< Of each condition.
    std::vector<video::VideoInfo> videos{};  ///< Empty if any file is invalid.
    std::vector<std::string> digests{};

private:
    /// If there is no `file` column, the header row is identified by `stimulus` or by the category column.
    static Table read_table(const Study& study) {
        const Path path = expand_placeholders(study.directory, study.manifest);
        std::vector<std::string> keys{"file", "stimulus"};
        if (!study.category.empty()) keys.push_back(study.category);
        if (!study.average_by.empty()) keys.push_back(study.average_by);
        return {path, keys};
    }
};

}  // namespace dorsal::study
