// Sequential minimal optimisation, choosing each pair by second-order gain (Fan, Chen and Lin 2005).
// If `PerLane`, each lane holds a separate problem. Otherwise all lanes hold one problem, and reductions span the
// lanes.

using DoubleVector = Vec<double>;

/// For each lane, the maximum value so far and the last example with that value.
struct Argmax {
    DoubleVector value;
    DoubleVector example;
};

DORSAL_INLINE DoubleVector load_vector(const double* values, Index index) {
    return load<DoubleVector>(values + index * lanes<double>);
}

/// Returns the example index in each lane of vector `index`.
template <bool PerLane>
DORSAL_INLINE DoubleVector get_example_indices(Index index) {
    static constexpr double lane_indices[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    return PerLane ? broadcast<DoubleVector>(static_cast<double>(index))
                   : load<DoubleVector>(lane_indices) + static_cast<double>(index * lanes<double>);
}

DORSAL_INLINE void update_argmax(Argmax& best, DoubleVector value, DoubleVector example) {
    best.example = value >= best.value ? example : best.example;
    best.value = maximum(value, best.value);
}

template <bool PerLane>
DORSAL_INLINE DoubleVector reduce_maximum(DoubleVector values) {
    if (PerLane) return values;
    double max_value = values[0];
    DORSAL_UNROLL
    for (int lane = 1; lane < lanes<double>; ++lane) max_value = maximum<double>(max_value, values[lane]);
    return broadcast<DoubleVector>(max_value);
}

template <bool PerLane>
DORSAL_INLINE Argmax reduce_argmax(Argmax best) {
    if (PerLane) return best;
    const DoubleVector value = reduce_maximum<false>(best.value);
    return {value, reduce_maximum<false>(best.value == value ? best.example : DoubleVector{})};
}

template <bool PerLane>
DORSAL_INLINE DoubleVector reduce_sum(DoubleVector values) {
    return PerLane ? values : broadcast<DoubleVector>(sum_lanes<double>(values));
}

template <bool PerLane>
DORSAL_INLINE DoubleVector gather_values(DoubleVector example, const double* values, Index size) {
    if (!PerLane) return broadcast<DoubleVector>(values[static_cast<Index>(example[0])]);
    DoubleVector selected = load_vector(values, 0);
    for (Index index = 1; index < size; ++index)
        selected = example == get_example_indices<true>(index) ? load_vector(values, index) : selected;
    return selected;
}

template <bool PerLane>
DORSAL_INLINE const double* get_kernel_row(DoubleVector example, const SvmDual& problem, double* scratch) {
    const Index step = problem.size * lanes<double>;
    if (!PerLane) return problem.kernel + static_cast<Index>(example[0]) * step;
    for (Index index = 0; index < problem.size; ++index)
        store(scratch + index * lanes<double>,
              gather_values<true>(example, problem.kernel + index * step, problem.size));
    return scratch;
}

/// Returns the mean gradient of the weights that are at neither bound, or `fallback` if there are none.
template <bool PerLane>
DORSAL_INLINE DoubleVector compute_svm_biases(const SvmDual& problem, DoubleVector fallback) {
    DoubleVector sum{};
    DoubleVector count{};
    for (Index index = 0; index < problem.size; ++index) {
        const DoubleVector weight = load_vector(problem.weights, index);
        const DoubleVector bound_distance = minimum(load_vector(problem.upper_bounds, index) - weight,
                                                    weight - load_vector(problem.lower_bounds, index));
        sum += bound_distance > 0 ? load_vector(problem.gradients, index) : DoubleVector{};
        count += bound_distance > 0 ? broadcast<DoubleVector>(1.0) : DoubleVector{};
    }
    count = reduce_sum<PerLane>(count);
    return count > 0 ? reduce_sum<PerLane>(sum) / count : fallback;
}

/// Returns false if it does not converge.
template <bool PerLane>
DORSAL_KERNEL bool solve_svm(const SvmDual& source_problem) {
    constexpr Index max_iteration_count = 10'000'000;
    const SvmDual problem = source_problem;
    const Index size = problem.size;
    const auto negative_infinity = broadcast<DoubleVector>(-HUGE_VAL);
    const auto min_curvature = broadcast<DoubleVector>(1e-12);
    for (Index iteration = 0; iteration < max_iteration_count; ++iteration) {
        Argmax up{negative_infinity, DoubleVector{}};
        DoubleVector negated_min_gradient = negative_infinity;  // Over the weights that are above their lower bound.
        for (Index index = 0; index < size; ++index) {
            const DoubleVector weight = load_vector(problem.weights, index);
            const DoubleVector gradient = load_vector(problem.gradients, index);
            update_argmax(up, weight < load_vector(problem.upper_bounds, index) ? gradient : negative_infinity,
                          get_example_indices<PerLane>(index));
            negated_min_gradient =
                maximum(negated_min_gradient,
                        weight > load_vector(problem.lower_bounds, index) ? -gradient : negative_infinity);
        }
        up = reduce_argmax<PerLane>(up);
        negated_min_gradient = reduce_maximum<PerLane>(negated_min_gradient);
        const DoubleVector unconverged =
            up.value + negated_min_gradient >= problem.tolerance ? broadcast<DoubleVector>(1.0) : DoubleVector{};
        if (sum_lanes<double>(unconverged) == 0) {
            store(problem.biases, compute_svm_biases<PerLane>(problem, (up.value - negated_min_gradient) / 2));
            return true;
        }

        const double* up_row = get_kernel_row<PerLane>(up.example, problem, problem.scratch);
        const DoubleVector up_diagonal = gather_values<PerLane>(up.example, problem.diagonal, size);
        Argmax down{DoubleVector{}, DoubleVector{}};
        for (Index index = 0; index < size; ++index) {
            const DoubleVector gap = up.value - load_vector(problem.gradients, index);
            const DoubleVector gain =
                gap * maximum(gap, -gap) /
                maximum(up_diagonal + load_vector(problem.diagonal, index) - 2 * load_vector(up_row, index),
                        min_curvature);
            update_argmax(down,
                          load_vector(problem.weights, index) > load_vector(problem.lower_bounds, index)
                              ? gain
                              : negative_infinity,
                          get_example_indices<PerLane>(index));
        }
        down = reduce_argmax<PerLane>(down);

        const double* down_row = get_kernel_row<PerLane>(down.example, problem, problem.scratch + size * lanes<double>);
        const DoubleVector upper_bound = gather_values<PerLane>(up.example, problem.upper_bounds, size);
        const DoubleVector lower_bound = gather_values<PerLane>(down.example, problem.lower_bounds, size);
        const DoubleVector up_weight = gather_values<PerLane>(up.example, problem.weights, size);
        const DoubleVector down_weight = gather_values<PerLane>(down.example, problem.weights, size);
        const DoubleVector curvature =
            maximum(up_diagonal + gather_values<PerLane>(down.example, problem.diagonal, size) -
                        2 * gather_values<PerLane>(down.example, up_row, size),
                    min_curvature);
        const DoubleVector unconstrained_step =
            (up.value - gather_values<PerLane>(down.example, problem.gradients, size)) / curvature;
        const DoubleVector step_size =
            unconverged > 0 ? minimum(minimum(upper_bound - up_weight, down_weight - lower_bound), unconstrained_step)
                            : DoubleVector{};
        const DoubleVector new_up_weight = step_size == upper_bound - up_weight ? upper_bound : up_weight + step_size;
        const DoubleVector new_down_weight =
            step_size == down_weight - lower_bound ? lower_bound : down_weight - step_size;
        for (Index index = 0; index < size; ++index) {
            const DoubleVector weight =
                get_example_indices<PerLane>(index) == up.example ? new_up_weight : load_vector(problem.weights, index);
            store(problem.weights + index * lanes<double>,
                  get_example_indices<PerLane>(index) == down.example ? new_down_weight : weight);
            store(problem.gradients + index * lanes<double>,
                  load_vector(problem.gradients, index) -
                      step_size * (load_vector(up_row, index) - load_vector(down_row, index)));
        }
    }
    return false;
}
