#include "dorsal/brain.hpp"
#include "dorsal/rsa/all.hpp"
#include "rsa/simulated_noise.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

/// A 7 x 6 x 5 grid without every 11th voxel.
Mask make_sparse_mask() {
    std::vector<Index> voxels = make_indices(Index{7} * 6 * 5);
    std::erase_if(voxels, [](Index voxel) { return voxel % 11 == 3; });
    return {Geometry::make_regular({7, 6, 5}), voxels};
}

/// Returns a sphere's trials x channels by a brute-force distance test on every voxel.
Matrix<double> gather_reference_sphere(const Matrix<double>& channels_by_trials, const Mask& mask, Index centre,
                                       double radius) {
    const auto get_position = [&](Index channel) {
        return mask.get_geometry().position(mask.get_geometry().get_cell(mask.get_voxels()[channel]));
    };
    std::vector<Index> channel_indices = make_indices(mask.size());
    std::erase_if(channel_indices,
                  [&](Index channel) { return (get_position(channel) - get_position(centre)).norm() > radius; });
    return select_rows(channels_by_trials, channel_indices).transpose();
}

TEST_CASE("Spheres are inclusive, respect the radius unit, and are clipped to the mask") {
    const Mask cube = Mask::whole(Geometry::make_regular({10, 10, 10}));
    CHECK(spheres(cube, {3})[555].size() == 123);
    CHECK(spheres(cube, {0})[555] == std::vector<Index>{555});
    CHECK(spheres(cube, {1}).centres == 1000);
    CHECK(spheres(cube, {1})[0] == std::vector<Index>{0, 1, 10, 100});
    CHECK(spheres(cube, {500})[0].size() == 1000);
    for (const int connectivity : {6, 18, 26})
        CHECK(std::ssize(make_voxel_adjacency(cube, connectivity)[555]) == connectivity + 1);
    CHECK(spheres(Mask::whole(Geometry::make_regular({10, 10, 10}, {2, 2, 4})), Radius::parse("4mm"))[555].size() ==
          15);
    CHECK(spheres(Mask::whole(Geometry::make_regular({10, 10, 10}, {2.4F, 2.4F, 2.4F})), Radius::parse("7.2 mm"))[555]
              .size() == 123);
    CHECK_ERROR(InputError, Radius::parse("3"), "\"3\"", "3vox");
    CHECK(over_time(from_lists({{1, 0}, {1}}, 2), 4, 1)[3] == std::vector<Index>{2, 3, 6, 7});
}

TEST_CASE("Regions are selected by a mask, an atlas or the highest localiser values") {
    const Geometry grid = Geometry::make_regular({6, 1, 1});
    const auto make_volume = [&](const std::vector<double>& values) {
        return Volume{grid, matrix_view(values.data(), 1, 6)};
    };
    const Volume atlas = make_volume({0, 2, NAN, 2, 7, 2});
    CHECK(Mask::from_nonzero(atlas).get_voxels() == std::vector<Index>{1, 3, 4, 5});
    CHECK(Mask::of_regions(atlas, {2}).top_share(make_volume({9, 1, 9, 5, 9, 3}), 0.5).get_voxels() ==
          std::vector<Index>{3, 5});
    CHECK_ERROR(InputError, Mask::of_regions(atlas, {3}), "region 3");
    CHECK_ERROR(InputError, Mask::from_nonzero(make_volume({0, 0, NAN, 0, 0, 0})), "mask");
    CHECK_ERROR(InputError, grid.require_same_grid(Geometry::make_regular({6, 1, 1}, {-1, 1, 1}), "other.nii"), "12 mm",
                "other.nii");
}

