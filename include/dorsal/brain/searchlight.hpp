#pragma once

#include <mutex>

#include "dorsal/brain/neighbourhoods.hpp"
#include "dorsal/core/patterns.hpp"
#include "dorsal/plan/searchlight.hpp"
#include "dorsal/stats/resampling.hpp"

// A searchlight takes its data as channels x trials, so that each channel of a sphere is contiguous in memory.

namespace dorsal {

struct SearchlightMaps {
    Matrix<double> scores;         ///< Centres x outputs. NaN where a sphere's score is undefined.
    std::vector<Index> sizes;      ///< The number of usable channels in each sphere.
    ChannelScreening screening;    ///< Unusable channels are excluded from every sphere. They are still centres.
    Index undefined_count = 0;     ///< The number of centres whose scores are all NaN.
    Matrix<double> p{};            ///< One-sided, with the shape of `scores`. Empty without permutations.
    Matrix<double> corrected_p{};  ///< `p`, corrected over the centres by the maximum statistic.
};

namespace detail {

/// Catches the `UndefinedStatisticError` of a sphere and stores the first message. Other error types propagate.
class SphereErrorCollector {
public:
    template <class Function>
    bool try_invoke(const Function& function) {
        try {
            function();
            return true;
        } catch (const UndefinedStatisticError& error) {
            const std::scoped_lock lock(mutex_);
            if (first_message_.empty()) first_message_ = error.what();
            return false;
        }
    }

    void require_defined_score(const SearchlightMaps& maps) const {
        if (maps.undefined_count == maps.scores.rows())
            fail<UndefinedStatisticError>(
                "no sphere has a defined score: {}",
                first_message_.empty() ? "the spheres have too few channels, or their RDMs or the models are constant"
                                       : first_message_);
    }

private:
    std::mutex mutex_;
    std::string first_message_;
};

/// Processes the centres in blocks. `score_block(spheres, first_centre)` returns one row of scores per sphere.
inline SearchlightMaps sweep_centres(const Matrix<double>& channels_by_trials, const Neighbourhoods& neighbourhoods,
                                     Index block_size, int threads, const Progress& progress,
                                     const std::function<Matrix<double>(plan::Spheres, Index)>& score_block) {
    if (channels_by_trials.rows() != neighbourhoods.channels)
        fail("the data must have one row per channel; got {} rows, but the neighbourhoods have {} channels",
             channels_by_trials.rows(), neighbourhoods.channels);
    if (neighbourhoods.centres < 1)
        fail("the neighbourhoods must have at least 1 centre; got {}", neighbourhoods.centres);
    SearchlightMaps maps{
        {}, std::vector<Index>(neighbourhoods.centres), ChannelScreening::screen_channels(channels_by_trials)};
    std::vector<char> is_usable(channels_by_trials.rows());
    for (const Index channel : maps.screening.usable_channels) is_usable[channel] = 1;
    std::vector<std::vector<Index>> spheres;
    for (Index first_centre = 0; first_centre < neighbourhoods.centres; first_centre += block_size) {
        progress.update("Searchlight", first_centre, neighbourhoods.centres);
        spheres.resize(std::min(block_size, neighbourhoods.centres - first_centre));
        parallel_for_ranges(threads, std::ssize(spheres), [&](Range local_range, Index) {
            for (Index sphere = local_range.begin; sphere < local_range.end; ++sphere) {
                spheres[sphere].clear();
                neighbourhoods.append_channels(first_centre + sphere, spheres[sphere]);
                std::erase_if(spheres[sphere], [&](Index channel) { return is_usable.at(channel) == 0; });
                maps.sizes[first_centre + sphere] = std::ssize(spheres[sphere]);
            }
        });
        const Matrix<double> block_scores = score_block(spheres, first_centre);
        if (first_centre == 0) maps.scores.resize(neighbourhoods.centres, block_scores.cols());
        maps.scores.middleRows(first_centre, block_scores.rows()) = block_scores;
        maps.undefined_count += block_scores.array().isNaN().rowwise().all().count();
    }
    progress.update("Searchlight", neighbourhoods.centres, neighbourhoods.centres);
    return maps;
}

/// Calls `body(sphere, worker)` in parallel for each non-empty sphere, in consecutive chunks for cache locality.
template <class Body>
void for_each_sphere(int threads, plan::Spheres spheres, const Body& body) {
    const Index chunk_size = std::clamp<Index>(std::ssize(spheres) / (Index{16} * std::max(threads, 1)), 1, 64);
    parallel_for(threads, ceil_div(std::ssize(spheres), chunk_size), [&](Index chunk, Index worker) {
        for (Index sphere = chunk * chunk_size; sphere < std::min((chunk + 1) * chunk_size, std::ssize(spheres));
             ++sphere) {
            if (!spheres[sphere].empty()) body(sphere, worker);
        }
    });
}

inline Matrix<double> gather_sphere_patterns(const Matrix<double>& channels_by_trials,
                                             const std::vector<Index>& channel_indices) {
    return select_rows(channels_by_trials, channel_indices).transpose();
}

}  // namespace detail

struct SearchlightOptions {
    Index output_count = 1;
    int threads = get_default_thread_count();
    Progress progress{};
};

/// Maps `statistic` over the spheres. It takes trials x channels, returns a scalar or a vector of
/// `options.output_count` values, and is called from several threads at once. If it throws `UndefinedStatisticError`,
/// that sphere's scores are NaN. Any other exception propagates.
template <std::invocable<const Matrix<double>&> Statistic>
SearchlightMaps searchlight(const Matrix<double>& channels_by_trials, const Neighbourhoods& neighbourhoods,
                            const Statistic& statistic, const SearchlightOptions& options = {}) {
    detail::SphereErrorCollector errors;
    SearchlightMaps maps = detail::sweep_centres(
        channels_by_trials, neighbourhoods, 512, options.threads, options.progress, [&](plan::Spheres spheres, Index) {
            Matrix<double> block_scores =
                Matrix<double>::Constant(std::ssize(spheres), options.output_count, not_a_number);
            detail::for_each_sphere(options.threads, spheres, [&](Index sphere, Index) {
                std::vector<double> values;
                const auto evaluate_statistic = [&] {
                    values = {statistic(detail::gather_sphere_patterns(channels_by_trials, spheres[sphere]))};
                };
                if (!errors.try_invoke(evaluate_statistic)) return;
                if (std::ssize(values) != options.output_count)
                    fail("the statistic returned {} values; expected {}", values.size(), options.output_count);
                std::ranges::copy(values, &block_scores(sphere, 0));
            });
            return block_scores;
        });
    errors.require_defined_score(maps);
    return maps;
}

}  // namespace dorsal
