// The GPU backend against the CPU's. dorsal_tests runs this on an emulated device, and dorsal_cuda_tests on a real one.

#include <iostream>

#include "dorsal/brain/rsa_searchlight.hpp"
#include "dorsal/models/held_out.hpp"
#include "dorsal/rsa/distances.hpp"
#include "dorsal/stimuli/action_set.hpp"
#include "support/networks.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("The GPU backend samples the CPU's templates and computes its features, at lower precision with TF32") {
    auto clips = stimuli::action_set({.actors = 1, .views = {45}, .shape = {1, 14, 72, 56}}).clips;
    clips.erase(clips.begin(), clips.begin() + 3);
    Stcnn model = sample_stcnn(Gpu{}, clips, {.templates = 6});
    CHECK(model.origins() == sample_stcnn(Cpu{}, clips, {.templates = 6}).origins());
    model.mirror = true;
    const auto expected = compute_outputs(make_network(Cpu{}, model).up_to("groups"), clips);
    const auto compute_error = [&](bool tf32) {
        return compute_max_relative_error(
            compute_outputs(make_network(Gpu{.tf32 = tf32, .algorithm = Algorithm::spectral}, model).up_to("groups"),
                            clips),
            expected);
    };
    const double float32_error = compute_error(false);
    const double tf32_error = compute_error(true);
    std::cout << "Small clips against the CPU: float32 " << float32_error << ", TF32 " << tf32_error << '\n';
    CHECK(float32_error < 1e-5);
    CHECK(tf32_error < 1e-2);
}

TEST_CASE("GPU batches shrink to fit the memory budget, and all memory is released") {
    Random random(Seed{1});
    std::vector<Clip> clips{make_random_clip({4, 250, 8, 8}, random)};
    for (int clip = 0; clip < 14; ++clip)
        clips.push_back(make_random_clip({4, sample_integer(random, 4, 30), 8, 8}, random));
    const Sequential<TemplateMatch<20, Window{3, 3}>, MaxPool<Region{.space = whole, .time = whole}>> model;
    constexpr Index memory_budget = 1 << 19;  // Less than the long clip requires, and than all short clips together.
    const Gpu low_memory_backend{.memory_budget = memory_budget, .algorithm = Algorithm::spectral};
    CHECK(compute_max_relative_error(compute_outputs(make_random_network(low_memory_backend, model, 4), clips),
                                     compute_outputs(make_random_network(Cpu{}, model, 4), clips)) < 1e-5);
    CHECK(low_memory_backend.free_memory() == memory_budget);
}

TEST_CASE("Filter spectra cached between GPU batches give the same features, and are invalidated by new templates") {
    Random random(Seed{4});
    std::vector<Clip> clips(12);
    for (Clip& clip : clips) clip = make_random_clip({3, sample_integer(random, 300, 500), 6, 5}, random);
    const Sequential<Parallel<TemplateMatch<5, Window{3, 2}>, TemplateMatch<6, Window{4, 3}>>,
                     MaxPool<Region{.space = whole}>>
        model;
    auto gpu_network = make_random_network(Gpu{.algorithm = Algorithm::spectral}, model, 3);
    auto cpu_network = make_random_network(Cpu{}, model, 3);
    CHECK(compute_max_relative_error(compute_outputs(gpu_network, clips), compute_outputs(cpu_network, clips)) < 1e-5);
    const auto& parameter = *gpu_network.parameters()[1];
    const std::vector<float> templates = make_random_values(parameter.size, random);
    gpu_network.set_parameter(parameter.name, templates);
    cpu_network.set_parameter(parameter.name, templates);
    CHECK(compute_max_relative_error(compute_outputs(gpu_network, clips), compute_outputs(cpu_network, clips)) < 1e-5);
}

