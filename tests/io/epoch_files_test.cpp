#include "dorsal/io/recordings.hpp"
#include "support/reference_values.hpp"

namespace dorsal::test {
namespace {

/// Returns 3 trials x 2 channels x 4 samples.
Array make_epochs_array() {
    return {{3, 2, 4}, make_test_values(1, 24)};
}

Variable make_scalar_variable(const std::string& name, double value) {
    return {name, {{1, 1}, {value}}};
}

Epochs convert_to_epochs(std::vector<Variable> variables, const SampleTiming& sampling = {}) {
    return extract_epochs(variables, "s01.mat", sampling);
}

void check_epochs(const Epochs& epochs) {
    const Epochs expected_epochs(make_epochs_array(), {-0.01, 0, 0.01, 0.02});
    CHECK(epochs.times() == expected_epochs.times());
    REQUIRE(epochs.trials() == 3);
    CHECK(epochs.make_channel_time_matrix() == expected_epochs.make_channel_time_matrix());
}

TEST_CASE("An EEGLAB structure is channels x time x trials, with times in milliseconds") {
    check_epochs(convert_to_epochs({{"EEG.data", make_epochs_array().transposed({1, 2, 0})},
                                    {"EEG.icaact", make_epochs_array()},
                                    {"EEG.times", {{1, 4}, {-10, 0, 10, 20}}},
                                    make_scalar_variable("EEG.srate", 100),
                                    make_scalar_variable("EEG.nbchan", 2),
                                    make_scalar_variable("EEG.pnts", 4)}));
}

TEST_CASE("FieldTrip's dimord gives the axes, and its header and covariances are not epochs") {
    std::vector<Variable> variables{Variable::from_texts("data.dimord", {"chan_time_rpt"}),
                                    Variable::from_texts("data.label", {"Fz", "Cz"}),
                                    {"data.trial", make_epochs_array().transposed({1, 2, 0})},
                                    {"data.cov", make_epochs_array()},
                                    {"data.hdr.orig.chs(1).loc", {{2, 1}, {1, 2}}},
                                    {"data.hdr.orig.chs(2).loc", {{2, 1}, {3, 4}}},
                                    {"data.time", {{1, 4}, {-0.01, 0, 0.01, 0.02}}}};
    check_epochs(convert_to_epochs(variables));
    CHECK(convert_to_epochs(variables).get_channel_names() == std::vector<std::string>{"Fz", "Cz"});
    variables[0].texts = {"chan_freq_time"};
    CHECK_ERROR(InputError, convert_to_epochs(variables), "s01.mat", "dimord", "chan_freq_time");
}

TEST_CASE("Times that are implausible as seconds require a sampling rate") {
    std::vector<Variable> variables{{"data", make_epochs_array()}, {"times", {{4}, {-10, 0, 10, 20}}}};
    CHECK_ERROR(InputError, convert_to_epochs(variables), "s01.mat", "-10 to 20", "--rate");
    CHECK(convert_to_epochs(variables, {.rate = 100, .start = -0.01}).times()[2] == within_abs(0.01));
    variables.push_back(make_scalar_variable("sfreq", 100));
    check_epochs(convert_to_epochs(variables));
    variables.back() = make_scalar_variable("sfreq", 0.1);
    CHECK(convert_to_epochs(variables).times()[2] == 10);
    CHECK(convert_to_epochs({{"data", make_epochs_array()}, {"times", {{4}, {0, 2, 4, 6}}}}).times()[3] == 6);
}

TEST_CASE("Channels in different units are scaled to the most common unit") {
    const auto make_epochs = [](const std::vector<double>& amplitudes) {
        Array data{{2, std::ssize(amplitudes), 1}, amplitudes};
        for (const double amplitude : amplitudes) data.values.push_back(-amplitude);
        return Epochs(data, {0});
    };
    const Epochs mixed_epochs = make_epochs({1e-13, 1e-5, 2e-13, 3e-5, 3e-13});
    CHECK(mixed_epochs.get_screening().rescaled_count == 2);
    CHECK(mixed_epochs.patterns({0, 1})(0, 0) == 1e-13);
    CHECK(mixed_epochs.patterns({0, 1})(0, 3) == within_abs(6e-13, 1e-20));
    CHECK(make_epochs({1, 100, 1e4, 1e6}).get_screening().rescaled_count == 0);
    CHECK(make_epochs({1, 2, 1e-16}).get_screening().rescaled_count == 0);
}

TEST_CASE("FieldTrip's neighbours are matched to the channels by name") {
    const std::string file = get_fixture_path("neighbours.mat");
    CHECK(read_neighbours(file, 3)[0] == std::vector<Index>{0, 2});
    CHECK(read_neighbours(file, 3)[1] == std::vector<Index>{1});
    CHECK(read_neighbours(file, 3, {"B", "C", "A"})[1] == std::vector<Index>{1, 2});
    CHECK_ERROR(InputError, read_neighbours(file, 2), "neighbours.mat", "3 channel names", "2 channels");
    CHECK_ERROR(InputError, read_neighbours(file, 2, {"A", "E"}), "neighbours.mat", "\"E\"");
}

}  // namespace
}  // namespace dorsal::test
