#pragma once

#include <set>

#include "dorsal/layers/extract.hpp"
#include "dorsal/models/stcnn_network.hpp"
#include "dorsal/store/checksum.hpp"

// A template matches its source clip almost perfectly. Model 3 pools templates by their source clips' labels, so its
// features on those clips would leak the labels. StcnnExtractor runs a model without that leak.

namespace dorsal {

/// Whether each of the model's groups pools templates of one label, as in model 3.
inline bool has_structured_groups(const Stcnn& model) {
    if (!model.groups) return false;
    const std::vector<TemplateOrigin> origins = model.origins();
    std::set<std::string> labels;
    for (const std::vector<Index>& group : model.groups->groups()) {
        const std::string& label = origins.at(group[0]).group;
        if (std::ranges::any_of(group, [&](Index index) { return origins.at(index).group != label; })) return false;
        labels.insert(label);
    }
    return labels.size() > 1;
}

namespace detail {

/// Returns the checksum of each clip's file, which is invariant to renaming, or of its name if the clip is not a file.
inline std::vector<std::uint64_t> compute_clip_checksums(std::span<const Clip> clips, int threads) {
    std::vector<std::uint64_t> checksums(clips.size());
    parallel_for(threads, std::ssize(clips), [&](Index clip, Index) {
        const std::string& name = clips[clip].name;
        std::error_code ignored_error;
        checksums[clip] = std::filesystem::is_regular_file(name, ignored_error) ? compute_file_checksum(name)
                                                                                : compute_checksum<char>(name);
    });
    return checksums;
}

}  // namespace detail

/// Stores the checksums of the source `clips` in `model`, so that StcnnExtractor identifies them under any name.
inline void record_source_clips(Stcnn& model, std::span<const Clip> clips, int threads = get_default_thread_count()) {
    const std::vector<std::uint64_t> checksums = detail::compute_clip_checksums(clips, threads);
    for (TemplateBank& bank : model.banks) {
        for (TemplateOrigin& origin : bank.origins) origin.clip_checksum = checksums.at(origin.clip);
    }
}

/// Runs a model on a set of clips. If it is model 3 and was sampled from any of them, each group excludes the templates
/// of one source clip: the input clip or, if the group has none from it, a random one. A group's response then has the
/// same distribution for its source clips as for others, unless they are truly similar. A group whose templates all
/// come from one clip cannot relate two clips, and excludes nothing.
template <Backend B>
class StcnnExtractor {
public:
    StcnnExtractor(const B& backend, const Stcnn& model, std::span<const Clip> clips)
        : clip_checksums_(has_structured_groups(model) ? detail::compute_clip_checksums(clips, backend.threads)
                                                       : std::vector<std::uint64_t>()),
          bank_groups_(plan_groups(model, clips)),
          network_(bank_groups_.empty()
                       ? make_network(backend, model)
                       : detail::make_stcnn_network(
                             backend, model, make_conv2_groups(model, template_groups(model, Grouping::none)))) {}

    /// As dorsal::extract, for the set's clips from `first_clip` on, or for edited versions of them.
    Matrix<float> extract_layer(const std::string& layer, std::span<const Clip> clips, Index first_clip = 0,
                                const Progress& progress = {}) const {
        const Network<B> network = network_.up_to(layer);
        Matrix<float> responses = extract(network, clips, progress);
        if (bank_groups_.empty() || clips.empty() || (layer != "groups" && layer != "features")) return responses;
        const Shapes maps = network.infer_output_shapes({get_padded_shape(network, clips[0])});
        Matrix<float> features;
        for (Index clip = 0; clip < responses.rows(); ++clip) {
            const std::vector<float> row =
                pool_groups(&responses(clip, 0), maps, clip_checksums_.at(first_clip + clip));
            features.resize(responses.rows(), std::ssize(row));
            features.row(clip) = matrix_view(row.data(), 1, features.cols());
        }
        return features;
    }

private:
    struct Group {
        Index index;                                           ///< The group's index in the model.
        std::map<std::uint64_t, std::vector<Index>> channels;  ///< Channels of the bank's map, by source clip checksum.
    };

    /// Returns the groups of each bank, or an empty vector if no templates need to be excluded.
    std::vector<std::vector<Group>> plan_groups(const Stcnn& model, std::span<const Clip> clips) const {
        if (!model.groups || clip_checksums_.empty()) return {};
        // Where a model has no checksums, its source clips are recognised by file name.
        std::map<Path, std::uint64_t> checksum_by_name;
        for (std::size_t clip = 0; clip < clips.size(); ++clip)
            checksum_by_name[Path(clips[clip].name).filename()] = clip_checksums_[clip];
        const auto get_source_checksum = [&](const TemplateOrigin& origin) {
            if (origin.clip_checksum != 0) return origin.clip_checksum;
            const auto entry = checksum_by_name.find(Path(origin.clip_name).filename());
            return entry != checksum_by_name.end() ? entry->second : static_cast<std::uint64_t>(origin.clip);
        };
        const std::vector<TemplateOrigin> origins = model.origins();
        const Labels banks = model.get_bank_labels();
        const Labels indices_in_bank = banks.instances();
        const std::set<std::uint64_t> input_checksums(clip_checksums_.begin(), clip_checksums_.end());
        std::vector<std::vector<Group>> bank_groups(model.banks.size());
        bool has_source_clip = false;
        Index group_count = 0;
        for (const std::vector<Index>& templates : model.groups->groups()) {
            Group& group = bank_groups[banks[templates[0]]].emplace_back(group_count);
            ++group_count;
            for (const Index index : templates) {
                if (banks[index] != banks[templates[0]])
                    fail("the templates of a group must have one size; templates {} and {} of group {} differ",
                         templates[0], index, group.index);
                const std::uint64_t source = get_source_checksum(origins[index]);
                group.channels[source].push_back(indices_in_bank[index]);
                has_source_clip = has_source_clip || input_checksums.contains(source);
            }
        }
        if (!has_source_clip) bank_groups.clear();
        return bank_groups;
    }

    static std::vector<Index> select_channels(const Group& group, std::uint64_t clip_checksum) {
        auto excluded = group.channels.find(clip_checksum);
        if (excluded == group.channels.end())
            excluded = std::next(group.channels.begin(),
                                 Random(Seed{clip_checksum}, group.index).generate_index(std::ssize(group.channels)));
        std::vector<Index> retained_channels;
        for (const auto& [source, channels] : group.channels) {
            if (source != excluded->first || group.channels.size() == 1) retained_channels.append_range(channels);
        }
        return retained_channels;
    }

    /// `responses` holds the concatenated `maps`, each frames x templates. All banks have the same number of maps.
    std::vector<float> pool_groups(const float* responses, const Shapes& maps, std::uint64_t clip_checksum) const {
        std::vector<float> pooled;
        for (Index map = 0; map < maps.size(); ++map) {
            std::vector<std::vector<Index>> selections;
            for (const Group& group : bank_groups_[map * std::ssize(bank_groups_) / maps.size()])
                selections.push_back(select_channels(group, clip_checksum));
            for (Index frame = 0; frame < maps[map].shape.time; ++frame) {
                for (const std::vector<Index>& channels : selections)
                    pooled.push_back(
                        responses[std::ranges::max(channels, {}, [&](Index channel) { return responses[channel]; })]);
                responses += maps[map].shape.channels;
            }
        }
        return pooled;
    }

    std::vector<std::uint64_t> clip_checksums_;
    std::vector<std::vector<Group>> bank_groups_;
    Network<B> network_;
};

}  // namespace dorsal
