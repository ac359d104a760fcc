// Each of dorsal's own parsers receives mutated files, and must return or throw an Error.
// DORSAL_FUZZ_ROUNDS sets the number of mutated files for each parser. The sanitize preset also detects memory errors.

#include "dorsal/io.hpp"
#include "dorsal/io/motions.hpp"
#include "dorsal/store/safetensors.hpp"
#include "dorsal/study/file_patterns.hpp"
#include "dorsal/study/study_file.hpp"
#include "support/files.hpp"
#include "support/motion_files.hpp"
#include "support/npy.hpp"

namespace dorsal::test {
namespace {

std::string mutate_text(std::string text, Random& random) {
    const std::array<std::string, 16> tokens{"-1",
                                             "0",
                                             "99999999999",
                                             "1e308",
                                             "nan",
                                             "\"",
                                             "{",
                                             "}",
                                             "[",
                                             "\n",
                                             ",",
                                             " ",
                                             "end",
                                             "\xff\xff\xff\x7f",
                                             std::string(4, '\0'),
                                             "*"};
    for (Index remaining_mutations = 1 + random.generate_index(3); remaining_mutations > 0 && !text.empty();
         --remaining_mutations) {
        const Index offset = random.generate_index(std::ssize(text));
        const std::string& token = tokens[random.generate_index(std::ssize(tokens))];
        const Index mutation_type = random.generate_index(6);
        if (mutation_type == 0) text[offset] = static_cast<char>(random.generate_index(256));
        if (mutation_type == 1) text.erase(offset, 1 + random.generate_index(12));
        if (mutation_type == 2) text.insert(offset, token);
        if (mutation_type == 3) text.replace(offset, token.size(), token);
        if (mutation_type == 4)
            text.insert(offset, text.substr(random.generate_index(std::ssize(text)), random.generate_index(40)));
        if (mutation_type == 5 && random.generate_index(3) == 0) text.resize(offset);
    }
    return text;
}

TEST_CASE("Mutated files never crash a parser") {
    const TemporaryDirectory directory;
    const char* rounds_variable = std::getenv("DORSAL_FUZZ_ROUNDS");
    const Index round_count = rounds_variable != nullptr ? std::stol(rounds_variable) : 600;
    const auto fuzz_parser = [&](const std::string& name, const std::string& valid_content,
                                 const std::function<void(const Path&)>& parse_file) {
        parse_file(directory.write_file(name, valid_content));
        Index error_count = 0;
        for (Index round = 0; round < round_count; ++round) {
            Random random(Seed{9}, round);
            INFO(name << ", round " << round);
            try {
                parse_file(directory.write_file(name, mutate_text(valid_content, random)));
            } catch (const Error&) {
                ++error_count;
            } catch (const std::exception& error) {
                FAIL_CHECK(error.what());
            }
        }
        directory.write_file(name, valid_content);
        CHECK(error_count > 0);
    };
    fuzz_parser("a.npy", make_npy_bytes("(2, 3)", std::vector<double>(6, 1)),
                [](const Path& path) { read_rdms(path); });
    fuzz_parser("a.csv", ",a,b,c\na,0,1,2\nb,1,0,\"3\"\nc,2,3,0\n", [](const Path& path) { read_rdms(path); });
    fuzz_parser("b.csv", "Title\nfile;actor\n\"a b.mp4\";ann\nc.mp4;bo\n",
                [](const Path& path) { StimulusSet::from_table(Manifest(path)); });
    fuzz_parser("a.bvh", small_bvh, [](const Path& path) {
        stimuli::convert_to_motion(stimuli::read_bvh(path), stimuli::JointIndices(13, 2));
    });
    directory.write_file("a.amc", small_amc);
    for (const auto& [name, valid_content] : {std::pair("a.asf", small_asf), std::pair("a.amc", small_amc)})
        fuzz_parser(name, valid_content,
                    [&](const Path&) { stimuli::read_amc(directory / "a.amc", directory / "a.asf"); });
    write_volume(directory / "a.nii", {Geometry::make_regular({2, 2, 2}), Matrix<double>::Ones(2, 8)});
    fuzz_parser("a.nii", read_file(directory / "a.nii"), [](const Path& path) { read_volume(path); });
    std::ostringstream tensors;
    const std::vector<float> values(6, 1);
    write_safetensors(tensors, {NamedTensor::from_values<float>("w", {2, 3}, values)}, {{"format", "x"}});
    fuzz_parser("a.safetensors", tensors.str(), [](const Path& path) {
        read_safetensors(path, [](SafetensorsReader<>& file) { return file.read("w", {2, 3}); });
    });
    fuzz_parser("a.toml", read_file(Path(EXAMPLES) / "study/study.toml"), [](const Path& path) {
        study::Diagnostics diagnostics;
        study::read_study(path, diagnostics);
        diagnostics.throw_if_errors("it");
    });
    fuzz_parser("pattern", "{subject}.n*:x",
                [&](const Path& path) { study::find_files(directory / "", "./" + read_file(path)); });
}

}  // namespace
}  // namespace dorsal::test
