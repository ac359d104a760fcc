// Decodes object identity across positions from monkey inferior temporal cortex. The data are the 132 neurons of
// Zhang et al. (2011), as NeuroDecodeR distributes them: 7 objects in 3 positions.

#include <dorsal/brain/time_course.hpp>
#include <dorsal/io/arrays.hpp>
#include <iostream>
#include <set>

using namespace dorsal;

constexpr Index repeats = 18;
constexpr Index trials = repeats * 7 * 3;
constexpr Index milliseconds = 1000;

int main(int argc, char** argv) try {
    if (argc != 2) fail("Usage: dorsal_zhang_desimone RASTER_FOLDER");
    const std::set<Path> files(std::filesystem::directory_iterator(argv[1]), {});

    // The neurons were recorded on different days, so their trials are matched by label into one population.
    Array spikes{{std::ssize(files), trials, milliseconds}, {}};
    Labels objects;
    Labels positions;
    for (const Path& file : files) {
        std::vector<Variable> variables = read_variables(file);
        const Labels object(texts_in(variables, "raster_labels.stimulus_ID"));
        const Labels position(texts_in(variables, "raster_labels.stimulus_position"));
        std::vector<Index> selected_trials;
        for (const std::vector<Index>& condition_trials : object.crossed_with(position).sorted().members()) {
            for (Index repeat = 0; repeat < repeats; ++repeat) selected_trials.push_back(condition_trials.at(repeat));
        }
        const Matrix<double> raster =
            select_rows<double>(array_in(variables, file.string() + ":raster_data").rows(), selected_trials);
        spikes.values.insert(spikes.values.end(), raster.data(), raster.data() + raster.size());
        objects = object.select(selected_trials);
        positions = position.select(selected_trials);
    }
    const Epochs epochs(spikes.transposed({1, 0, 2}), Epochs::times_from(-0.5, 1000, milliseconds));

    // Leave out one repetition. Train at one position, and test there or at another.
    const std::vector<Fold> folds = hold_out(objects.crossed_with(positions).instances());
    for (const double start : {0.1, -0.4}) {
        const Matrix<double> spike_counts = epochs.patterns(epochs.samples_between(start, start + 0.3));
        double same_position_accuracy = 0;
        double cross_position_accuracy = 0;
        for (const std::string& train_position : positions.names()) {
            for (const std::string& test_position : positions.names()) {
                const double accuracy =
                    decode(spike_counts, objects, transfer(folds, positions, {train_position}, {test_position}),
                           {NearestCorrelation{}})
                        .accuracy;
                if (train_position == test_position) {
                    same_position_accuracy += accuracy / 3;
                } else {
                    cross_position_accuracy += accuracy / 6;
                }
            }
        }
        std::cout << "From " << start << " s, same position: " << same_position_accuracy << '\n';
        std::cout << "From " << start << " s, other position: " << cross_position_accuracy << '\n';
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
