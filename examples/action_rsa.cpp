// Reads RDMs and writes a figure: which descriptions of 90 action videos explain lateral occipital cortex?
// The data are the fMRI and model RDMs of Han et al. (2024), github.com/HaxbyLab/action-geometry.

#include <dorsal/io.hpp>
#include <dorsal/report.hpp>
#include <dorsal/rsa/all.hpp>
#include <iostream>

using namespace dorsal;

int main(int argc, char** argv) try {
    if (argc != 3) fail("Usage: dorsal_action_rsa DATA_FOLDER FIGURE.svg");
    const Path data_directory = argv[1];

    // A file for each subject and region. Sorting makes the bootstrap samples identical on every machine.
    std::vector<Rdm> subjects;
    for (const Path& file : std::set<Path>(std::filesystem::directory_iterator(data_directory / "neural"), {})) {
        if (file.string().ends_with("_lh_LO-v2.npy")) subjects.push_back(read_rdms(file)[0]);
    }
    std::vector<std::string> names{"motion", "gaze",   "verb",      "nonverb",     "scene",
                                   "person", "object", "sociality", "transitivity"};
    std::vector<Rdm> models;
    models.reserve(names.size());
    for (const std::string& name : names)
        models.push_back(read_rdms(data_directory / "models" / (name + "_rdm.npy"))[0]);

    // Scores, intervals and tests that generalise to new subjects and new videos.
    const rsa::Evaluation result = rsa::evaluate(models, subjects, rsa::Spearman{});
    for (std::size_t model = 0; model < names.size(); ++model) {
        const rsa::ModelFit& fit = result.models[model];
        std::cout << names[model] << ": " << report::decimals(fit.score, 3) << " (" << report::span(fit.interval)
                  << ")\n";
    }
    write_atomically({text_file(argv[2], report::evaluation_figure(result, names, "Spearman's rho").code)});

    // Compare the best single model with a weighted sum of all, on held-out subjects and videos.
    const std::vector<double> held_out_scores =
        rsa::cross_validate({{models, rsa::Fitting::selected}, {models, rsa::Fitting::non_negative}}, subjects);
    std::cout << "Held out, the best model scores " << report::decimals(held_out_scores[0], 3)
              << ", and a weighted sum " << report::decimals(held_out_scores[1], 3) << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
