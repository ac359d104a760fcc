// Decodes object categories from fMRI: one slice of participant 1 of Haxby et al. (2001), as PyMVPA distributes it.

#include <dorsal/decode/decoder.hpp>
#include <dorsal/io/nifti.hpp>
#include <iostream>

using namespace dorsal;

int main(int argc, char** argv) try {
    if (argc != 2) fail("Usage: dorsal_haxby SLICE_FOLDER");
    const Path data_directory = argv[1];
    const Mask mask = read_mask(data_directory / "mask.nii.gz");
    const Matrix<double> volumes = read_voxels({data_directory / "bold.nii.gz"}, mask).transpose();

    // A line for each volume: its stimulus category and its run.
    std::vector<std::string> category_names;
    std::vector<std::string> run_names;
    std::ifstream attributes(data_directory / "attributes_literal.txt");
    std::string category;
    std::string run;
    while (attributes >> category >> run) {
        category_names.push_back(category);
        run_names.push_back(run);
    }
    const Labels categories(category_names);
    const Labels runs(run_names);

    // Z-scoring within runs uses no labels, and leaks no data between runs.
    const Matrix<double> patterns = z_score_channels(volumes, runs);
    const auto compute_accuracy = [&](const std::vector<std::string>& selected_categories) {
        const std::vector<Index> selected_volumes = categories.items_with(selected_categories);
        return decode(select_rows(patterns, selected_volumes), categories.select(selected_volumes),
                      hold_out(runs.select(selected_volumes)), {LinearSvm{}, false})
            .accuracy;
    };
    std::vector<std::string> objects = categories.names();
    std::erase(objects, "rest");
    std::cout << "Face against house: " << compute_accuracy({"face", "house"}) << '\n';
    std::cout << "All categories: " << compute_accuracy(objects) << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
