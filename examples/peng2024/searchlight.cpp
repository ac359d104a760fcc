// Figure 7: where in the brain each layer fits.

#include "analyses.hpp"
#include "dorsal/brain/rsa_searchlight.hpp"
#include "dorsal/io/nifti.hpp"

namespace dorsal::peng2024 {
namespace {

/// Returns the intersection of all subjects' masks, or nullopt if their grids differ.
std::optional<Mask> compute_common_mask(ExperimentInputs& inputs) {
    const Mask& first_mask = inputs.get_subjects(0)[0].brain_mask;
    std::vector<Index> voxels = first_mask.get_voxels();
    for (const Index display : displays) {
        for (const Subject& subject : inputs.get_subjects(display)) {
            const Geometry& grid = subject.brain_mask.get_geometry();
            if (grid.size != first_mask.get_geometry().size ||
                !grid.to_world.isApprox(first_mask.get_geometry().to_world, 1e-4))
                return std::nullopt;
            std::erase_if(voxels, [&](Index voxel) {
                return !std::binary_search(subject.brain_mask.get_voxels().begin(),
                                           subject.brain_mask.get_voxels().end(), voxel);
            });
        }
    }
    return Mask(first_mask.get_geometry(), voxels);
}

Volume read_trial_volumes(const Subject& subject) {
    const Volume volumes = read_volume(subject.trials_file);
    return {volumes.geometry, select_rows(volumes.values, subject.trial_rows)};
}

/// For each model: subjects x voxels.
struct SubjectMaps {
    std::vector<Matrix<double>> published;
    std::vector<Matrix<double>> valid;
};

SubjectMaps compute_subject_maps(ExperimentInputs& inputs, Index display, const Mask& mask,
                                 const std::vector<Rdm>& models) {
    const Subjects& subjects = inputs.get_subjects(display);
    const std::vector empty_maps(models.size(), Matrix<double>(subjects.size(), mask.size()));
    SubjectMaps maps{empty_maps, empty_maps};
    const auto run_searchlight = [&](const Volume& betas, RsaSearchlightOptions options) {
        options.progress = inputs.context.progress;
        inputs.context.with_backend([&](const auto& backend) { options.backend = backend; });
        return rsa_searchlight(mask.extract_channels(betas), spheres(mask, {3}), models, options).scores;
    };
    for (Index index = 0; index < std::ssize(subjects); ++index) {
        const Subject& subject = subjects[index];
        const Matrix<double> published =
            run_searchlight(subject.brain_mask.make_volume(subject.betas), {.distance = {rsa::DistanceKind::spearman}});
        const Matrix<double> valid = needs_single_trials(subject.labels)
                                         ? run_searchlight(read_trial_volumes(subject), {.labels = subject.labels})
                                         : published;
        for (Index model = 0; model < published.cols(); ++model) {
            maps.published[model].row(index) = published.col(model).transpose();
            maps.valid[model].row(index) = valid.col(model).transpose();
        }
    }
    return maps;
}

TestResult test_late_layer_advantage(const std::vector<Matrix<double>>& maps) {
    const auto compute_brain_mean = [&](Index model) {
        return Vector<double>(maps[model].array().isNaN().select(0, maps[model]).rowwise().mean());
    };
    const Vector<double> early =
        (compute_brain_mean(layer_index::spatial) + compute_brain_mean(layer_index::temporal)) / 2;
    return {"fusion fc2 - both conv1, over subjects",
            stats::one_sample_t(to_vector(compute_brain_mean(layer_index::fusion + 2) - early))};
}

Vector<double> threshold_means(const Values& means, const Values& p) {
    return Vector<double>::NullaryExpr(std::ssize(p),
                                       [&](Index voxel) { return p[voxel] <= 0.05 ? means[voxel] : not_a_number; });
}

/// Avatars minus point lights, by Welch's t with FDR.
Vector<double> compute_display_difference(const Matrix<double>& avatars, const Matrix<double>& points) {
    Values differences(avatars.cols(), not_a_number);
    Values p = differences;
    for (Index voxel = 0; voxel < avatars.cols(); ++voxel) {
        if (!avatars.col(voxel).allFinite() || !points.col(voxel).allFinite()) continue;
        const stats::TTest test = stats::independent_t(copy_column(avatars, voxel), copy_column(points, voxel));
        differences[voxel] = test.estimate;
        p[voxel] = test.p;
    }
    return threshold_means(differences, stats::adjust(p, fdr));
}

}  // namespace

void run_searchlight_maps(ExperimentInputs& inputs, ExperimentReport& results) {
    results.begin_section("searchlight", "Searchlight (Figure 7)", ExperimentReport::DataSource::brain);
    const std::optional<Mask> mask = compute_common_mask(inputs);
    if (!mask)
        return results.add_paragraph(
            "The subjects' images are on different grids. Register them to one, and this analysis will run.");
    std::vector<std::string> names = get_layer_names(inputs.get_layers(0));
    names.emplace_back("full design");
    const std::vector<Index> plotted_models{layer_index::temporal, layer_index::temporal + 3, layer_index::fusion + 2,
                                            layer_index::count};
    std::array<SubjectMaps, 2> maps;
    for (const Index display : displays) {
        std::vector<Rdm> models = get_layer_rdms(inputs.get_layers(display));
        models.push_back(inputs.make_full_design());
        maps[display] = compute_subject_maps(inputs, display, *mask, models);
        Matrix<double> table(models.size(), 3);
        std::vector<report::Panel> panels;
        for (Index model = 0; model < table.rows(); ++model) {
            const GroupMaps published = group_test(maps[display].published[model], make_voxel_adjacency(*mask),
                                                   {.correction = MapCorrection::fdr, .rounds = inputs.rounds});
            const GroupMaps valid =
                group_test(maps[display].valid[model], make_voxel_adjacency(*mask), {.rounds = inputs.rounds});
            const Vector<double> thresholded_means = threshold_means(published.mean, published.corrected_p);
            table.row(model) << published.mean[argmax(published.mean)],
                static_cast<double>(thresholded_means.array().isFinite().count()),
                static_cast<double>(threshold_means(valid.mean, valid.corrected_p).array().isFinite().count());
            if (std::count(plotted_models.begin(), plotted_models.end(), model) > 0)
                panels.push_back({names[model], report::make_slices_figure(*mask, thresholded_means)});
        }
        results.add_table("maps, " + get_display_name(display), names,
                          {"peak rho", "voxels by t with FDR, as published", "voxels by TFCE, family-wise"}, table);
        results.add_figure(
            display == 0 ? "fig7a" : "fig7b", report::arrange_panels(panels),
            format_text("Mean Spearman's rho for {}, where significant by t with FDR.", get_display_name(display)));
        results.add_claim("7 " + get_display_name(display), "Over the brain, late layers fit better than early ones",
                          test_late_layer_advantage(maps[display].published),
                          test_late_layer_advantage(maps[display].valid));
    }
    std::vector<report::Panel> panels(plotted_models.size());
    std::ranges::transform(plotted_models, panels.begin(), [&](Index model) {
        return report::Panel{
            names[model], report::make_slices_figure(
                              *mask, compute_display_difference(maps[0].published[model], maps[1].published[model]))};
    });
    results.add_figure("fig7c", report::arrange_panels(panels),
                       "Avatars minus point lights, where significant by t with FDR.");
    results.add_paragraph("The paper also finds parietal cortex. That needs an atlas: see the maps.");
}

}  // namespace dorsal::peng2024
