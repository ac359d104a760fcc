#include "dorsal/io.hpp"
#include "dorsal/rsa.hpp"
#include "support/files.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("Every region's fit to every model of the 90 action videos is reproduced") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    const Path directory = *data_directory / "action_geometry_fmri";
    const Table reference(directory / "reference_spearman.csv", "roi");
    std::map<std::string, std::vector<Rdm>> regions;
    for (const auto& file : std::filesystem::directory_iterator(directory / "neural")) {
        const std::string name = file.path().filename().string();  // Ends like lh_AIP-v2.npy.
        regions[name.substr(name.rfind("h_") - 1)].push_back(read_rdms(file)[0]);
    }
    REQUIRE(reference.size() == 162);
    for (Index row = 0; row < reference.size(); ++row) {
        const auto get_cell = [&](const char* column) { return reference.column(column)[row]; };
        const Rdm model = read_rdms(directory / "models" / (get_cell("model") + "_rdm.npy"))[0];
        CHECK(rsa::compare(model, regions.at(get_cell("hemisphere") + "_" + get_cell("roi") + "-v2.npy")) ==
              within_abs(std::stod(get_cell("mean_spearman")), 1e-6));
    }
}

TEST_CASE("The Algonauts noise ceilings are reproduced from the real fMRI RDMs") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    for (const auto& [region, expected] : {std::pair{"evc", 0.158937}, std::pair{"it", 0.307513}}) {
        const std::vector<Rdm> subjects = read_rdms(*data_directory / "objects92" / format_text("{}_rdms.npy", region));
        Matrix<double> total = Matrix<double>::Zero(92, 92);
        for (const Rdm& subject : subjects) total += subject.square();
        double mean_square = 0;
        for (const Rdm& subject : subjects)
            mean_square += std::pow(rsa::compare(Rdm::from_square(total), subject), 2) / 15;
        CHECK(mean_square == within_abs(expected, 1e-6));
    }
}

}  // namespace
}  // namespace dorsal::test