TEST_CASE("RSA searchlight maps equal a reference loop over spheres, for every distance") {
    const auto [distance, noise, trial_count] =
        GENERATE(table<std::string, std::string, Index>({{"correlation", "none", 10},
                                                         {"correlation", "none", 43},
                                                         {"cosine", "none", 10},
                                                         {"euclidean", "none", 10},
                                                         {"squared", "none", 10},
                                                         {"spearman", "none", 10},
                                                         {"poisson", "none", 10},
                                                         {"mahalanobis", "shrunk", 40},
                                                         {"cv-correlation", "none", 40},
                                                         {"cv-correlation", "none", 73},
                                                         {"trial-correlation", "none", 43},
                                                         {"auto", "none", 33},
                                                         {"crossnobis", "shrunk", 20},
                                                         {"crossnobis", "shrunk", 40},
                                                         {"crossnobis", "shrunk", 73},
                                                         {"crossnobis", "shrunk", 33},
                                                         {"crossnobis", "full", 73},
                                                         {"crossnobis", "diagonal", 40},
                                                         {"crossnobis", "none", 40},
                                                         {"crossnobis", "shrunk-to-identity", 40}}));
    INFO(format_text("{} {} {}", distance, noise, trial_count));
    const Mask mask = make_sparse_mask();
    const Matrix<double> betas =
        (make_test_values(1, mask.size(), trial_count).rowwise() + make_test_values(2, 1, trial_count).row(0)).array() +
        (distance == "cosine" ? 0 : 1e4);
    RsaSearchlightOptions options{{make_cyclic_labels(trial_count, 1, 10), make_cyclic_labels(trial_count, 10, 4)},
                                  rsa::parse_distance(distance, noise),
                                  rsa::Pearson{}};
    options.backend =
        Cpu{.threads = 3,
            .instruction_set =
                get_supported_instruction_sets()[trial_count % std::ssize(get_supported_instruction_sets())]};
    const std::vector models{Rdm(make_test_values(3, 45)), rsa::design_rdm(make_cyclic_labels(10, 1, 3))};
    const SearchlightMaps maps = rsa_searchlight(betas, spheres(mask, {2}), models, options);
    for (Index centre = 0; centre < mask.size(); centre += 3) {
        const Matrix<double> sphere = gather_reference_sphere(betas, mask, centre, 2);
        const Rdm rdm = rsa::rdm_of_trials(sphere, options.labels, options.distance);
        REQUIRE(maps.sizes[centre] == sphere.cols());
        for (Index model = 0; model < 2; ++model)
            REQUIRE(maps.scores(centre, model) == within_abs(rsa::compare(models[model], rdm, rsa::Pearson{})));
    }
}

TEST_CASE("Crossnobis scores are independent of earlier neighbourhoods, for any sizes and overlap") {
    const InstructionSet instruction_set = GENERATE(from_range(get_supported_instruction_sets()));
    const Matrix<double> betas = make_test_values(1, 60, 250);
    Random random(Seed{4});
    std::vector<std::vector<Index>> lists(40);
    for (Index centre = 0; centre < std::ssize(lists); ++centre) {
        lists[centre] = centre % 5 == 4 ? lists[centre - 1] : random.permutation(60);
        lists[centre].resize(std::min<Index>(std::ssize(lists[centre]), 2 + centre * 17 % 50));
    }
    const Neighbourhoods neighbourhoods = from_lists(lists, 60);
    const std::vector models{Rdm(make_test_values(3, 1225))};
    RsaSearchlightOptions options{{make_cyclic_labels(250, 1, 50), make_cyclic_labels(250, 50, 5)},
                                  rsa::parse_distance("crossnobis", "shrunk"),
                                  rsa::Pearson{}};
    options.backend = Cpu{.threads = 1, .instruction_set = instruction_set};
    const Matrix<double> scores = rsa_searchlight(betas, neighbourhoods, models, options).scores;
    for (Index centre = 0; centre < scores.rows(); ++centre) {
        const Matrix<double> sphere = select_rows(betas, neighbourhoods[centre]).transpose();
        const Rdm rdm = rsa::rdm_of_trials(sphere, options.labels, options.distance);
        REQUIRE(scores(centre, 0) == within_abs(rsa::compare(models[0], rdm, rsa::Pearson{})));
    }
    std::ranges::reverse(lists);
    options.backend = Cpu{.threads = 3, .instruction_set = instruction_set};
    CHECK(rsa_searchlight(betas, from_lists(lists, 60), models, options).scores == scores.colwise().reverse());
}

