#include "dorsal/io.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

using Texts = std::vector<std::string>;

std::vector<double> concatenate_pairs(const std::vector<Rdm>& rdms) {
    std::vector<double> pairs;
    for (const Rdm& rdm : rdms) pairs.insert(pairs.end(), rdm.values().begin(), rdm.values().end());
    return pairs;
}

TEST_CASE("RDMs saved by rsatoolbox, NumPy and SciPy are read with their labels and names") {
    const std::string file = GENERATE("rsatoolbox.h5", "numpy.npz", "v7.mat");
    INFO(file);
    const auto [rdms, names] = read_named_rdms(get_fixture_path(file));
    CHECK(concatenate_pairs(rdms) == std::vector<double>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
    CHECK(rdms[1].labels() == Texts{"walk", "run", file == "rsatoolbox.h5" ? "cafe" : "caf\u00e9", "jump"});
    CHECK(names == Texts{"first", "second"});

    const TemporaryDirectory directory;
    const std::string bytes = read_file(get_fixture_path(file));
    for (const std::size_t truncated_size : {std::size_t{20}, bytes.size() / 2, bytes.size() - 9})
        CHECK_ERROR(InputError, read_rdms(directory.write_file(file, bytes.substr(0, truncated_size))), file + ": ");
}

TEST_CASE("A source selects a variable, an element or a descriptor") {
    CHECK(read_named_rdms(get_fixture_path("v7.mat:RDMs(2)")).names == Texts{"second"});
    CHECK(read_array(get_fixture_path("v7.mat:RDMs.color")).extents == std::vector<Index>{2, 1, 3});
    CHECK(read_array(get_fixture_path("v7.mat:rate")).values == std::vector{100.0});
    CHECK(read_rdms(get_fixture_path("rsatoolbox.h5:size"))[0].labels() == Texts{"4", "3", "2", "1"});
    CHECK_ERROR(InputError, read_rdms(get_fixture_path("rsatoolbox.h5:class")), "rsatoolbox.h5", "\"class\"");
    CHECK_ERROR(InputError, read_array(get_fixture_path("v7.mat:RDM")), "\"RDM\"", "RDMs(1).RDM (4 x 4) and 1");
    CHECK_ERROR(InputError, read_array(get_fixture_path("v7.mat:RDMs")), "v7.mat:RDMs.RDM");
    CHECK_ERROR(InputError, read_array(get_fixture_path("numpy.npz:labels")), "numpy.npz", "labels (text)");
}

TEST_CASE("Sessions and regions are never treated as subjects") {
    CHECK_ERROR(InputError, read_subject_rdms(get_fixture_path("sessions.mat")), "sessions.mat:RDMs(1,:,:)");
    const std::vector<Rdm> subjects = read_subject_rdms(get_fixture_path("sessions.mat:RDMs(2,:,:)")).rdms;
    REQUIRE(subjects.size() == 3);
    CHECK(subjects[2](0, 1) == 121.5);
    CHECK(read_subject_rdms(get_fixture_path("sessions.mat:RDMs(1,:,2)")).rdms[1](0, 1) == 12);
}

TEST_CASE("Nested structures give subjects only along one subscript") {
    const TemporaryDirectory directory;
    std::vector<Variable> variables;
    for (const int subject : {1, 2, 10}) {
        for (const int region : {1, 2})
            variables.push_back(
                {format_text("s({}).roi{{{}}}", subject, region), {{6}, {1.0 * subject, 1.0 * region, 3, 4, 5, 6}}});
    }
    const std::string file = directory / "nested.npz";
    write_atomically({make_variables_file(file, variables)});
    CHECK_ERROR(InputError, read_subject_rdms(file), "nested.npz", "s(1).roi{1}", "s(1).roi{2}");
    const std::vector<Rdm> subjects = read_subject_rdms(file + ":s(:).roi{2}").rdms;
    REQUIRE(subjects.size() == 3);
    CHECK(subjects[2](0, 1) == 10);
    CHECK(subjects[2](0, 2) == 2);
}

TEST_CASE("RDMs round-trip through every format exactly, with their labels") {
    const std::string name = GENERATE("r.npz", "r.mat", "r.h5", "r.csv", "R.NPY");
    INFO(name);
    const TemporaryDirectory directory;
    const Texts labels{"=1+1", "a, \"b\"; c", "\u732b \u00e9", "7"};
    NamedRdms original{{Rdm({0.1, NAN, -3, 1e-300, 5, 1.0 / 3}, labels)}, {"one"}};
    for (std::uint64_t salt = 0; name != "r.csv" && salt < 3; ++salt) {
        original.rdms.emplace_back(make_test_values(salt, 6), labels);
        original.names.push_back("\u00fc" + std::to_string(salt));
    }
    write_rdms(directory / name, original);
    const NamedRdms reloaded = read_named_rdms(directory / name);
    const auto format_exactly = std::views::transform([](double value) { return format_text("{}", value); });
    CHECK(join(concatenate_pairs(reloaded.rdms) | format_exactly) ==
          join(concatenate_pairs(original.rdms) | format_exactly));
    CHECK(reloaded.rdms[0](2, 3) == 1.0 / 3);
    if (name != "R.NPY") CHECK(reloaded.rdms[0].labels() == labels);
    if (name != "R.NPY" && name != "r.csv") CHECK(reloaded.names == original.names);
    if (name == "r.csv") CHECK_THAT(read_file(directory / name), contains_substring("\n\"'=1+1\",0,0.1,NaN,-3\n"));
    CHECK(directory.count_entries() == 1);
}

TEST_CASE("Every array in the sample MATLAB and NumPy files is read, and unsupported types are reported") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    const std::string directory = (*data_directory / "formats/mat/").string();
    for (const char* version : {"v6_", "v7_", "v7.3_"}) {
        INFO(version);
        const auto read_source = [&](const char* source) { return read_array(directory + version + source); };
        const std::vector<Variable> simple_variables = read_variables(directory + version + "simple.mat");
        CHECK(simple_variables.size() == 11);
        for (const Variable& variable : simple_variables) CHECK(variable.numbers.values == std::vector{1.0});
        CHECK(read_source("array.mat:a2x2").values == std::vector<double>{1, 3, 4, 2});
        CHECK(read_source("array.mat:a2x2x2").values == std::vector<double>{1, 1, 3, 2, 4, 3, 2, 4});
        CHECK(read_source("cell.mat:cell{2}").values == std::vector{2.01});
        CHECK(read_source("struct.mat:s2.a").values == std::vector<double>{1, 2});
        CHECK(read_source("logical.mat:logical_mat").values == std::vector<double>{1, 0, 0, 0, 1, 0, 1, 0, 0});
        CHECK(read_source("sparse.mat:sparse_eye").rows().isIdentity());
        CHECK_ERROR(InputError, read_source("complex.mat"), "imaginary (complex numbers)");
        CHECK_ERROR(InputError, read_source("string.mat"), "simple_string (text)");
        const std::vector<Variable> texts = read_variables(directory + version + "string.mat");
        CHECK(detail::find_texts(texts, {"concatenated_strings"}) ==
              Texts{"this is a string", "this is another string"});
        if (version == std::string("v6_")) continue;  // That version has no Unicode.
        CHECK(detail::find_texts(texts, {"accented_string"}) == Texts{"th\u00e9 q\u00fc\u00eeck brow\u00f1 f\u00f2x"});
    }
    CHECK(read_array(directory + "big_endian.mat").extents == std::vector<Index>{34, 64});
    CHECK(read_array((*data_directory / "formats/npy/data_float64_forder.npz:arr0")).values ==
          std::vector<double>{0, 2, 4, 1, 3, 5});
    CHECK(read_array((*data_directory / "formats/npy/made_deflate.npz:b")).values[11] == 11);
    CHECK(read_variables(*data_directory / "formats/npy/unicode.npy")[0].texts == Texts{"123", "test", "test2"});
}

TEST_CASE("The published monkey-human correlation is reproduced from the MATLAB files") {
    const auto data_directory = find_data_directory();
    if (!data_directory) return;
    const Path directory = *data_directory / "objects92";
    const std::vector<Rdm> species = read_rdms(directory / "Kriegeskorte_Neuron2008_supplementalData.mat");
    REQUIRE(species.size() == 2);
    CHECK(rsa::compare(species[0], species[1], rsa::Pearson{}) == within_abs(0.4912, 5e-5));
    CHECK(rsa::compare(species[0], species[1]) == within_abs(0.4389, 5e-5));

    const NamedRdms models = read_named_rdms(directory / "92_modelRDMs.mat");
    REQUIRE(models.names.at(4) == "HMAX");
    CHECK(rsa::compare(models.rdms[4], read_rdms(directory / "algonauts2019_target_fmri.mat:IT_RDMs")) ==
          within_abs(0.148, 5e-4));
    CHECK(read_subject_rdms(directory / "92_brainRDMs.mat").rdms.size() == 4);
    CHECK(read_subject_rdms(directory / "92_behavRDMs.mat").rdms.size() == 16);
}

}  // namespace
}  // namespace dorsal::test
