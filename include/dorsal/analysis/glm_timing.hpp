#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "dorsal/analysis/glm_options.hpp"
#include "dorsal/brain/haemodynamic_model.hpp"
#include "dorsal/store/text.hpp"

// The acquisition times of a run, from the options, its BIDS sidecars and its header.

namespace dorsal::analysis {

/// A source is "option", "header", "default" or the path of a sidecar.
struct TimingValue {
    double value = 0;
    std::string source = "default";
};

struct RunTiming {
    TimingValue repetition_time;
    TimingValue slice_reference;
};

/// The JSON files that describe an image, under the inheritance principle of BIDS.
class Sidecars {
public:
    explicit Sidecars(const Path& image) {
        for (const Path& path : find_paths(image)) {
            const auto content = with_error_context(path.string(), [&] {
                return nlohmann::json::parse(dorsal::detail::read_text(path, 16), nullptr, false);
            });
            if (!content.is_object()) fail("{}: the sidecar is not a valid JSON object", path.string());
            for (const auto& [key, value] : content.items()) fields_.try_emplace(key, value, path.string());
        }
    }

    bool has_field(const std::string& key) const { return fields_.contains(key); }

    std::optional<TimingValue> find_number(const std::string& key) const {
        if (!has_field(key)) return std::nullopt;
        const auto& [value, source] = fields_.at(key);
        if (!value.is_number()) fail("{}: {} must be a number; got {}", source, key, value.dump());
        return TimingValue{value.get<double>(), source};
    }

private:
    /// Returns the entities, such as "task-rest", and the suffix, such as "bold".
    static std::set<std::string> split_entities(const Path& sidecar) {
        return sidecar.stem().string() | std::views::split('_') | std::ranges::to<std::set<std::string>>();
    }

    /// Returns the directories from `directory` up to the root of its BIDS dataset; none if it is not in a dataset.
    static std::vector<Path> list_dataset_directories(Path directory) {
        std::vector<Path> directories;
        for (std::error_code ignored; directory.has_relative_path(); directory = directory.parent_path()) {
            directories.push_back(directory);
            if (std::filesystem::exists(directory / "dataset_description.json", ignored)) return directories;
        }
        return {};
    }

    /// Returns the sidecars of `image`, the most specific first.
    static std::vector<Path> find_paths(Path image) {
        if (dorsal::detail::get_lowercase_extension(image) == ".gz") image.replace_extension();
        const Path own_sidecar = image.replace_extension(".json");
        const std::set<std::string> entities = split_entities(own_sidecar);
        std::vector<Path> paths;
        std::error_code ignored;
        if (std::filesystem::exists(own_sidecar, ignored)) paths.push_back(own_sidecar);
        const Path image_directory = std::filesystem::absolute(image).lexically_normal().parent_path();
        for (const Path& directory : list_dataset_directories(image_directory)) {
            std::vector<Path> matches;
            for (const Path& path : std::filesystem::directory_iterator(directory, ignored)) {
                if (path.extension() == ".json" && std::ranges::includes(entities, split_entities(path)))
                    matches.push_back(path);
            }
            std::ranges::sort(matches, std::greater{},
                              [](const Path& path) { return std::pair(split_entities(path).size(), path); });
            paths.append_range(matches);
        }
        return paths;
    }

    std::map<std::string, std::pair<nlohmann::json, std::string>> fields_;
};

/// Returns the repetition time that `sidecars` and the header state. Throws if they disagree or state none.
inline TimingValue find_repetition_time(const Sidecars& sidecars, double header_seconds) {
    const std::optional<TimingValue> stated = sidecars.find_number("RepetitionTime");
    if (!stated && sidecars.has_field("VolumeTiming"))
        fail(
            "the sidecar has VolumeTiming instead of a repetition time; if the volumes are evenly spaced, specify "
            "--tr");
    if (!stated && !(header_seconds > 0))
        fail("neither the header nor a BIDS sidecar has a repetition time; specify --tr");
    if (stated && header_seconds > 0 && std::abs(stated->value - header_seconds) > 1e-3 * header_seconds)
        fail("the repetition time is {:g} s in the header, but {:g} s in {}; specify --tr", header_seconds,
             stated->value, stated->source);
    const TimingValue time = stated.value_or(TimingValue{header_seconds, "header"});
    if (!(time.value >= HaemodynamicModel::min_repetition_time && time.value <= HaemodynamicModel::max_repetition_time))
        fail("the repetition time of {:g} s (source: {}) is out of range; specify --tr, in seconds", time.value,
             time.source);
    return time;
}

/// Returns the StartTime of `sidecars`, which fMRIPrep writes after slice timing correction, as a fraction of a volume.
inline TimingValue find_slice_reference(const Sidecars& sidecars, double repetition_time) {
    const TimingValue start = sidecars.find_number("StartTime").value_or(TimingValue{});
    if (start.value < 0 || start.value > repetition_time)
        fail("StartTime in {} must be from 0 to the repetition time, {:g} s; got {:g}; specify --slice-reference",
             start.source, repetition_time, start.value);
    return {start.value / repetition_time, start.source};
}

/// An option overrides the files. `header_seconds` is the repetition time in the header of `image`, or 0.
inline RunTiming read_run_timing(const std::string& image, double header_seconds, const GlmAnalysisOptions& options) {
    RunTiming timing{{options.repetition_time, "option"}, {options.slice_reference.value_or(0), "option"}};
    if (options.repetition_time != 0 && options.slice_reference) return timing;
    const Sidecars sidecars(image);
    with_error_context(image, [&] {
        if (options.repetition_time == 0) timing.repetition_time = find_repetition_time(sidecars, header_seconds);
        if (!options.slice_reference)
            timing.slice_reference = find_slice_reference(sidecars, timing.repetition_time.value);
    });
    return timing;
}

}  // namespace dorsal::analysis
