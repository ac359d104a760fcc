#pragma once

#include <Eigen/QR>
#include <numbers>
#include <optional>
#include <ranges>

#include "dorsal/brain/haemodynamic_model.hpp"
#include "dorsal/core/labels.hpp"
#include "dorsal/cpu/products.hpp"

// The single-trial general linear model, by least squares separate (Mumford et al. 2012).

namespace dorsal {

struct GlmOptions {
    double repetition_time = 0;  ///< Seconds between volumes.
    double slice_reference = 0;  ///< Acquisition time within a volume, as a fraction of `repetition_time`.
    double high_pass = 0.01;     ///< In Hz. Cosines of lower frequency are regressed out.
    Matrix<double> confounds{};  ///< Volumes x nuisance regressors, such as head motion.
    Labels separate_others{};    ///< One label per event. If given, the other events get one regressor per label.
    MatrixBackend backend = Cpu{};
    std::vector<Index> estimated_events{};  ///< The events that get a beta; empty for all. The rest are still modelled.
};

namespace detail {

using Regressors = std::vector<Vector<double>>;

/// The QR factorisation of a set of regressors, which may be linearly dependent.
class RegressorSpan {
public:
    explicit RegressorSpan(const Regressors& regressors) : norms_(std::ssize(regressors)) {
        Eigen::MatrixXd columns(regressors.at(0).size(), std::ssize(regressors));
        for (Index column = 0; column < columns.cols(); ++column) {
            norms_[column] = regressors[column].norm();
            columns.col(column) = regressors[column].normalized();
        }
        qr_.setThreshold(1e-10);
        qr_.compute(columns);
    }

    /// Returns the index of a regressor that is in the span of the others, if there is one.
    std::optional<Index> find_dependent_regressor() const {
        if (qr_.rank() == qr_.cols()) return std::nullopt;
        return qr_.colsPermutation().indices()[qr_.rank()];
    }

    Vector<double> project_out(const Vector<double>& values) const {
        Vector<double> coordinates = qr_.householderQ().transpose() * values;
        coordinates.head(qr_.rank()).setZero();
        return qr_.householderQ() * coordinates;
    }

