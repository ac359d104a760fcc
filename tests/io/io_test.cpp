#include "dorsal/io.hpp"

#include "support/npy.hpp"

namespace dorsal::test {
namespace {

TEST_CASE("A manifest gives the same clips and labels in every CSV dialect") {
    const TemporaryDirectory directory;
    const std::string text = GENERATE(
        as<std::string>(), "file,action\nsub/a b.mp4,walk\n\u00e9.mp4,\"run, fast\"\n",
        "\ufefffile,action\r\nsub\\a b.mp4,walk\r\n\u00e9.mp4,\"run, fast\"",
        "file;action\rsub/a b.mp4;walk\r\u00e9.mp4;run, fast\r",
        "Action\tFILE\t\nwalk\tsub/a b.mp4\t\nrun, fast\t\u00e9.mp4\t\n",
        "My study, 2026\n\n,\" file \", action\n,sub/a b.mp4 , walk\u00a0\n,,\n\n,\u00e9.mp4, \"run, fast\"\n\n");
    const Manifest manifest(directory.write_file("clips.csv", text));
    CHECK(manifest.files() == std::vector{directory / "sub/a b.mp4", directory / "\u00e9.mp4"});
    CHECK(manifest.labels("action").names() == std::vector<std::string>{"walk", "run, fast"});
}

TEST_CASE("Errors in a manifest give the file, the row and the value") {
    const TemporaryDirectory directory;
    const auto read_actions = [&](const std::string& text) {
        return Manifest(directory.write_file("clips.csv", text)).labels("action");
    };
    CHECK_ERROR(InputError, read_actions("video,action\na,b\n"), "clips.csv", "\"file\"");
    CHECK_ERROR(InputError, read_actions("file,actor\na,b\n"), "\"action\"", "file, actor");
    CHECK_ERROR(InputError, read_actions("file,ACTION,Action\na,b,c\n"), "clips.csv", "\"ACTION\"", "\"Action\"");
    CHECK_ERROR(InputError, read_actions("file,action,action\na,b,c\n"), "clips.csv", "\"action\"");
    CHECK_ERROR(InputError, read_actions("file,action\n"), "clips.csv", "row 1");
    CHECK_ERROR(InputError, read_actions("file,action\r\n\r\na,walk\r\nb\r\n"), "row 4", "\"action\"");
    CHECK_ERROR(InputError, read_actions("file,action\na,run, fast\n"), "row 2", "3 cells");
    CHECK_ERROR(InputError, read_actions("file,action\na,\"walk\nb,run\n"), "clips.csv", "row 2");
    CHECK_ERROR(InputError, read_actions("file,action\na,walk\nb,Walk\n"), "\"walk\"", "row 3", "\"Walk\"");
    CHECK_ERROR(InputError, read_actions("file,action\na,walk\nb,walk.\n"), "\"walk\"", "row 3", "\"walk.\"");
    CHECK(read_actions("file,action\na,caf\u00e9\nb,cafe\u0301\n").categories() == 1);
    CHECK_ERROR(InputError, read_actions("file,action\na,caf\xe9\n"), "clips.csv", "UTF-8");
}

TEST_CASE("The exact name of a column takes precedence over its other spellings") {
    const TemporaryDirectory directory;
    const Table events(directory.write_file("events.tsv", "onset\tTrialType\ttrial_type\n0\t1\twalk\n"), "onset");
    CHECK(events.column("trial_type") == std::vector<std::string>{"walk"});
    CHECK(events.get_cell(0, "trial_type") == "walk");
    CHECK(events.get_cell(0, "TrialType") == "1");
    CHECK_ERROR(InputError, events.get_cell(0, "trial type"), "events.tsv", "\"TrialType\"", "\"trial_type\"");
}

TEST_CASE("An integer with and without a decimal point is one category") {
    const TemporaryDirectory directory;
    const Table trials(directory.write_file("trials.csv", "run\n1.0\n1\n01\n2.0\n"), "run");
    CHECK(trials.labels("run").names() == std::vector<std::string>{"1", "01", "2.0"});
}

TEST_CASE("A thousands separator in a column of numbers is an error") {
    const TemporaryDirectory directory;
    const auto read_onsets = [&](const std::string& text) {
        return Table(directory.write_file("events.tsv", "onset\tduration\n" + text), "onset").numbers("onset");
    };
    CHECK_ERROR(InputError, read_onsets("0.5\t1\n1,300\t1\n"), "events.tsv", "\"onset\"", "row 3", "\"1,300\"");
    CHECK_ERROR(InputError, read_onsets("900\t1\n1,300\t1\n"), "events.tsv", "\"onset\"", "row 3", "\"1,300\"");
    CHECK(read_onsets("0,5\t1\n1,300\t1\n2\t1\n") == std::vector{0.5, 1.3, 2.0});
}

TEST_CASE("RDMs are read singly or stacked, square or as vectors") {
    const TemporaryDirectory directory;
    const auto read_pairs = [&](const std::string& shape, const std::vector<double>& values) {
        std::vector<double> pairs;
        for (const Rdm& rdm : read_rdms(directory.write_file("r.npy", make_npy_bytes(shape, values))))
            pairs.insert(pairs.end(), rdm.values().begin(), rdm.values().end());
        return pairs;
    };
    const std::vector<double> one_rdm{1, 2, 3};
    const std::vector<double> two_rdms{1, 2, 3, 4, 5, 6};
    const std::vector<double> three_rdms{1, 2, 3, 4, 5, 6, 7, 8, 9};
    CHECK(read_pairs("(3,)", one_rdm) == one_rdm);
    CHECK(read_pairs("(3, 1)", one_rdm) == one_rdm);
    CHECK(read_pairs("(3, 3)", {0, 1, 2, 1, 0, 3, 2, 3, 0}) == one_rdm);
    CHECK(read_pairs("(3, 3)", {NAN, 1, 2, 1, NAN, 3, 2, 3, NAN}) == one_rdm);
    CHECK(read_pairs("(3, 3)", three_rdms) == three_rdms);
    CHECK(read_pairs("(2, 3)", two_rdms) == two_rdms);
    CHECK(read_pairs("(2, 3, 3)", {0, 1, 2, 1, 0, 3, 2, 3, 0, 0, 4, 5, 4, 0, 6, 5, 6, 0}) == two_rdms);
    CHECK(read_pairs("(3, 3, 2)", {0, 0, 1, 4, 2, 5, 1, 4, 0, 0, 3, 6, 2, 5, 3, 6, 0, 0}) == two_rdms);
    CHECK_ERROR(InputError, read_pairs("(3, 3)", {0, 1, 2, 0, 0, 3, 0, 0, 0}), "r.npy", "symmetric");
    CHECK_ERROR(UndefinedStatisticError, read_pairs("(2, 3)", {1, 2, 3, 4, INFINITY, 6}), "r.npy: RDM 2", "1 and 3");
    CHECK(read_pairs("(3, 3)", {0, NAN, NAN, 1, 0, NAN, 2, 3, 0}) == one_rdm);
    CHECK(read_pairs("(3, 3, 3)", {0, 0, 0, 1, 4, 7, 2, 5, 8, 1, 4, 7, 0, 0, 0, 3, 6, 9, 2, 5, 8, 3, 6, 9, 0, 0, 0}) ==
          three_rdms);
    CHECK(read_pairs("(3, 3)", {0.5, 1, 2, 1, 0.7, 3, 2, 3, 0.6}) == one_rdm);
    CHECK(read_pairs("(3, 3)", {0, -1, -2, -1, 0, -3, -2, -3, 0}) == std::vector<double>{-1, -2, -3});
    CHECK_ERROR(InputError, read_pairs("(3, 3)", {1, 0.2, -0.4, 0.2, 1, 0.9, -0.4, 0.9, 1}), "r.npy", "similarity");
    CHECK_ERROR(InputError, read_pairs("(3, 2)", two_rdms), "r.npy", "3 x 2");
}

TEST_CASE("Records and dates are reported by type, so that an archive's other arrays can be read") {
    const TemporaryDirectory directory;
    std::string records = make_npy_bytes("(1,)", {1.0}, "('a', '<f8')");
    records.replace(records.find("'('"), 14, "[('a', '<f8')]");
    CHECK(read_variables(directory.write_file("r.npy", records))[0].content_description == "records");
    CHECK_ERROR(InputError, read_npy(directory / "r.npy"), "r.npy", "|V");
    CHECK(
        read_variables(directory.write_file("d.npy", make_npy_bytes("(1,)", {1.0}, "<M8[s]")))[0].content_description ==
        "dates or durations");
}

TEST_CASE("Every string of a variable is written") {
    const TemporaryDirectory directory;
    const Path file = directory / GENERATE("v.npz", "v.mat", "v.h5");
    const std::vector<std::string> labels{"walk", "run"};
    write_atomically({make_variables_file(file, {Variable::from_texts("labels", labels)})});
    CHECK(find_labels(read_variables(file)) == labels);
}

}  // namespace
}  // namespace dorsal::test
