#pragma once

#include "dorsal/analysis/compare.hpp"
#include "dorsal/models/layer_features.hpp"
#include "dorsal/study/study.hpp"
#include "dorsal/study/toml_table_reader.hpp"

namespace dorsal::study {
namespace detail {

/// `default_distance` is empty for an entry that holds RDMs.
inline void read_entry(TomlTableReader& reader, Entry& entry, const std::string& default_distance) {
    if (!default_distance.empty()) {
        const std::string distance = reader.get_validated_string(
            "distance", default_distance, [](const std::string& name) { rsa::parse_distance(name); });
        entry.distance = rsa::parse_distance(
            distance, reader.get_validated_string(
                          "noise", "shrunk", [](const std::string& name) { rsa::parse_distance("cosine", name); }));
    }
    entry.source_location = reader.format_location();
    entry.name = reader.get_string("name");
}

/// Must be called after the entry's other keys have been read.
inline void finish_data_entry(TomlTableReader& reader, DataEntry& data) {
    read_entry(reader, data, data.contains_rdms ? "" : "auto");
    Json settings = reader.settings;
    for (const char* key : {"name", "patterns", "data", "trials", "mask", "localiser", "anatomy"}) settings.erase(key);
    data.settings = settings.dump();
}

/// Returns the element of `keys` that the table contains, and reports an error unless there is exactly one.
inline std::string read_entry_kind(TomlTableReader& reader, const std::vector<std::string>& keys) {
    std::vector<std::string> present_keys = keys;
    std::erase_if(present_keys, [&](const std::string& key) { return !reader.has_key(key); });
    if (present_keys.size() != 1)
        reader.report_error(
            format_text("expected exactly one of the keys {}; got {}", join(keys), present_keys.size()));
    return present_keys.empty() ? keys[0] : present_keys[0];
}

inline ModelEntry read_model(TomlTableReader& reader) {
    ModelEntry model;
    const std::string kind = read_entry_kind(reader, {"model", "features", "rdms"});
    model.kind = static_cast<ModelEntry::Kind>(find_index(kind, {"model", "features", "rdms"}, "kind"));
    model.source = reader.get_string(kind);
    const bool is_baseline = kind == "model" && (model.source == "pixels" || model.source == "motion-energy");
    if (kind != "rdms" && !is_baseline) model.layers = reader.get_strings("layers");
    if (kind == "model" && model.source == "stcnn") {
        model.templates = reader.get_number<Index>("templates", 512, 3, 100'000);
        model.grouping = reader.get_choice_index("pooling", {"none", "unstructured", "structured"});
        model.group_by = reader.get_strings("group_by");
        model.mirror = reader.get_value("mirror", false);
        model.longest_side = reader.get_number<Index>("max_side", 192, 52, 4096);
        if (model.grouping != 0 && model.group_by.empty())
            reader.report_error("pooling requires group_by, such as ['actor', 'action']");
    } else if (kind == "model" && !is_baseline) {
        model.over_space = reader.get_choice_index("space", spatial_pooling_names);
        model.over_windows = reader.get_choice_index("windows", window_pooling_names);
        if (model.source.find_first_of("./") == std::string::npos)
            model.breadth = reader.get_number("width", 1.0, 0.01, 4.0);
    }
    read_entry(reader, model, kind == "rdms" ? "" : "correlation");
    if (model.distance.uses_whitening() || model.distance.is_cross_validated())
        reader.report_error("distance must not be cross-validated or noise-whitened: a model has no repeated trials");
    return model;
}

inline void read_trial_keys(TomlTableReader& reader, DataEntry& data) {
    data.trials = {reader.get_string("trials"), reader.get_string("stimulus", "stimulus"),
                   reader.get_string("run", "run")};
    data.ignored = reader.get_strings("ignore");
}

inline void read_mask_keys(TomlTableReader& reader, DataEntry& data) {
    data.source.region = {reader.get_string("mask"), reader.get_value("numbers", std::vector<Index>()),
                          reader.get_string("localiser"), reader.get_number("top", 0.5, 1e-9, 1.0)};
    if (!data.source.region.numbers.empty() && data.source.region.mask.empty())
        reader.report_error("numbers requires mask, the atlas that defines the region numbers");
}

inline void read_timing_keys(TomlTableReader& reader, DataEntry& data) {
    data.source.timing = {reader.get_number("rate", 0.0, 0.0, 1e9), reader.get_number("start", 0.0, -1e9, 1e9)};
}

inline DataEntry read_region_entry(TomlTableReader& reader) {
    DataEntry region;
    const std::string kind = read_entry_kind(reader, {"patterns", "rdms"});
    region.files = reader.get_string(kind);
    region.contains_rdms = kind == "rdms";
    if (region.contains_rdms) {
        region.ignored = reader.get_strings("ignore");
    } else {
        read_trial_keys(reader, region);
        read_mask_keys(reader, region);
        read_timing_keys(reader, region);
        region.source.between = reader.get_value("between", std::vector<double>());
        if (!region.source.between.empty() && region.source.between.size() != 2)
            reader.report_error(
                format_text("between must have 2 times, such as [0.1, 0.2]; got {}", region.source.between.size()));
    }
    finish_data_entry(reader, region);
    return region;
}

inline DataEntry read_epochs_entry(TomlTableReader& reader) {
    DataEntry epochs;
    epochs.files = reader.get_required_string("data");
    read_trial_keys(reader, epochs);
    read_timing_keys(reader, epochs);
    epochs.source.layout = ArrayLayout::epochs;
    epochs.source.windowing = {reader.get_number("window", 0.0, 0.0, 1e9), reader.get_number("step", 0.0, 0.0, 1e9)};
    finish_data_entry(reader, epochs);
    return epochs;
}

inline DataEntry read_volumes_entry(TomlTableReader& reader) {
    DataEntry volumes;
    volumes.files = reader.get_required_string("data");
    read_trial_keys(reader, volumes);
    volumes.source.region.mask = reader.get_required_string("mask");
    volumes.radius = reader.get_validated_string("radius", "3vox", Radius::parse);
    volumes.anatomy = reader.get_string("anatomy");
    finish_data_entry(reader, volumes);
    return volumes;
}

inline void read_analysis(TomlTableReader& reader, Study& study) {
    study.method = reader.get_validated_string("method", "spearman", rsa::parse_comparator);
    study.rounds = reader.get_number<Index>("rounds", 10'000, 10, 1'000'000);
    const std::vector<std::string> factor_names(std::from_range, std::views::keys(analysis::resampled_factors_by_name));
    study.over = analysis::resampled_factors_by_name.at(factor_names[reader.get_choice_index("over", factor_names)]);
    study.correction = parse_map_correction(reader.get_validated_string("correction", "tfce", parse_map_correction));
    study.region_order = reader.get_strings("region_order");
}

inline void read_controls(TomlTableReader& reader, Study& study) {
    study.frame_controls = Labels(reader.get_choices("frames", {"reversed", "shuffled", "frozen"})).names();
    study.partial_controls = Labels(reader.get_choices("partial", {"pixels", "motion-energy"})).names();
    study.invariant_label = reader.get_string("decode");
    study.invariant_across = reader.get_strings("across");
    if (study.invariant_label.empty() && !study.invariant_across.empty())
        reader.report_error("across requires decode, the column to classify");
}

}  // namespace detail

/// Throws only if `file` is not readable TOML. Other errors go to `diagnostics`, and invalid entries are omitted.
inline Study read_study(const Path& file, Diagnostics& diagnostics, const std::vector<CommandFactory>& commands = {}) {
    constexpr std::size_t max_entry_count = 500;
    const toml::table table = detail::read_toml(file);
    detail::TomlTableReader root_reader(table, diagnostics);
    Study study{};
    study.directory = file.parent_path();
    study.title = root_reader.get_string("title", file.stem().string());
    study.seed.value = root_reader.get_number<Index>("seed", 0, 0, std::numeric_limits<Index>::max());
    root_reader.for_each_table("simulate", 1, [&](detail::TomlTableReader& reader) {
        study.simulated_subjects = reader.get_number<Index>("subjects", 8, 1, 99);
    });
    root_reader.for_each_table("stimuli", 1, [&](detail::TomlTableReader& reader) {
        study.manifest = reader.get_required_string("manifest");
        if (reader.has_key("manifest") && study.manifest.empty()) reader.report_error("manifest must not be empty");
        study.category = reader.get_string("category");
        study.average_by = reader.get_string("average_by");
        study.intersects_conditions = reader.get_value("intersect_conditions", false);
    });
    const auto read_entries = [&](const char* key, auto& entries, const auto& parse_entry) {
        root_reader.for_each_table(key, max_entry_count, [&](detail::TomlTableReader& reader) {
            const std::size_t previous_error_count = diagnostics.size();
            auto entry = parse_entry(reader);
            reader.report_unknown_keys();
            if (diagnostics.size() == previous_error_count) entries.push_back(std::move(entry));
        });
    };
    read_entries("models", study.models, detail::read_model);
    read_entries("regions", study.regions, detail::read_region_entry);
    read_entries("epochs", study.epochs, detail::read_epochs_entry);
    read_entries("volumes", study.volumes, detail::read_volumes_entry);
    root_reader.for_each_table("steps", max_entry_count, [&](detail::TomlTableReader& reader) {
        if (!diagnostics.try_invoke(reader.format_location(),
                                    [&] { study.steps.push_back(read_step(reader, commands)); }))
            reader.accept_all_keys();
    });
    root_reader.for_each_table("analysis", 1,
                               [&](detail::TomlTableReader& reader) { detail::read_analysis(reader, study); });
    root_reader.for_each_table("controls", 1,
                               [&](detail::TomlTableReader& reader) { detail::read_controls(reader, study); });
    if (!table.contains("analysis")) {
        const toml::table empty_table;
        detail::TomlTableReader default_reader(empty_table, diagnostics);
        detail::read_analysis(default_reader, study);
        root_reader.settings["analysis"].push_back(default_reader.settings);
    }
    root_reader.report_unknown_keys();
    study.settings = root_reader.settings;
    const auto has_table = [&](const char* key) { return table.contains(key); };
    if (has_table("steps") &&
        std::ranges::none_of(std::array{"stimuli", "models", "regions", "epochs", "volumes", "controls"}, has_table))
        return study;
    if (!has_table("stimuli")) diagnostics.add_error("missing table [stimuli], with the key manifest");
    if (!has_table("models")) diagnostics.add_error("a study requires at least one [[models]] entry");
    return study;
}

}  // namespace dorsal::study