TEST_CASE("A copy of a GPU backend that is in use rejects changed settings") {
    const Gpu original;
    original.open();
    Gpu copy = original;
    copy.threads = 1;
    CHECK(&copy.open() == &original.open());
    copy.device = 37;
    CHECK_ERROR(InputError, copy.open(), "device", "37");
}

TEST_CASE("RDMs and the kernel RLS search on the GPU backend equal the CPU's") {
    Random random(Seed{2});
    std::vector<Index> codes(45);
    for (Index& code : codes) code = random.generate_index(3);
    const Labels classes(codes);
    Matrix<double> x = matrix_view(make_random_values<double>(Index{45} * 7, random).data(), 45, 7);
    for (Index row = 0; row < 45; ++row) x(row, codes[row]) += 0.5;
    const Gpu backend{.memory_budget = 1 << 20};
    CHECK(rsa::rdm(x, rsa::CorrelationDistance{}, {.backend = backend}).square().isApprox(rsa::rdm(x).square(), 1e-12));

    const auto expected = rls::leave_one_out(x, classes);
    const auto search = rls::leave_one_out(x, classes, rls::GaussianFamily{}, {.backend = backend});
    CHECK(search.accuracy == expected.accuracy);
    CHECK(search.lambdas.isApprox(expected.lambdas, 1e-9));

    // Duplicate rows, and more rows than features, make the kernel singular.
    x.bottomRows(10) = x.topRows(10).eval();
    CHECK(rls::fit(x, classes, rls::Linear{}, 1e-5, backend)
              .scores(x)
              .isApprox(rls::fit(x, classes, rls::Linear{}, 1e-5).scores(x), 1e-7));
}

TEST_CASE("The RSA searchlight and its permutations on the GPU backend equal the CPU's") {
    Random random(Seed{3});
    const Neighbourhoods neighbourhoods = spheres(Mask::whole(Geometry::make_regular({6, 5, 4})), {1});
    Matrix<double> betas =
        matrix_view(make_random_values<double>(Index{120} * 18, random).data(), 120, 18).array() + 100;
    for (const Index voxel : {1, 6, 30}) betas(voxel, 3) = not_a_number;  // The first sphere keeps one voxel.
    std::vector<Index> conditions = make_indices(18);
    for (Index& condition : conditions) condition %= 9;
    const std::vector models{Rdm(make_random_values<double>(36, random)),
                             Rdm::from_pairs(9, [](Index a, Index b) { return a / 3 == b / 3 ? 0 : 1; })};
    for (const char* distance : {"correlation", "cosine", "euclidean", "crossnobis"}) {
        for (const rsa::AnyComparator& comparator :
             std::vector<rsa::AnyComparator>{rsa::Spearman{}, rsa::RhoA{}, rsa::Cosine{}}) {
            INFO(distance);
            RsaSearchlightOptions options{
                {Labels(conditions), Labels(conditions).instances()}, rsa::parse_distance(distance), comparator, 150};
            const SearchlightMaps expected = rsa_searchlight(betas, neighbourhoods, models, options);
            options.backend = Gpu{.memory_budget = 1 << 19};
            const SearchlightMaps maps = rsa_searchlight(betas, neighbourhoods, models, options);
            const auto compute_l1_distance = [](const Matrix<double>& a, const Matrix<double>& b) {
                return (a.array().isNaN() && b.array().isNaN()).select(0, (a - b).cwiseAbs()).sum();
            };
            CHECK(compute_l1_distance(maps.scores, expected.scores) < 1e-8);
            // A near tie may round either way.
            CHECK(compute_l1_distance(maps.p, expected.p) +
                      compute_l1_distance(maps.corrected_p, expected.corrected_p) <
                  2.5 / 151);
        }
    }
    CHECK_ERROR(
        InputError,
        rsa_searchlight(betas.leftCols(9), neighbourhoods, models, {.permutations = 9, .backend = Gpu{.tf32 = true}}),
        "tf32");
}

}  // namespace
}  // namespace dorsal::test
