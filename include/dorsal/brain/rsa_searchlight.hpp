#pragma once

#include "dorsal/brain/sphere_rdms.hpp"
#include "dorsal/cpu/searchlight.hpp"
#include "dorsal/rsa/compare.hpp"
#include "dorsal/stats/permutation_scheme.hpp"

namespace dorsal {

/// A type-erased backend.
struct SearchlightBackend {
    template <SphereRsaBackend B>
    SearchlightBackend(const B& backend)
        : count_permutations(
              [backend](const auto&... arguments) { return count_permutation_exceedances(backend, arguments...); }),
          make_block_scorer([backend](const plan::SphereRsaArguments& arguments) {
              return make_sphere_rsa_scorer(backend, arguments);
          }) {
        if constexpr (std::same_as<B, Cpu>) host = backend;
        host.threads = backend.threads;
    }

    Cpu host{};  ///< Computes the RDMs that the backend does not support.
    std::function<plan::NullCounts(const Matrix<float>&, const Matrix<double>&, const plan::PermutedModels&)>
        count_permutations;
    std::function<plan::BlockScorer(const plan::SphereRsaArguments&)> make_block_scorer;
};

struct RsaSearchlightOptions {
    rsa::TrialLabels labels{};  ///< If empty, each column of the data is a condition.
    rsa::DistanceSpec distance{};
    rsa::AnyComparator comparator = rsa::Spearman{};
    Index permutations = 0;  ///< Of the conditions. All centres use the same permutations.
    Seed seed{};
    SearchlightBackend backend = Cpu{};
    Progress progress{};
};

namespace detail {

/// Compares spheres' RDMs with models, on the host.
class SphereScorer {
public:
    SphereScorer(std::vector<Rdm> models, const rsa::AnyComparator& comparator, const Cpu& host)
        : models_(std::move(models)),
          comparator_(comparator),
          host_(host),
          pair_count_(std::ssize(models_[0].values())),
          workers_(host.threads) {
        if (!comparator.make_operands ||
            std::ranges::any_of(models_, [](const Rdm& model) { return model.get_missing_count() > 0; }))
            return;
        prepared_models.resize(std::ssize(models_), pair_count_);
        for (Index model = 0; model < prepared_models.rows(); ++model)
            std::copy_n(comparator.make_operands(models_[model].values()).left.begin(), prepared_models.cols(),
                        &prepared_models(model, 0));
        pairs_by_models_.resize(prepared_models.cols(), prepared_models.rows());
        cpu::PanelAlgebra(host.instruction_set)
            .transpose({prepared_models.data(), prepared_models.cols()}, pairs_by_models_.get_mutable_view(),
                       prepared_models.rows(), prepared_models.cols());
    }

    /// Returns spheres x models. If `float_rdms` has rows, it receives the prepared RDMs.
    Matrix<double> operator()(plan::Spheres spheres, SphereRdms& rdms, SphereErrorCollector& errors,
                              Matrix<float>& float_rdms) {
        const Index pair_count = pair_count_;
        const Index model_count = std::ssize(models_);
        const Index batch_size = prepared_models.size() > 0 ? 12 : 1;  // Amortises each pass over the models.
        Matrix<double> scores(std::ssize(spheres), model_count);
        rdms.prepare_block(spheres);
        const auto score_batch = [&](Index batch_index, Index worker_index) {
            Worker& worker = workers_[worker_index];
            worker.rdms.resize(batch_size, pair_count);
            worker.scores.resize(batch_size, model_count);
            const Index first_sphere = batch_index * batch_size;
            const Index sphere_count = std::min(batch_size, scores.rows() - first_sphere);
            for (Index row = 0; row < sphere_count; ++row) {
                const std::span<double> values(worker.rdms[row], pair_count);
                const bool is_defined = !spheres[first_sphere + row].empty() && errors.try_invoke([&] {
                    rdms(spheres[first_sphere + row], values, worker_index);
                });
                if (!is_defined) rsa::detail::as_array(values) = not_a_number;
                if (is_defined && prepared_models.size() > 0) prepare_rdm(values, worker.ranking);
                if (float_rdms.rows() > 0)
                    float_rdms.row(first_sphere + row) = rsa::detail::as_const_array(values).cast<float>();
            }
            if (prepared_models.size() == 0) {
                scores.row(first_sphere) = rsa::detail::compute_score_table(
                                               models_, Rdm({worker.rdms[0], worker.rdms[0] + pair_count}), comparator_)
                                               .col(0);
                return;
            }
            for (Index first_pair = 0; first_pair < pair_count; first_pair += 2048) {
                cpu::PanelAlgebra(host_.instruction_set)
                    .multiply({worker.rdms.get_view(0, first_pair), pairs_by_models_.get_view(first_pair),
                               worker.scores.get_mutable_view(), sphere_count, pairs_by_models_.get_step(),
                               std::min<Index>(2048, pair_count - first_pair),
                               first_pair == 0 ? cpu::StoreMode::assign : cpu::StoreMode::add});
            }
            for (Index row = 0; row < sphere_count; ++row)
                std::copy_n(worker.scores[row], model_count, &scores(first_sphere + row, 0));
        };
        // Each thread gets consecutive spheres, which share channels.
        parallel_for_ranges(
            host_.threads, ceil_div(scores.rows(), batch_size), [&](Range batch_range, Index worker_index) {
                for (Index batch_index = batch_range.begin; batch_index < batch_range.end; ++batch_index)
                    score_batch(batch_index, worker_index);
            });
        return scores;
    }

