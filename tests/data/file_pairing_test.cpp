#include "dorsal/data/file_pairing.hpp"

#include "support/catch.hpp"

namespace dorsal::test {
namespace {

using FileNames = std::vector<std::string>;

TEST_CASE("Files are paired by the parts of their names that vary") {
    const auto [reference_files, expected] = GENERATE(table<FileNames, FileNames>({
        {{"sub-01_run-1_bold.nii", "sub-01_run-10_bold.nii", "sub-01_run-2_bold.nii"},
         {"sub-01_run-01_events.tsv", "sub-01_run-10_events.tsv", "sub-01_run-02_events.tsv"}},
        {{"bold1.nii.gz", "bold2.nii"}, {"events_1.tsv", "events_2.tsv"}},
        {{"ses-1_run-2.nii", "ses-2_run-1.nii"}, {"run-2_ses-1.tsv", "run-1_ses-2.tsv"}},
        {{"sub-01/sub-01_meg.npz", "sub-02/sub-02_meg.npz"}, {"s1.csv", "s2.csv"}},
        {{"s1/a/scores.nii", "s2/a/scores.nii"}, {"s1/b/scores.nii", "s2/b/scores.nii"}},
        {{"task-faces_dir-AP.nii", "task-houses_dir-PA.nii"}, {"Faces.tsv", "Houses.tsv"}},
        {{"pilot1.nii", "main1.nii", "main2.nii"}, {"pilot1.tsv", "main1.tsv", "main2.tsv"}},
    }));
    CHECK(pair_files(reference_files, expected) == expected);
    CHECK(pair_files(reference_files, FileNames(expected.rbegin(), expected.rend())) == expected);
}

TEST_CASE("Files keep their order if their names do not pair them") {
    const FileNames files =
        GENERATE(FileNames{"e.tsv", "e.tsv", "e.tsv"}, FileNames{"c.tsv", "a.tsv", "b.tsv"},
                 FileNames{"log0.tsv", "log1.tsv", "log2.tsv"}, FileNames{"log17.tsv", "log12.tsv", "log15.tsv"},
                 FileNames{"order2.tsv", "order1.tsv", "order2.tsv"});
    CHECK(pair_files({"run1.nii", "run2.nii", "run3.nii"}, files) == files);
}

TEST_CASE("Files whose names contradict each other are not paired") {
    const FileNames runs{"run1.nii", "run2.nii", "run3.nii"};
    CHECK_ERROR(InputError, pair_files(runs, {"run1.tsv", "run2.tsv", "run4.tsv"}), "run3.nii", "run4.tsv");
    CHECK_ERROR(InputError, pair_files(runs, {"run1.tsv", "run1.tsv", "run3.tsv"}), "run1.nii", "2 of");
    CHECK_ERROR(InputError, pair_files(runs, {"log1.tsv", "log3.tsv", "log4.tsv"}), "run2.nii", "log4.tsv");
    CHECK_ERROR(InputError, pair_files({"sub-1.nii", "sub-2.nii"}, {"sub-3.nii", "sub-4.nii"}), "sub-1.nii");
    CHECK_ERROR(InputError, pair_files({"ann.nii", "bob.nii"}, {"ann.csv", "eve.csv"}), "bob.nii", "eve.csv");
    CHECK_ERROR(InputError, pair_files(runs, {"run1.tsv"}), "3 files", "got 1");
}

}  // namespace
}  // namespace dorsal::test
