#include "dorsal/data/alignment.hpp"

#include "dorsal/data/rdm_set.hpp"
#include "dorsal/data/stimulus_set.hpp"
#include "support/catch.hpp"

namespace dorsal::test {
namespace {

using Names = std::vector<std::string>;

RdmSet make_rdm_set(const std::string& source, const std::vector<double>& values, const Names& labels) {
    RdmSet set;
    set.append_rdm(Rdm(values, labels), source, source);
    return set;
}

TEST_CASE("Numeric labels match by value, unless one list spells a number twice") {
    CHECK(align_labels({"2.0", "01", "x", "y"}, {"x", "1", "2"}) == std::vector<Index>{2, 1, 0, no_match});
    CHECK(align_labels({"01", "1"}, {"1", "2"}) == std::vector<Index>{no_match, 0});
    CHECK(align_labels({"1.0", "01"}, {"1", "01"}) == std::vector<Index>{no_match, 1});
    CHECK(align_labels({"nan", "inf"}, {"NAN", "infinity"}) == std::vector<Index>{no_match, no_match});
}

TEST_CASE("RDMs are aligned by label, and by position only without usable labels") {
    RdmSet data = make_rdm_set("data.csv", {12, 13, 23}, {"1", "2", "3"});
    RdmSet model = make_rdm_set("model.csv", {13, 23, 12}, {"3.0", "1.0", "2.0"});
    CHECK(align_conditions({&data, &model}).unlabelled_sources.empty());
    CHECK(std::ranges::equal(model.rdms[0].values(), data.rdms[0].values()));

    RdmSet named = make_rdm_set("named.npz", {4, 5, 6}, {"c", "a", "b"});
    CHECK(align_conditions({&data, &named}).unlabelled_sources == Names{"data.csv"});
    CHECK(gather_conditions(data.rdms[0], {"c", "a"})(0, 1) == 12);

    RdmSet numbered = make_rdm_set("numbered.npz", {1, 2, 3}, {"1", "2", "3"});
    CHECK_ERROR(InputError, align_conditions({&named, &numbered}), "numbered.npz", "named.npz", "\"1\"");

    RdmSet reordered = make_rdm_set("reordered.npz", {4, 5, 6}, {"a", "b", "c"});
    RdmSet unlabelled = make_rdm_set("plain.npy", {1, 2, 3}, {});
    CHECK_ERROR(InputError, align_conditions({&named, &reordered, &unlabelled}), "plain.npy", "reordered.npz");

    RdmSet from_zero = make_rdm_set("zero.csv", {1, 2, 3}, {"0", "1", "2"});
    CHECK_ERROR(InputError, align_conditions({&model, &from_zero}, true), "zero.csv", "model.csv");
}

TEST_CASE("Intersected RDMs have missing pairs for the conditions that they lack") {
    RdmSet first = make_rdm_set("a.npz", {1, 2, 3}, {"a", "b", "c"});
    RdmSet second = make_rdm_set("b.npz", {4, 5, 6}, {"d", "c", "b"});
    CHECK(align_conditions({&first, &second}, true).labels == Names{"a", "b", "c", "d"});
    CHECK(second.rdms[0](1, 2) == 6);
    CHECK(second.rdms[0].get_missing_count() == 3);
}

TEST_CASE("An unlabelled model needs an explicit order where alphabetical and natural order differ") {
    const Labels conditions = Labels{"img2", "img10", "img1", "img1"}.sorted();
    const auto align_model = [&](const std::string& order) {
        RdmSet models = make_rdm_set("model.npy", {1, 2, 3}, {});
        align_models_to_conditions(models, conditions, "s01.npz", order);
        return gather_conditions(models.rdms[0], {"img1", "img2"})(0, 1);
    };
    CHECK(align_model("natural") == 1);
    CHECK(align_model("alphabetical") == 2);
    CHECK_ERROR(InputError, align_model(""), "model.npy", "img2", "img10", "--model-order");
}

TEST_CASE("A stimulus set intersects with other labels only on request") {
    const StimulusSet stimuli({"1", "2", "3", "4"});
    const Names labels{"4.0", "rest", "1.0", "2.0"};
    CHECK(stimuli.find_row_indices(4, labels, {.intersects = true}) == std::vector<Index>{2, 3, no_match, 0});
    CHECK_ERROR(InputError, stimuli.find_row_indices(4, labels), "rest");
    CHECK_ERROR(InputError, stimuli.find_row_indices(2, {"2", "x"}, {.intersects = true}), "3");
}

}  // namespace
}  // namespace dorsal::test