TEST_CASE("A crossnobis searchlight has a mean cosine of 0 on noise") {
    const Mask cube = Mask::whole(Geometry::make_regular({12, 12, 12}));
    const RsaSearchlightOptions options{
        {make_cyclic_labels(32, 1, 8), make_cyclic_labels(32, 8, 4)}, rsa::parse_distance("crossnobis"), rsa::Cosine{}};
    Random random(Seed{1});
    const Matrix<double> noise = draw_normal_matrix(cube.size(), 32, random);
    CHECK(rsa_searchlight(noise, spheres(cube, {2}), draw_model_rdm(8, random), options).scores.mean() ==
          within_abs(0, 0.08));
}

TEST_CASE("Every comparator works in a searchlight, by label, and as a user's callable") {
    const std::string method = GENERATE("spearman", "rho-a", "tau-a", "cosine", "whitened-correlation");
    const rsa::AnyComparator comparator = rsa::parse_comparator(method).comparator;
    const Mask mask = make_sparse_mask();
    const Matrix<double> betas = make_test_values(1, mask.size(), 70);
    const Labels names = Labels(make_indices(70));
    std::vector<double> values = make_test_values(2, 2415);
    if (GENERATE(false, true)) values[5] = not_a_number;
    const Rdm model(values, names.names());
    const SearchlightMaps maps =
        rsa_searchlight(betas, spheres(mask, {2}), model.select(Random(Seed{}).permutation(70)),
                        {.labels = {names}, .comparator = comparator});
    const auto compute_reference_score = [&](const Matrix<double>& patterns) {
        return rsa::compare(model, rsa::rdm(patterns), comparator);
    };
    CHECK(maps.scores.isApprox(searchlight(betas, spheres(mask, {2}), compute_reference_score).scores, 1e-9));
}

TEST_CASE("Decoding searchlight maps equal a reference loop over spheres") {
    const Decoder decoder{parse_classifier(GENERATE("svm", "lda")), GENERATE(false, true)};
    Decoder precise_decoder = decoder;
    if (decoder.classifier.target<LinearSvm>() != nullptr) precise_decoder.classifier = LinearSvm{1, 1e-9};
    const Mask mask = make_sparse_mask();
    const Matrix<double> betas = (make_test_values(1, mask.size(), 28).array().colwise() *
                                  (1 + make_test_values(2, mask.size(), 1).array().col(0))) +
                                 1e5;
    const Labels classes = make_cyclic_labels(28, 1, 4).select(Random(Seed{}).permutation(28));
    const std::vector<Fold> folds = hold_out(classes.instances());
    const SearchlightMaps maps = decoding_searchlight(betas, spheres(mask, {1.5}), classes, folds, precise_decoder);
    for (Index centre = 0; centre < mask.size(); centre += 2)
        REQUIRE(
            maps.scores(centre, 0) ==
            within_abs(
                decode(gather_reference_sphere(betas, mask, centre, 1.5), classes, folds, precise_decoder).accuracy));
}

TEST_CASE("NaN and constant voxels are counted, and do not affect other voxels") {
    const Mask mask = make_sparse_mask();
    Matrix<double> betas = make_test_values(1, mask.size(), 8);
    betas(20, 3) = not_a_number;
    betas(21, 0) = HUGE_VAL;
    betas.row(90).setZero();
    const Rdm model(make_test_values(2, 28));
    const SearchlightMaps maps = rsa_searchlight(betas, spheres(mask, {2}), model);
    CHECK(std::array{maps.screening.non_finite_count, maps.screening.constant_count, maps.undefined_count} ==
          std::array<Index, 3>{2, 1, 0});
    std::vector<Index> voxels = maps.screening.usable_channels;
    for (Index& voxel : voxels) voxel = mask.get_voxels()[voxel];
    CHECK(select_rows(maps.scores, maps.screening.usable_channels) ==
          rsa_searchlight(select_rows(betas, maps.screening.usable_channels),
                          spheres({mask.get_geometry(), voxels}, {2}), model)
              .scores);

    const SearchlightMaps list_maps =
        rsa_searchlight(betas, from_lists({{20}, {0, 1, 2, 3}, {0, 1}}, mask.size()), model, {.permutations = 20});
    CHECK(list_maps.undefined_count == 2);
    CHECK(std::isnan(list_maps.p(0, 0)));
    CHECK(list_maps.p(1, 0) == list_maps.corrected_p(1, 0));
    CHECK_ERROR(UndefinedStatisticError, rsa_searchlight(betas, spheres(mask, {0}), model), "3 channels");
    CHECK_ERROR(InputError, rsa_searchlight(betas, spheres(mask, {2}), Rdm(make_test_values(2, 21))), "7 conditions",
                "8");
}