    Matrix<double> prepared_models;  ///< Models x pairs, if scores are dot products with them.

private:
    struct Worker {
        cpu::Panel<double> rdms;
        cpu::Panel<double> scores;
        Ranking ranking;
    };

    void prepare_rdm(std::span<double> values, Ranking& ranking) const {
        if (!comparator_.form) {
            std::copy_n(comparator_.make_operands(values).right.begin(), values.size(), values.begin());
            return;
        }
        if (comparator_.form->is_ranked) {
            ranking.assign(values);
            ranking(values);
        }
        comparator_.form->normalise({}, values);
    }

    std::vector<Rdm> models_;
    const rsa::AnyComparator& comparator_;
    Cpu host_;
    Index pair_count_;
    std::vector<Worker> workers_;
    cpu::Panel<double> pairs_by_models_;
};

/// Uses all permutations if there are at most `permutation_count`; otherwise the identity and `permutation_count`
/// random ones.
inline plan::PermutedModels make_permuted_models(const Matrix<double>& prepared, Index condition_count,
                                                 Index round_count, Seed seed) {
    if (round_count == 0) return {};
    if (round_count < 0 || round_count > 1'000'000)
        fail("the number of permutations must be from 0 to 1000000; got {}", round_count);
    if (prepared.size() == 0)
        fail(
            "searchlight permutations require every pair to be defined, in the models and across runs, and a "
            "comparator "
            "other than Kendall's; try rho-a");
    const stats::Shuffle shuffle = stats::Shuffle::make_unrestricted(condition_count);
    const Index exhaustive_count = shuffle.count_permutations(round_count);
    plan::PermutedModels permuted{
        Matrix<float>::Zero(prepared.rows(), condition_count * condition_count),
        Matrix<std::int32_t>(exhaustive_count > 0 ? exhaustive_count : round_count + 1, condition_count)};
    Rdm::for_each_pair(condition_count, [&](Index pair, Index a, Index b) {
        permuted.square_rdms.col(b * condition_count + a) = prepared.col(pair).cast<float>();
        permuted.square_rdms.col(a * condition_count + b) = permuted.square_rdms.col(b * condition_count + a);
    });
    for (Index round = 0; round < permuted.permutations.rows(); ++round) {
        Random random(seed, round);
        const std::vector<Index> order = exhaustive_count > 0 ? shuffle.get_permutation(round)
                                         : round == 0         ? make_indices(condition_count)
                                                              : shuffle.draw_permutation(random);
        std::ranges::copy(order, &permuted.permutations(round, 0));
    }
    return permuted;
}

inline void add_p_values(SearchlightMaps& maps, plan::NullCounts null_counts) {
    const auto round_count = static_cast<double>(null_counts.maxima.cols());
    maps.p = maps.scores;
    maps.corrected_p = maps.scores;
    for (Index model = 0; model < maps.scores.cols(); ++model) {
        const std::span<float> maxima(&null_counts.maxima(model, 0), null_counts.maxima.cols());
        std::ranges::sort(maxima);
        for (Index centre = 0; centre < maps.scores.rows(); ++centre) {
            if (std::isnan(maps.scores(centre, model))) continue;
            const auto exceedance_count =
                maxima.end() - std::ranges::lower_bound(
                                   maxima, static_cast<float>(maps.scores(centre, model) - plan::float_tie_tolerance));
            maps.p(centre, model) = std::max(null_counts.exceedance_counts(model, centre), 1) / round_count;
            maps.corrected_p(centre, model) = static_cast<double>(std::max<Index>(exceedance_count, 1)) / round_count;
        }
    }
}

}  // namespace detail

/// Compares each sphere's RDM with each model. The RDMs of a block of spheres are stored only during its permutations.
inline SearchlightMaps rsa_searchlight(const Matrix<double>& channels_by_trials, const Neighbourhoods& neighbourhoods,
                                       rsa::RdmSpan models, const RsaSearchlightOptions& options = {}) {
    const Cpu& host = options.backend.host;
    const int threads = host.get_resources().thread_count;
    detail::SphereRdms rdms(channels_by_trials, options.labels, options.distance, host);
    if (models.empty()) fail("the list of models is empty");
    if (models[0].size() != rdms.get_condition_count())
        fail("the models have {} conditions, but the data have {}", models[0].size(), rdms.get_condition_count());
    const Index pair_count = std::ssize(models[0].values());
    const rsa::detail::AlignedRdms aligned(models, Rdm(std::vector<double>(pair_count), rdms.get_condition_names()));
    detail::SphereScorer host_scorer(rdms.mask_undefined_pairs(aligned.models), options.comparator, host);
    const plan::PermutedModels permuted = detail::make_permuted_models(
        host_scorer.prepared_models, rdms.get_condition_count(), options.permutations, options.seed);
    const Index round_count = permuted.permutations.rows();

    plan::BlockScorer device_scorer;
    if (const auto form = options.comparator.form;
        form && rdms.get_gram_distance() && host_scorer.prepared_models.size() > 0) {
        device_scorer = options.backend.make_block_scorer(
            {rdms.get_condition_means(), *rdms.get_gram_distance(), form->is_ranked, form->is_centred,
             form->compute_untied_sum_of_squares(static_cast<double>(pair_count)), host_scorer.prepared_models,
             permuted});
    }
    detail::SphereErrorCollector errors;
    plan::NullCounts null_counts{Matrix<std::int32_t>(std::ssize(models), round_count > 0 ? neighbourhoods.centres : 0),
                                 Matrix<float>::Constant(std::ssize(models), round_count, -HUGE_VALF)};
    const auto score_block = [&](plan::Spheres spheres, Index first_centre) {
        plan::BlockScores block;
        if (device_scorer) {
            block = device_scorer(spheres);
        } else {
            Matrix<float> float_rdms(round_count > 0 ? std::ssize(spheres) : 0, pair_count);
            block.scores = host_scorer(spheres, rdms, errors, float_rdms);
            if (round_count > 0)
                block.null_counts = options.backend.count_permutations(float_rdms, block.scores, permuted);
        }
        if (round_count > 0) {
            null_counts.exceedance_counts.middleCols(first_centre, block.scores.rows()) =
                block.null_counts.exceedance_counts;
            null_counts.maxima = null_counts.maxima.cwiseMax(block.null_counts.maxima);
        }
        return block.scores;
    };
    const Index block_size = device_scorer ? 32'768 : std::clamp<Index>((Index{1} << 26U) / pair_count, 64, 2048);
    SearchlightMaps maps =
        detail::sweep_centres(channels_by_trials, neighbourhoods, block_size, threads, options.progress, score_block);
    errors.require_defined_score(maps);
    if (round_count > 0) detail::add_p_values(maps, std::move(null_counts));
    return maps;
}

}  // namespace dorsal
