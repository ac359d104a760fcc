#pragma once

#include "dorsal/io/distinct_inputs.hpp"
#include "dorsal/io/recordings.hpp"
#include "dorsal/io/regions.hpp"

namespace dorsal {

/// How an array file is read: `automatic` takes three axes for epochs, and `patterns` flattens them.
enum class ArrayLayout { automatic, patterns, epochs };

/// The files of one recording, and the voxels or times to use.
struct DatasetSource {
    std::vector<std::string> files{};  ///< NIfTI images, or one array.
    RegionSelection region{};
    SampleTiming timing{};
    Windowing windowing{};
    std::vector<double> between{};  ///< The start and end of a single window, in seconds, in place of `windowing`.
    ArrayLayout layout = ArrayLayout::automatic;
};

/// The axes of a recording, without its values.
struct DatasetHeader {
    Index trial_count = 0;
    std::vector<Index> extents{};       ///< Of an array of patterns, as stored.
    std::vector<std::string> labels{};  ///< Of the trials, if the file has any.
    std::string label_error{};     ///< Why the file's labels cannot be read. It matters only without a trial table.
    std::vector<Range> windows{};  ///< For epochs, in samples.
    std::vector<double> times{};   ///< The midpoints of `windows`, in seconds.

    static void visit_fields(auto& self, const auto& visit) {
        visit(self.trial_count, self.extents, self.labels, self.label_error, self.windows, self.times);
    }
};

/// Trials x usable channels.
struct ScreenedPatterns {
    Matrix<double> values;
    ChannelScreening screening;
};

/// One recording: images, an array of patterns, or epochs.
struct Dataset {
    std::string name;
    DatasetHeader header{};
    std::optional<Mask> mask{};
    std::optional<Epochs> epochs{};
    Matrix<double> channels_by_trials{};  ///< Empty if `epochs` is set.

    const char* get_channel_noun() const { return mask ? "voxels" : "channels"; }

    /// Keeps the trials `rows`, which are in ascending order.
    void retain_trials(const std::vector<Index>& rows) {
        if (std::ssize(rows) == header.trial_count) return;
        header.trial_count = std::ssize(rows);
        if (epochs) {
            epochs->retain_trials(rows);
        } else {
            channels_by_trials = channels_by_trials(Eigen::all, rows).eval();
        }
    }

    /// Excludes channels that are constant or not finite. For epochs, the patterns are those of the first window.
    ScreenedPatterns extract_patterns() const {
        if (epochs) return {epochs->patterns(header.windows.at(0)), epochs->get_screening()};
        const ChannelScreening screening =
            with_error_context(name, [&] { return ChannelScreening::screen_channels(channels_by_trials); });
        return {select_rows(channels_by_trials, screening.usable_channels).transpose(), screening};
    }
};

/// Throws if `region` has a mask or a localiser. Call it for a `file` that is not a NIfTI image.
inline void reject_region_selection(const RegionSelection& region, const std::string& file) {
    if (!region.mask.empty() || !region.localiser.empty())
        fail("{}: --mask and --localiser require a NIfTI image, and this file is not read as one", file);
}

inline std::optional<Volume> read_optional_volume(const std::string& file) {
    return file.empty() ? std::nullopt : std::optional(read_volume(file));
}

namespace detail {

/// GLMsingle stores its estimates with trials on the last axis.
inline bool has_trials_last(const ArraySource& source) {
    return source.variable == "betasmd" || source.variable == "modelmd";
}

inline Dataset read_array_dataset(const DatasetSource& source) {
    const ArraySource file(source.files[0]);
    std::vector<Variable> variables = read_variables(file);
    Dataset dataset{file.name};
    DatasetHeader& header = dataset.header;
    try {
        header.labels = find_labels(variables);
    } catch (const InputError& error) {
        header.label_error = error.what();
    }
    if (source.layout == ArrayLayout::epochs ||
        (source.layout == ArrayLayout::automatic && has_epochs(variables, file))) {
        const Epochs& epochs = dataset.epochs.emplace(extract_epochs(variables, file, source.timing));
        header.trial_count = epochs.trials();
        header.windows = with_error_context(file.name, [&] {
            return source.between.empty() ? epochs.windows(source.windowing)
                                          : std::vector{epochs.samples_between(source.between[0], source.between[1])};
        });
        header.times = epochs.get_window_midpoints(header.windows);
        return dataset;
    }
    const Array array = array_in(variables, file);
    dataset.channels_by_trials = with_error_context(file.name, [&]() -> Matrix<double> {
        const auto rows = array.rows();
        if (!has_trials_last(file)) return rows.transpose();
        return matrix_view(rows.data(), rows.size() / array.extents.back(), array.extents.back());
    });
    header.extents = array.extents;
    header.trial_count = dataset.channels_by_trials.cols();
    return dataset;
}

}  // namespace detail

inline Dataset read_dataset(const DatasetSource& source) {
    const std::string& name = source.files.at(0);
    if (is_nifti(name) && source.layout != ArrayLayout::epochs) {
        require_distinct_recordings(source.files, "image");
        Dataset dataset{.name = name, .mask = read_region(source.region, name)};
        dataset.channels_by_trials = read_voxels({source.files.begin(), source.files.end()}, *dataset.mask, name);
        dataset.header.trial_count = dataset.channels_by_trials.cols();
        return dataset;
    }
    if (source.files.size() > 1)
        fail("{}: multiple data files must be NIfTI images; got {} files of another format", name, source.files.size());
    reject_region_selection(source.region, name);
    return detail::read_array_dataset(source);
}

}  // namespace dorsal
