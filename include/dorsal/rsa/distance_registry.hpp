#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "dorsal/rsa/distance_traits.hpp"
#include "dorsal/rsa/mahalanobis.hpp"
#include "dorsal/rsa/name_table.hpp"
#include "dorsal/rsa/trial_correlation.hpp"

// Run-time selection of a distance, for configuration files and command-line options.

namespace dorsal::rsa {

/// Every distance that can be selected by name. A new distance needs only a row here.
inline constexpr auto distance_table = std::to_array<DistanceTraits>({
    {.name = "correlation", .compute_rdm = compute_rdm_of_means<CorrelationDistance>},
    {.name = "spearman", .compute_rdm = compute_rdm_of_means<SpearmanDistance>},
    {.name = "cosine", .compute_rdm = compute_rdm_of_means<CosineDistance>},
    {.name = "euclidean", .compute_rdm = compute_rdm_of_means<Euclidean>},
    {.name = "squared", .compute_rdm = compute_rdm_of_means<SquaredEuclidean>},
    {.name = "squared-per-channel", .compute_rdm = compute_rdm_of_means<SquaredEuclideanPerChannel>},
    {.name = "poisson", .compute_rdm = compute_rdm_of_means<Poisson>},
    {.name = "mahalanobis",
     .compute_rdm =
         [](const DistanceArguments& arguments) {
             if (!arguments.noise) return compute_rdm_of_means<SquaredEuclideanPerChannel>(arguments);
             return mahalanobis(arguments.trials, arguments.labels.conditions, *arguments.noise, arguments.backend);
         },
     .uses_noise_model = true,
     .supports_time_shifts = false},
    {.name = "crossnobis",
     .compute_rdm =
         [](const DistanceArguments& arguments) {
             if (!arguments.noise) return crossnobis(arguments.trials, arguments.labels, arguments.backend);
             return crossnobis(arguments.trials, arguments.labels, *arguments.noise, arguments.backend);
         },
     .is_cross_validated = true,
     .uses_noise_model = true,
     .supports_time_shifts = false},
    {.name = "cv-correlation",
     .compute_rdm =
         [](const DistanceArguments& arguments) {
             return cross_validated_correlation(arguments.trials, arguments.labels, arguments.backend);
         },
     .is_cross_validated = true,
     .uses_trial_pairs = true,
     .supports_time_shifts = false},
    {.name = "cv-poisson",
     .compute_rdm =
         [](const DistanceArguments& arguments) {
             return cross_validated_poisson(arguments.trials, arguments.labels, {}, arguments.backend);
         },
     .is_cross_validated = true,
     .supports_time_shifts = false},
    {.name = "trial-correlation",
     .compute_rdm =
         [](const DistanceArguments& arguments) {
             return trial_correlation(arguments.trials, arguments.labels.conditions, arguments.backend);
         },
     .uses_trial_pairs = true,
     .supports_time_shifts = false},
    {.name = "auto"},
});

inline constexpr auto distance_names = get_row_names(distance_table);

namespace detail {

/// The 32-bit FNV-1a hash.
constexpr std::uint32_t hash_name(std::string_view name) {
    std::uint32_t hash = 2166136261U;
    for (const char character : name) hash = (hash ^ static_cast<unsigned char>(character)) * 16777619U;
    return hash;
}

}  // namespace detail

/// Identifies a row of `distance_table` by the hash of its name, so a value does not depend on the order of the rows,
/// and a row needs an enumerator only if code refers to it.
enum class DistanceKind : std::uint32_t {
    correlation = detail::hash_name("correlation"),
    spearman = detail::hash_name("spearman"),
    cosine = detail::hash_name("cosine"),
    euclidean = detail::hash_name("euclidean"),
    squared = detail::hash_name("squared"),
    squared_per_channel = detail::hash_name("squared-per-channel"),
    poisson = detail::hash_name("poisson"),
    mahalanobis = detail::hash_name("mahalanobis"),
    crossnobis = detail::hash_name("crossnobis"),
    cross_validated_correlation = detail::hash_name("cv-correlation"),
    cross_validated_poisson = detail::hash_name("cv-poisson"),
    trial_correlation = detail::hash_name("trial-correlation"),
    automatic = detail::hash_name("auto"),  ///< Selected from the trial labels; see `DistanceSpec::resolve`.
};

constexpr DistanceKind get_distance_kind(const DistanceTraits& traits) {
    return DistanceKind{detail::hash_name(traits.name)};
}

static_assert(std::ranges::all_of(distance_table,
                                  [](const DistanceTraits& traits) {
                                      return std::ranges::count(distance_table, get_distance_kind(traits),
                                                                get_distance_kind) == 1;
                                  }),
              "the names in distance_table must have distinct hashes");

struct NoiseModelEntry {
    std::string_view name;
    std::optional<NoiseModel> model;
};

inline constexpr auto noise_model_table = std::to_array<NoiseModelEntry>({
    {"diagonal", NoiseModel::diagonal},
    {"full", NoiseModel::full},
    {"shrunk", NoiseModel::shrunk_to_diagonal},
    {"shrunk-to-identity", NoiseModel::shrunk_to_identity},
    {"none", std::nullopt},
});

inline constexpr auto noise_model_names = get_row_names(noise_model_table);

struct DistanceSpec {
    DistanceKind kind = DistanceKind::automatic;
    std::optional<NoiseModel> noise = NoiseModel::shrunk_to_diagonal;  ///< For Mahalanobis and crossnobis.
    Index time_steps = 0;  ///< If not 0, the `steps` of `LeastOverShifts`, which wraps the distance.

