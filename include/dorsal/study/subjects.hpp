#pragma once

#include "dorsal/data/trial_set.hpp"
#include "dorsal/study/stimuli.hpp"

namespace dorsal::study {

/// Returns a digest of the file and the selected variable, or of both files of a NIfTI pair.
inline std::string hash_source(const ArraySource& source) {
    const std::string extension = dorsal::detail::get_image_extension(source.path);
    if (extension != ".hdr" && extension != ".img") return Hasher::hash_file(source.path) + source.variable;
    return Hasher::hash_file(dorsal::detail::find_paired_file(source.path, ".hdr")) +
           Hasher::hash_file(dorsal::detail::find_paired_file(source.path, ".img"));
}

/// One subject's validated file of trials, with each trial matched to a condition of the study. It holds no values.
struct SubjectData {
    SubjectData(const DataEntry& entry, const GlobMatch& file, const Stimuli& stimuli, StudyContext& context)
        : name(file.source), source(entry.source) {
        const Path& base_directory = context.study.directory;
        source.files = {name};
        source.region.mask = expand_placeholders(base_directory, source.region.mask, file);
        source.region.localiser = expand_placeholders(base_directory, source.region.localiser, file);
        if (!context.source_digests.contains(name)) context.source_digests.emplace(name, hash_source(name));
        const std::string& digest = context.source_digests.at(name);
        read_header(digest, context.cache);
        TrialSource trial_source = entry.trials;
        trial_source.table = expand_placeholders(base_directory, trial_source.table, file);
        trials = read_trial_set(trial_source, name, header, entry.distance);
        if (trials.unlabelled_count > 0) context.add_note("Trials whose stimulus or run is empty or n/a are left out.");
        match_conditions(entry, stimuli.conditions, context);
        with_error_context(name, [&] { entry.distance.require_labels(trials.labels); });
        const rsa::DistanceSpec distance = entry.distance.resolve(trials.labels);
        if (distance.kind != entry.distance.kind && distance.kind != rsa::DistanceKind::correlation)
            context.add_note(format_text("For recordings with {}, the distance auto is {}.",
                                         distance.is_cross_validated() ? "several runs" : "unequal trial counts",
                                         distance.get_name()));
        key = {digest,
               mask ? Hasher::hash_value(mask->get_voxels()) : "",
               trials.rows,
               trials.labels.conditions.members(),
               trials.labels.runs.members(),
               stimuli.conditions.names(),
               entry.settings};
    }

    /// Returns the recording, reduced to `trials`.
    Dataset read_values() const {
        Dataset dataset = read_dataset(source);
        dataset.retain_trials(trials.rows);
        return dataset;
    }

    std::string name;
    DatasetSource source;
    DatasetHeader header{};
    std::optional<Mask> mask{};
    TrialSet trials{};  ///< The categories are the study's conditions, followed by any other labels.
    Json key{};         ///< The cache key: every input of this subject's RDMs.

private:
    void read_header(const std::string& digest, const Cache& cache) {
        if (is_nifti(name) && source.layout != ArrayLayout::epochs) {
            header.trial_count = NiftiReader(name).frames();
            mask = read_region(source.region, name);
            return;
        }
        reject_region_selection(source.region, name);
        // Array files have no separately readable header, so theirs is cached.
        header = cache.get_or_compute({"header", digest, source.timing.rate, source.timing.start, source.layout,
                                       source.between, source.windowing.width, source.windowing.step},
                                      [&] { return read_dataset(source).header; });
        if (source.layout != ArrayLayout::epochs && !header.windows.empty() && source.between.empty())
            fail("{}: the file contains epochs; set the key between in this region, or move the entry to [[epochs]]",
                 name);
    }

    void match_conditions(const DataEntry& entry, const StimulusSet& conditions, StudyContext& context) {
        Labels& labels = trials.labels.conditions;
        if (!trials.table.empty() || !conditions.select_usable_labels(name, header.labels).empty()) {
            labels = with_error_context(trials.table.empty() ? name : trials.table, [&] {
                return conditions.match_trial_labels(labels, {entry.ignored, context.study.intersects_conditions});
            });
            context.report_intersection(name, labels.categories() - conditions.size(),
                                        labels.categories() - labels.count_present_categories());
            return;
        }
        if (header.trial_count != conditions.size())
            fail("{}: the file has {} trials for {} stimuli; give a table of trials with the key trials", name,
                 header.trial_count, conditions.size());
        labels = Labels(conditions.names());
        context.add_note(
            "Recordings without a table of trials or labels are taken to list the stimuli in the manifest's order.");
    }
};

namespace detail {

/// Prevents one subject's runs or sessions from being counted as several subjects.
inline void require_one_file_per_subject(const std::vector<GlobMatch>& files) {
    std::map<std::string, std::string> sources;
    for (const GlobMatch& file : files) {
        const std::string subject = file.get_capture("{subject}");
        if (!subject.empty() && !sources.try_emplace(subject, file.source).second)
            fail("subject \"{}\" matches both {} and {}; each subject must have exactly one file", subject,
                 sources[subject], file.source);
    }
}

inline void require_distinct_sources(const std::vector<GlobMatch>& files) {
    std::vector<std::string> sources;
    sources.reserve(files.size());
    for (const GlobMatch& file : files) sources.push_back(file.source);
    require_distinct_recordings(sources, "subject");
}

}  // namespace detail

/// Groups the files of `entry` by {region}, captured from their pattern or else from the mask's. If neither pattern has
/// that wildcard, the only key is "".
inline std::map<std::string, std::vector<GlobMatch>> find_files_by_region(const DataEntry& entry,
                                                                          const Path& base_directory) {
    std::map<std::string, std::vector<GlobMatch>> regions;
    const bool mask_defines_regions = entry.source.region.mask.find("{region}") != std::string::npos &&
                                      entry.files.find("{region}") == std::string::npos;
    const std::vector<GlobMatch> masks =
        mask_defines_regions ? find_files(base_directory, entry.source.region.mask) : std::vector<GlobMatch>();
    for (const GlobMatch& file : find_files(base_directory, entry.files)) {
        if (!mask_defines_regions) regions[file.get_capture("{region}")].push_back(file);
        for (const GlobMatch& mask : masks) {
            std::vector<GlobMatch>& region_files = regions[mask.get_capture("{region}")];
            if (!region_files.empty() && region_files.back().source == file.source) continue;
            region_files.push_back(file);
            region_files.back().captures["{region}"] = mask.get_capture("{region}");
        }
    }
    for (const auto& [region, files] : regions) {
        detail::require_one_file_per_subject(files);
        // Regions that masks define all have the same files.
        if (!entry.contains_rdms && (!mask_defines_regions || region == regions.begin()->first))
            detail::require_distinct_sources(files);
    }
    return regions;
}

/// Joins `entry.name` and `region`, omitting an empty one. Returns `default_name` if both are empty.
inline std::string make_entry_name(const DataEntry& entry, const std::string& region, const std::string& default_name) {
    const std::string name = entry.name.empty() || region.empty() ? entry.name + region : entry.name + " " + region;
    return name.empty() ? default_name : name;
}

}  // namespace dorsal::study