TEST_CASE("A searchlight catches only UndefinedStatisticError, and propagates other error types") {
    const Matrix<double> betas = make_test_values(1, 4, 6);
    const Neighbourhoods neighbourhoods = from_lists({{0, 1}, {0, 1, 2}, {2, 3}}, 4);
    const SearchlightOptions options{.threads = GENERATE(1, 3)};
    const auto run_with_error = [&]<class ErrorType>(std::type_identity<ErrorType>) {
        const auto compute_statistic = [](const Matrix<double>& patterns) {
            if (patterns.cols() == 3) fail<ErrorType>("injected for {} channels", patterns.cols());
            return 1.0;
        };
        return searchlight(betas, neighbourhoods, compute_statistic, options);
    };
    const SearchlightMaps maps = run_with_error(std::type_identity<UndefinedStatisticError>{});
    CHECK(maps.undefined_count == 1);
    CHECK(maps.scores(0, 0) == 1);
    CHECK(std::isnan(maps.scores(1, 0)));
    CHECK(maps.scores(2, 0) == 1);
    CHECK_ERROR(OutOfMemoryError, run_with_error(std::type_identity<OutOfMemoryError>{}), "3 channels");
    CHECK_ERROR(InputError, run_with_error(std::type_identity<InputError>{}), "3 channels");
}

TEST_CASE("A sphere with too few channels for its classifier is undefined, and other spheres are scored") {
    const Labels classes = make_cyclic_labels(12, 1, 2);
    const SearchlightMaps maps =
        decoding_searchlight(make_test_values(1, 4, 12), from_lists({{0}, {1, 2, 3}}, 4), classes,
                             hold_out(make_cyclic_labels(12, 4, 3)), {NearestCorrelation{}});
    CHECK(std::isnan(maps.scores(0, 0)));
    CHECK(std::isfinite(maps.scores(1, 0)));
}

TEST_CASE("A searchlight's permutations equal each sphere's exact test, and detect a simulated effect") {
    const Mask mask = make_sparse_mask();
    const Rdm design = rsa::design_rdm(make_cyclic_labels(6, 1, 2));
    const Matrix<double> null_betas = make_test_values(1, mask.size(), 6);
    const SearchlightMaps exact_maps = rsa_searchlight(null_betas, spheres(mask, {2}), design, {.permutations = 1000});
    for (Index centre = 0; centre < mask.size(); centre += 9)
        CHECK(exact_maps.p(centre, 0) ==
              within_abs(
                  rsa::permutation_test(design, rsa::rdm(gather_reference_sphere(null_betas, mask, centre, 2))).p));

    const Mask cube = Mask::whole(Geometry::make_regular({14, 14, 14}));  // More than one block of centres.
    const Index effect_centre = cube.get_geometry().get_voxel_index({9, 4, 10});
    Matrix<double> betas = make_test_values(2, cube.size(), 30);
    for (const Index voxel : spheres(cube, {1})[effect_centre]) {
        for (Index trial = 0; trial < 30; ++trial) betas(voxel, trial) += 2 * make_test_values(voxel, 5)[trial % 5];
    }
    const auto run_searchlight = [&](int thread_count) {
        return rsa_searchlight(betas, spheres(cube, {1.5}), rsa::design_rdm(make_cyclic_labels(30, 1, 5)),
                               {.permutations = 199, .backend = Cpu{.threads = thread_count}});
    };
    const SearchlightMaps maps = run_searchlight(1);
    CHECK(maps.corrected_p == run_searchlight(3).corrected_p);
    CHECK(maps.corrected_p(effect_centre, 0) == within_abs(0.005));
    const std::vector<Index> effect_neighbourhood = spheres(cube, {2.5})[effect_centre];
    for (Index centre = 0; centre < cube.size(); ++centre)
        REQUIRE((maps.corrected_p(centre, 0) > 0.01 || std::ranges::binary_search(effect_neighbourhood, centre)));
}

}  // namespace
}  // namespace dorsal::test