    const DistanceTraits& get_traits() const {
        const Index row = std::ranges::find(distance_table, kind, get_distance_kind) - distance_table.begin();
        if (row == std::ssize(distance_table))
            fail("no distance has the DistanceKind {}", static_cast<std::uint32_t>(kind));
        return distance_table[row];
    }

    std::string get_name() const { return std::string(get_traits().name); }
    bool is_cross_validated() const { return get_traits().is_cross_validated; }
    bool uses_whitening() const { return noise && get_traits().uses_noise_model; }

    /// Replaces `automatic` by the cross-validated correlation if `labels` has several runs, or else by the trial
    /// correlation if conditions differ in their trial counts, or else by the correlation of the conditions' means.
    DistanceSpec resolve(const TrialLabels& labels) const {
        using enum DistanceKind;
        if (kind != automatic) return *this;
        if (labels.conditions.size() == 0 || time_steps != 0) return {correlation, noise, time_steps};
        if (labels.runs.count_present_categories() > 1) return {cross_validated_correlation, noise};
        const std::vector<std::vector<Index>> trials_by_condition =
            labels.conditions.drop_unused_categories().members();
        const bool counts_differ = std::ranges::any_of(trials_by_condition, [&](const std::vector<Index>& trials) {
            return trials.size() != trials_by_condition[0].size();
        });
        return {counts_differ ? trial_correlation : correlation, noise};
    }

    void require_labels(const TrialLabels& labels) const {
        const DistanceTraits& traits = get_traits();
        if (traits.is_cross_validated && labels.runs.size() == 0)
            fail("distance \"{}\" requires a condition and a run label for each trial", traits.name);
        if (uses_whitening() && labels.conditions.size() == 0)
            fail("distance \"{}\" requires a condition label for each trial, to estimate the noise", traits.name);
        if (traits.uses_trial_pairs && labels.conditions.size() == 0)
            fail("distance \"{}\" requires a condition label for each trial", traits.name);
        if (time_steps != 0 && !traits.supports_time_shifts)
            fail("distance \"{}\" does not support time shifts; got time_steps={}", traits.name, time_steps);
    }
};

inline DistanceSpec parse_distance(const std::string& name, const std::string& noise = "shrunk") {
    return {get_distance_kind(find_row(distance_table, name, "distance")),
            find_row(noise_model_table, noise, "noise model").model};
}

/// With no condition labels, each row is a condition. With them, distances that are not cross-validated are between the
/// conditions' means, and the RDM is labelled.
inline Rdm rdm_of_trials(const Matrix<double>& trials, const TrialLabels& labels,
                         const DistanceSpec& requested_distance, const MatrixBackend& backend = Cpu{}) {
    const DistanceSpec distance = requested_distance.resolve(labels);
    distance.require_labels(labels);
    return distance.get_traits().compute_rdm({trials, labels, distance.noise, distance.time_steps, backend});
}

}  // namespace dorsal::rsa
