#pragma once

#include "dorsal/analysis/common_options.hpp"
#include "dorsal/io/table.hpp"
#include "dorsal/models/feature_model.hpp"

// The options that the analyses of videos share.

namespace dorsal::analysis {

inline constexpr const char* stcnn_option_group = "Making a fixed-template model";
inline constexpr const char* network_option_group = "Making a learned model";

inline Option make_manifest_option(std::string& path) {
    return make_input_option("manifest", &path,
                             "CSV file with a `file` column of videos or images, relative to itself");
}

inline Option make_label_option(std::string& column) {
    return {.name = "label", .value = &column, .help = "Column to predict", .is_required = true};
}

inline Option make_frame_rate_option(double& frame_rate) {
    return {"fps", &frame_rate, "Resample clips to this rate; 0 for the most common one"};
}

inline Option make_random_seed_option(std::uint64_t& seed) {
    return {"seed", &seed, "Seed for every random choice"};
}

/// An option whose values must be in [`min_value`, `max_value`].
inline Option make_bounded_option(std::string name, OptionValue value, std::string help, double min_value,
                                  double max_value) {
    return {.name = std::move(name),
            .value = value,
            .help = std::move(help),
            .min_value = min_value,
            .max_value = max_value};
}

/// The parameters of a new fixed-template model.
struct StcnnOptions {
    Index template_count = StcnnSettings{}.template_count;
    std::string pooling = "none";
    std::string placement = "uniform";
    std::string match = "normalised";
    std::string view_column{};
    Index longest_side = StcnnSettings{}.longest_side;

    OptionTable list_options(std::string templates_help) {
        return {{"templates", &template_count, std::move(templates_help)},
                {.name = "pooling",
                 .value = &pooling,
                 .help = "Pooling across templates: model 1, 2 or 3",
                 .choices = grouping_names},
                {.name = "placement",
                 .value = &placement,
                 .help = "Cut templates anywhere, or where there is motion",
                 .choices = placement_names},
                {.name = "match",
                 .value = &match,
                 .help = "The dot product that compares templates with clips",
                 .choices = {"normalised", "plain"}},
                {"view", &view_column, "Column of viewpoints that each group's templates cycle through"},
                {"max_side", &longest_side, "Shrink frames until their longer side is at most this many pixels"}};
    }

    StcnnSettings make_settings(const Table& manifest) const {
        return {.template_count = template_count,
                .grouping = static_cast<Grouping>(find_index(pooling, grouping_names, "pooling")),
                .placement = static_cast<Placement>(find_index(placement, placement_names, "placement")),
                .match = match == "plain" ? Match::plain : Match::normalised,
                .longest_side = longest_side,
                .views = view_column.empty() ? Labels() : manifest.labels(view_column)};
    }
};

inline OptionTable list_network_options(NetworkSettings& network) {
    const auto validate_size = [&size = network.size] {
        if (size.size() > 2) fail("expected 1 or 2 values; got {}", size.size());
    };
    return {{"width", &network.breadth, "Scales the numbers of filters and hidden units"},
            {.name = "size",
             .value = &network.size,
             .help = "Pixels across and down, or one number for both",
             .validate = validate_size},
            {"frames", &network.frame_count, "Frames in a window; 0 for 10, or up to 60 for model4 and recurrent"},
            {"flow", &network.flow_method,
             "dis, farneback or lucas-kanade; by default dis, or the last with --recipe paper"}};
}

}  // namespace dorsal::analysis