    /// Returns row `regressor` of the pseudoinverse. The regressors must be linearly independent.
    Vector<double> compute_estimator(Index regressor) const {
        const Index count = qr_.cols();
        Vector<double> coordinates = Vector<double>::Zero(qr_.rows());
        const auto& order = qr_.colsPermutation().indices();
        coordinates[std::ranges::find(order, regressor) - order.begin()] = 1 / norms_[regressor];
        qr_.matrixR().topRows(count).triangularView<Eigen::Upper>().transpose().solveInPlace(coordinates.head(count));
        return qr_.householderQ() * coordinates;
    }

private:
    Vector<double> norms_;
    Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr_;
};

/// Returns the constant, the drift cosines and the confounds.
inline Regressors make_nuisance_regressors(Index volume_count, const GlmOptions& options) {
    if (options.confounds.size() > 0 && options.confounds.rows() != volume_count)
        fail("the confounds have {} rows, but the run has {} volumes", options.confounds.rows(), volume_count);
    require_finite<InputError>(options.confounds, "confounds");
    if (!(options.high_pass >= 0 && options.high_pass * options.repetition_time < 0.5))
        fail("the high-pass cut-off must be >= 0 and below half the sampling rate, {:g} Hz; got {:g}",
             0.5 / options.repetition_time, options.high_pass);
    const auto run_length = static_cast<double>(volume_count);
    const auto max_order = static_cast<Index>(2 * run_length * options.high_pass * options.repetition_time);
    Regressors regressors;
    regressors.reserve(max_order + 1 + options.confounds.cols());
    for (Index order = 0; order <= max_order; ++order) {
        regressors.emplace_back(Vector<double>::NullaryExpr(volume_count, [&](Index volume) {
            return std::cos(std::numbers::pi / run_length * (static_cast<double>(volume) + 0.5) *
                            static_cast<double>(order));
        }));
    }
    for (Index column = 0; column < options.confounds.cols(); ++column)
        regressors.emplace_back(options.confounds.col(column));
    return regressors;
}

/// Returns one regressor per category of `groups`: the sum of its events' regressors.
inline Regressors sum_group_regressors(const HaemodynamicModel& model, const std::vector<Event>& events,
                                       const Labels& groups) {
    Regressors sums(groups.categories(), Vector<double>::Zero(model.get_volume_count()));
    for (Index event = 0; event < groups.size(); ++event) sums[groups[event]] += model.compute_regressor(events[event]);
    return sums;
}

/// An event's model spans the group sums and the event's own `regressor`, so all events share the factorisation
/// `group_span`. The estimator is the shortest vector whose product is 1 with `regressor` and with the sum of `group`,
/// and 0 with the other sums: the group's estimator, plus a multiple of the part of `regressor` outside the span.
inline Vector<double> compute_event_estimator(const RegressorSpan& group_span, Index group,
                                              const Vector<double>& regressor) {
    Vector<double> estimator = group_span.compute_estimator(group);
    const Vector<double> residual = group_span.project_out(regressor);
    const double deficit = 1 - estimator.dot(regressor);
    const bool is_whole_group = residual.norm() <= 1e-10 * regressor.norm() && std::abs(deficit) < 1e-6;
    if (!is_whole_group) estimator += deficit / residual.squaredNorm() * residual;
    return estimator;
}

inline std::string describe_event(const std::vector<Event>& events, Index event) {
    return format_text("event {}, at {:g} s", event + 1, events[event].onset);
}

[[noreturn]] inline void fail_collinear_event(const std::vector<Event>& events, Index event) {
    fail("{}, is collinear with the other events, the drift and the confounds", describe_event(events, event));
}

inline void require_event_in_run(const HaemodynamicModel& model, const std::vector<Event>& events, Index event) {
    if (!model.is_event_in_run(events[event]))
        fail("{}, is outside the run of {} volumes of {:g} s; check the time units and the repetition time",
             describe_event(events, event), model.get_volume_count(), model.get_repetition_time());
}

/// Returns the indices of the events to estimate. Throws unless each has a recorded response.
inline std::vector<Index> list_estimated_events(const HaemodynamicModel& model, const std::vector<Event>& events,
                                                const GlmOptions& options) {
    const Index event_count = std::ssize(events);
    std::vector<Index> indices =
        options.estimated_events.empty() ? make_indices(event_count) : options.estimated_events;
    for (const Index event : indices) {
        if (event < 0 || event >= event_count)
            fail("estimated_events must be from 0 to {}; got {}", event_count - 1, event);
        require_event_in_run(model, events, event);
        if (!model.is_response_recorded(events[event]))
            fail("the response to {}, does not reach half its peak during the run; omit it from estimated_events",
                 describe_event(events, event));
    }
    return indices;
}

}  // namespace detail

/// Returns the indices of the `events` whose response is recorded. Throws if an event is outside the run.
inline std::vector<Index> find_recorded_events(const HaemodynamicModel& model, const std::vector<Event>& events) {
    std::vector<Index> recorded_events = make_indices(std::ssize(events));
    for (const Index event : recorded_events) detail::require_event_in_run(model, events, event);
    std::erase_if(recorded_events, [&](Index event) { return !model.is_response_recorded(events[event]); });
    return recorded_events;
}

/// Returns estimated events x volumes: the weights whose product with a channel's series is that event's beta. Each
/// event's model has that event, all other events, drift and the confounds.
inline Matrix<double> make_trial_estimators(Index volume_count, const std::vector<Event>& events,
                                            const GlmOptions& options) {
    if (events.empty()) fail("the list of events is empty");
    const Index event_count = std::ssize(events);
    const Labels groups =
        options.separate_others.size() > 0 ? options.separate_others : Labels(std::vector<int>(event_count));
    if (groups.size() != event_count) fail("there are {} events but {} labels", event_count, groups.size());
    const HaemodynamicModel model(volume_count, options.repetition_time, options.slice_reference);
    detail::Regressors nuisances = detail::make_nuisance_regressors(volume_count, options);
    const std::vector<Index> trials = detail::list_estimated_events(model, events, options);

    // A group without an estimated event is the same in every model, as a confound is.
    const Labels trial_groups = groups.select(trials);
    const auto trials_by_group = trial_groups.members();
    detail::Regressors group_sums;
    for (const auto& [sum, members] :
         std::views::zip(detail::sum_group_regressors(model, events, groups), trials_by_group))
        (members.empty() ? nuisances : group_sums).push_back(sum);
    const detail::RegressorSpan nuisance_span(nuisances);
    for (Vector<double>& sum : group_sums) sum = nuisance_span.project_out(sum);
    const detail::RegressorSpan group_span(group_sums);
    const Labels span_columns = trial_groups.drop_unused_categories();
    if (const std::optional<Index> column = group_span.find_dependent_regressor())
        detail::fail_collinear_event(events, trials[span_columns.members()[*column][0]]);

    Matrix<double> estimators(std::ssize(trials), volume_count);
    parallel_for(options.backend.threads, std::ssize(trials), [&](Index trial, Index) {
        const Vector<double> regressor = model.compute_regressor(events[trials[trial]]);
        estimators.row(trial) =
            detail::compute_event_estimator(group_span, span_columns[trial], nuisance_span.project_out(regressor));
        if (!(estimators.row(trial).norm() * regressor.norm() < 1e6))
            detail::fail_collinear_event(events, trials[trial]);
    });
    return estimators;
}

/// Returns channels x estimated events, given the result of `make_trial_estimators`.
inline Matrix<double> apply_trial_estimators(Matrix<double> channels_by_volumes, const Matrix<double>& estimators,
                                             const MatrixBackend& backend) {
    // The constant term is regressed out in any case. Subtracting it makes a constant channel's betas exactly 0.
    for (Index channel = 0; channel < channels_by_volumes.rows(); ++channel)
        channels_by_volumes.row(channel).array() -= double{channels_by_volumes(channel, 0)};
    return backend.compute_row_products(channels_by_volumes, estimators);
}

/// Takes one run as channels x volumes, and returns channels x estimated events. A beta is linear in the data, so one
/// matrix product fits all the models.
inline Matrix<double> single_trial_betas(Matrix<double> channels_by_volumes, const std::vector<Event>& events,
                                         const GlmOptions& options) {
    const Matrix<double> estimators = make_trial_estimators(channels_by_volumes.cols(), events, options);
    return apply_trial_estimators(std::move(channels_by_volumes), estimators, options.backend);
}

}  // namespace dorsal
