#include "dorsal/io/events.hpp"

#include "support/files.hpp"

namespace dorsal::test {
namespace {

Events parse_events(const std::string& text) {
    const TemporaryDirectory directory;
    return read_events(directory.write_file("events.csv", text));
}

Confounds parse_confounds(const std::string& text, const std::vector<std::string>& columns = {}) {
    const TemporaryDirectory directory;
    return read_confounds(directory.write_file("confounds.csv", text), columns);
}

TEST_CASE("An event without a label has no condition") {
    const Events events = parse_events("onset,duration,trial_type\n1,2,n/a\n5,2,a\n9,n/a,\n");
    CHECK(events.conditions.names() == std::vector<std::string>{"a"});
    CHECK(events.timing.at(0).onset == 5);
    REQUIRE(events.unlabelled.size() == 2);
    CHECK(events.unlabelled[1].duration == 0);
    CHECK_ERROR(InputError, parse_events("onset,duration,trial_type\n1,2,n/a\n"), "events.csv", "trial_type", "n/a");
}

TEST_CASE("A missing duration is an impulse, unless its condition has durations") {
    CHECK(parse_events("onset,duration,trial_type\n1,2,a\n5,n/a,press\n").timing.at(1).duration == 0);
    CHECK_ERROR(InputError, parse_events("onset,duration,trial_type\n1,2,a\n5,n/a,a\n"), "events.csv", "5 s", "\"a\"");
    CHECK_ERROR(InputError, parse_events("onset,duration,trial_type\n1,n/a,a\n5,long,b\n"), "row 3", "\"long\"");
    CHECK_ERROR(InputError, parse_events("onset,trial_type\n1,a\n"), "events.csv", "\"duration\"");
}

TEST_CASE("The modulation of an event is its amplitude") {
    const std::string header = "onset,duration,trial_type,modulation\n";
    const Events events = parse_events(header + "1,2,a,3\n5,2,n/a,n/a\n");
    CHECK(events.timing.at(0).amplitude == 3);
    CHECK(events.unlabelled.at(0).amplitude == 1);
    CHECK_ERROR(InputError, parse_events(header + "1,2,a,-0.5\n"), "events.csv", "modulation", "-0.5");
    CHECK_ERROR(InputError, parse_events(header + "1,2,a,n/a\n"), "events.csv", "modulation");
}

TEST_CASE("The head-motion confounds are selected in any spelling") {
    const std::string names = GENERATE("TRANS_X,TRANS_Y,TRANS_Z,ROT_X,ROT_Y,ROT_Z", "X,Y,Z,RotX,RotY,RotZ",
                                       "Trans X,Trans Y,Trans Z,Rot X,Rot Y,Rot Z");
    const Confounds confounds = parse_confounds("CSF," + names + "\n100,1,2,3,4,5,6\n");
    CHECK(join(confounds.names, ",") == names);
    CHECK(confounds.values.sum() == 21);
}

TEST_CASE("A requested confound is found by its exact name first") {
    const std::string text = "CSF,csf,dvars\n1,2,3\n4,5,n/a\n";
    CHECK(parse_confounds(text, {"csf"}).values(0, 0) == 2);
    CHECK_ERROR(InputError, parse_confounds(text, {"Csf"}), "confounds.csv", "2 columns", "\"Csf\"");
    CHECK_ERROR(InputError, parse_confounds(text, {"gm"}), "confounds.csv", "\"gm\"");
    CHECK_ERROR(InputError, parse_confounds(text), "confounds.csv", "\"dvars\"", "volume 2");
}

TEST_CASE("Confounds without a header are numbered") {
    CHECK(join(parse_confounds("0.5,1.5\n2.5,3.5\n").names) == "1, 2");
}

}  // namespace
}  // namespace dorsal::test
