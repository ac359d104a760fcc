#pragma once

#include "dorsal/brain/group.hpp"
#include "dorsal/data/trial_set.hpp"
#include "dorsal/report/json.hpp"
#include "dorsal/rsa/comparator_registry.hpp"
#include "dorsal/rsa/distance_registry.hpp"
#include "dorsal/study/steps.hpp"

// The parsed study file. docs/study.md describes each key. File names are patterns, relative to `Study::directory`.

namespace dorsal::study {

struct Entry {
    std::string source_location{};  ///< The line in the study file, for error messages.
    std::string name{};
    rsa::DistanceSpec distance{};
};

struct ModelEntry : Entry {
    enum class Kind { network, features, rdms };

    Kind kind = Kind::network;
    std::string source{};  ///< "stcnn", an architecture, or files.
    std::vector<std::string> layers{};
    Index templates = 512;
    Index grouping = 0;  ///< A Grouping, as an integer to avoid including the networks.
    std::vector<std::string> group_by{};
    bool mirror = false;
    Index longest_side = 192;
    Index over_space = 0;    ///< An OverSpace.
    Index over_windows = 0;  ///< An WindowPooling.
    double breadth = 1;
};

/// Recordings, with a file for each subject.
struct DataEntry : Entry {
    std::string files{};
    bool contains_rdms = false;
    TrialSource trials{};
    std::vector<std::string> ignored{};
    DatasetSource source{};  ///< Its `files` are empty, and its region's paths are patterns.
    std::string radius{};
    std::string anatomy{};
    std::string settings{};  ///< All settings except the name and the paths, for cache keys.
};

struct Study {
    Path directory;  ///< The base directory of relative paths.
    std::string title;
    Seed seed;
    Index simulated_subjects = 0;
    std::string manifest;
    std::string category;
    std::string average_by;  ///< The column whose values are the conditions; empty if each stimulus is one.
    bool intersects_conditions = false;
    std::vector<ModelEntry> models;
    std::vector<DataEntry> regions;
    std::vector<DataEntry> epochs;
    std::vector<DataEntry> volumes;
    std::vector<Step> steps;

    std::string method = "spearman";
    Index rounds = 10'000;
    stats::Resample over = stats::Resample::both;
    MapCorrection correction = MapCorrection::tfce;
    std::vector<std::string> region_order;

    std::vector<std::string> frame_controls;
    std::vector<std::string> partial_controls;
    std::string invariant_label;
    std::vector<std::string> invariant_across;

    Json settings;  ///< Every setting, including defaults.
};

}  // namespace dorsal::study
