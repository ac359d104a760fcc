#include "dorsal/io/arrays.hpp"
#include "dorsal/store/safetensors.hpp"
#include "support/npy.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

using Strings = std::vector<std::string>;

/// Returns the names of the variables of `source` whose numbers are loaded.
Strings list_loaded_arrays(const ArraySource& source) {
    Strings names;
    for (const Variable& variable : read_variables(source)) {
        if (variable.is_numeric()) names.push_back(variable.name);
    }
    return names;
}

TEST_CASE("A selected array is read whatever else the file contains") {
    const std::string source =
        GENERATE("mixed.h5:group/patterns", "mixed.h5:/group/patterns", "mixed.h5:link", "mixed.h5:group_link",
                 "mixed.h5:group_link/patterns", "layers.h5:blocks.2", "mixed.npz:patterns", "object.mat:patterns",
                 "object.mat:results.patterns", "v73.mat:patterns", "v73.mat:subjects(1).betas");
    INFO(source);
    const Array array = read_array(get_fixture_path(source));
    CHECK(array.extents == std::vector<Index>{2, 3});
    CHECK(array.values == std::vector<double>{0, 1, 2, 3, 4, 5});
}

TEST_CASE("An unreadable variable is an error if it is selected, or if there is no selector") {
    CHECK_ERROR(InputError, read_array(get_fixture_path("mixed.h5:huge")), "mixed.h5: huge", "30000 x 100000");
    CHECK_ERROR(InputError, read_array(get_fixture_path("mixed.h5:external")), "mixed.h5", "\"external\"");
    CHECK_ERROR(InputError, read_array(get_fixture_path("mixed.h5:unknown_filter")), "mixed.h5", "filter 511");
    CHECK_ERROR(InputError, read_array(get_fixture_path("mixed.npz")), "mixed.npz: corrupt");
    CHECK_ERROR(InputError, read_array(get_fixture_path("object.mat:header")), "header (a MATLAB object");
    CHECK_ERROR(InputError, read_array(get_fixture_path("v73.mat:history")), "v73.mat", "depth");
}

TEST_CASE("A selector loads its variable and the metadata, and an exact name takes precedence over a prefix") {
    const TemporaryDirectory directory;
    const std::string file = directory / GENERATE("v.npz", "v.mat", "v.h5");
    const Array layer{{300, 2}, make_test_values(1, 600)};
    const Array times{{300}, make_test_values(2, 300)};
    const std::string other_name = file.ends_with(".mat") ? "layer2" : "layer1.0";
    write_atomically({make_variables_file(file, {{"layer1", layer},
                                                 {other_name, layer},
                                                 {"stimuli", layer},
                                                 {"times", times},
                                                 Variable::from_texts("labels", Strings(300, "a"))})});
    CHECK(list_loaded_arrays(file + ":layer1") == Strings{"layer1", "times"});
    CHECK(find_labels(read_variables(file + ":layer1")).size() == 300);
    CHECK_ERROR(InputError, read_array(file + ":layer3"), "\"layer3\"", "layer1 (300 x 2)");
    std::vector<Variable> all_variables = read_variables(file);
    CHECK(array_in(all_variables, file + ":layer1").values == layer.values);
}

TEST_CASE("HDF5 datasets are in creation order if their group tracks it, and otherwise in natural order") {
    CHECK(list_loaded_arrays(get_fixture_path("layers.h5")) ==
          Strings{"blocks.2", "blocks.10", "tracked/stem", "tracked/head"});
}

TEST_CASE("An HDF5 dataset with LZF compression is read") {
    std::vector<double> expected_values(2000);
    for (std::size_t i = 0; i < expected_values.size(); ++i) expected_values[i] = static_cast<double>(i % 7);
    CHECK(read_array(get_fixture_path("mixed.h5:lzf")).values == expected_values);
    CHECK(detail::decompress_lzf(std::to_array<unsigned char>({5, 'a'})).empty());
    CHECK(detail::decompress_lzf(std::to_array<unsigned char>({0, 'a', 32, 1})).empty());
}

TEST_CASE("The structures of a MATLAB 7.3 file are stacked") {
    const Array stack = read_array(get_fixture_path("v73.mat:subjects.betas"));
    CHECK(stack.extents == std::vector<Index>{2, 2, 3});
    CHECK(stack.values.back() == 6);
}

TEST_CASE("Labels are read from links, cell arrays and Net2Brain's variable") {
    CHECK(find_labels(read_variables(get_fixture_path("mixed.h5:link"))) == Strings{"a", "b"});
    CHECK(find_labels(read_variables(get_fixture_path("v73.mat:patterns"))) == Strings{"caf\u00e9", "\U0001f600"});
    CHECK(find_labels(read_variables(get_fixture_path("object.mat"))) == Strings{"2", "rest"});
    CHECK(find_labels({Variable::from_texts("stimuli_name", {"b", "a"})}) == Strings{"b", "a"});
}

TEST_CASE("Numeric labels become strings, and are not candidates for the data") {
    std::vector<Variable> variables{{"Labels", {{1, 5}, {2, -0.0, 1e15, 22.5, NAN}}}, {"rdm", {{3}, {1, 2, 3}}}};
    CHECK(find_labels(variables) == Strings{"2", "0", "1000000000000000", "22.5", "n/a"});
    CHECK(array_in(variables, "v.npz").values == std::vector<double>{1, 2, 3});
    variables.push_back(Variable::from_texts("conditions", {"a", "b"}));
    CHECK(find_labels(variables) == Strings{"a", "b"});
    CHECK(find_labels({{"conditions", {{1, 1}, {8}}}, {"stimuli", {{2, 2}, {1, 2, 3, 4}}}}).empty());
}

TEST_CASE("Labels that are pickled or a MATLAB string array are an error") {
    CHECK_ERROR(InputError, find_labels(read_variables(get_fixture_path("opaque.mat"))), "labels (a MATLAB object");
    CHECK_ERROR(InputError, find_labels(read_variables(get_fixture_path("mixed.npz:patterns"))), "labels (pickled");
}

TEST_CASE("NumPy's long double is read") {
    const TemporaryDirectory directory;
    const std::string bytes = make_npy_bytes<long double>("(2,)", {1.5L, -2}, format_text("<f{}", sizeof(long double)));
    CHECK(read_npy(directory.write_file("v.npy", bytes)).values == std::vector{1.5, -2.0});
}

TEST_CASE("The metadata of a safetensors file may be null") {
    const TemporaryDirectory directory;
    const std::string header = R"({"__metadata__":null})";
    const std::string bytes = static_cast<char>(header.size()) + std::string(7, '\0') + header;
    CHECK(SafetensorsReader(directory.write_file("w.safetensors", bytes)).get_metadata("format").empty());
}

}  // namespace
}  // namespace dorsal::test
