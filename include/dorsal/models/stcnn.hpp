#pragma once

#include "dorsal/core/clip.hpp"
#include "dorsal/models/tacchetti.hpp"

namespace dorsal {

/// The location in Pool1's output from which a template was sampled.
struct TemplateOrigin {
    Index clip = 0;  ///< An index into the source clips.
    std::string clip_name{};
    std::string group{};
    Index band = 0;
    Index frame = 0;
    Index row = 0;
    Index column = 0;
    std::uint64_t clip_checksum = 0;  ///< 0 unless record_source_clips has set it.

    bool operator==(const TemplateOrigin&) const = default;
};

/// The templates of one size.
struct TemplateBank {
    static constexpr Index channels = 3 * GaborTuning{}.count();

    Window window{};
    std::vector<float> values{};  ///< count x time x rows x columns x channels.
    std::vector<TemplateOrigin> origins{};

    Index count() const { return std::ssize(origins); }
    Index get_template_size() const { return window.count_cells() * channels; }
    std::vector<Index> get_extents() const { return {count(), window.time, window.space, window.space, channels}; }
};

/// Models 1, 2 and 3.
enum class Grouping { none, unstructured, structured };

inline const std::vector<std::string> grouping_names{"none", "unstructured", "structured"};

/// Alternative interpretations of details that the paper does not specify. docs/models.md explains each.
struct Variant {
    Envelope envelope = Envelope::adelson_bergen;
    double wavelength_per_sigma = GaborTuning{}.wavelength_per_sigma;
    Match conv1 = Match::normalised;
    bool pad_conv1 = true;
    bool pad_conv2 = false;
    bool separate_bands = false;  ///< This pads Conv2, so that every template fits both.
    bool sparse = false;          ///< Templates keep only the strongest channel of each cell.
    double radial_width = 0;      ///< If not 0, Conv2 gives HMAX's Gaussian, of this width for the smallest templates.

    GaborTuning make_gabor_tuning() const {
        return {.wavelength_per_sigma = wavelength_per_sigma, .envelope = envelope};
    }
    bool is_conv2_padded() const { return pad_conv2 || separate_bands; }
    bool is_masked(Match conv2) const { return radial_width > 0 || (sparse && conv2 == Match::normalised); }

    void validate() const {
        if (!(wavelength_per_sigma > 0 && radial_width >= 0 && std::isfinite(wavelength_per_sigma + radial_width)))
            fail(
                "wavelength_per_sigma must be > 0 and radial_width >= 0, both finite; got wavelength_per_sigma={:g}, "
                "radial_width={:g}",
                wavelength_per_sigma, radial_width);
        if (static_cast<std::size_t>(envelope) >= envelope_names.size() ||
            (conv1 != Match::normalised && conv1 != Match::plain))
            fail("variant.envelope must be from 0 to {} and variant.conv1 0 or 1; got envelope={}, conv1={}",
                 envelope_names.size() - 1, static_cast<int>(envelope), static_cast<int>(conv1));
    }

    /// Calls `visit(key, field)` on each field. Serialisation and parsing share this list.
    template <class Self, class Visitor>
    static void visit_fields(Self& variant, const Visitor& visit) {
        visit("envelope", variant.envelope);
        visit("wavelength_per_sigma", variant.wavelength_per_sigma);
        visit("conv1", variant.conv1);
        visit("pad_conv1", variant.pad_conv1);
        visit("pad_conv2", variant.pad_conv2);
        visit("separate_bands", variant.separate_bands);
        visit("sparse", variant.sparse);
        visit("radial_width", variant.radial_width);
    }
};

/// A fixed-template model as data: all that is needed to compute its features again.
struct Stcnn {
    std::array<TemplateBank, 3> banks{};
    Preparation preparation{};
    Match match = Match::normalised;        ///< Conv2's response.
    bool mirror = false;                    ///< Whether each template is pooled with its left-right mirror image.
    std::optional<ChannelGroups> groups{};  ///< Template indices, counted across the banks. Empty in model 1.
    Variant variant{};

    std::vector<TemplateOrigin> origins() const {
        std::vector<TemplateOrigin> all_origins;
        for (const TemplateBank& bank : banks)
            all_origins.insert(all_origins.end(), bank.origins.begin(), bank.origins.end());
        return all_origins;
    }

    /// Returns the bank index of each template.
    Labels get_bank_labels() const {
        std::vector<Index> bank_indices;
        for (Index bank = 0; bank < std::ssize(banks); ++bank)
            bank_indices.insert(bank_indices.end(), banks[bank].count(), bank);
        return Labels(bank_indices);
    }
};

/// Groups the templates in `template_indices`. A structured group holds templates of one size and origin group, such as
/// an actor and action. Unstructured groups are a random permutation of the same templates, within each size.
inline ChannelGroups template_groups(const Stcnn& model, Grouping grouping, const std::vector<Index>& template_indices,
                                     Seed seed = {}) {
    std::vector<std::string> names;
    for (const TemplateOrigin& origin : model.origins()) names.push_back(origin.group);
    const Labels bank_labels = model.get_bank_labels();
    std::vector<std::vector<Index>> index_groups;
    if (grouping == Grouping::none) {
        for (const Index template_index : template_indices) index_groups.push_back({template_index});
        return ChannelGroups(index_groups);
    }
    index_groups = ChannelGroups::by_label(bank_labels.crossed_with(Labels(names)).select(template_indices)).groups();
    for (auto& group : index_groups) {
        for (Index& index : group) index = template_indices[index];
    }
    const ChannelGroups structured(index_groups);
    return grouping == Grouping::structured ? structured : structured.shuffled(seed, bank_labels);
}

/// Groups all templates of `model`.
inline ChannelGroups template_groups(const Stcnn& model, Grouping grouping, Seed seed = {}) {
    return template_groups(model, grouping, make_indices(model.get_bank_labels().size()), seed);
}

/// Returns the templates of `bank`, followed by their mirror images. Mirroring reverses the columns and swaps the
/// leftward and rightward Gabor channels.
inline std::vector<float> append_mirror_images(const TemplateBank& bank) {
    constexpr GaborTuning tuning;
    const Index side = bank.window.space;
    std::vector<Index> mirrored_channels(TemplateBank::channels);
    for (Index channel = 0; channel < TemplateBank::channels; ++channel) {
        mirrored_channels[channel] =
            channel - channel % tuning.count() + tuning.get_mirrored_index(channel % tuning.count());
    }
    std::vector<float> values;
    values.reserve(2 * bank.values.size());
    values.assign(bank.values.begin(), bank.values.end());
    for (Index cell = 0; cell < std::ssize(bank.values) / TemplateBank::channels; ++cell) {
        const float* mirrored_cell =
            bank.values.data() + (cell + side - 1 - 2 * (cell % side)) * TemplateBank::channels;
        for (const Index channel : mirrored_channels) values.push_back(mirrored_cell[channel]);
    }
    return values;
}

/// Converts `groups` of templates to groups of Pool2's channels, once for each separate band. In a mirrored model each
/// group includes its mirror images if `pool_mirrors` is set, and is otherwise followed by a group of them.
inline ChannelGroups make_conv2_groups(const Stcnn& model, const ChannelGroups& groups, bool pool_mirrors = true) {
    const Index orientation_count = model.mirror ? 2 : 1;
    const Index band_count = model.variant.separate_bands ? 2 : 1;
    std::vector<std::pair<Index, Index>>
        channel_layouts;  // Each template's first channel, and the stride between its channels.
    for (const TemplateBank& bank : model.banks) {
        const Index first_channel = band_count * orientation_count * std::ssize(channel_layouts);
        for (Index template_index = 0; template_index < bank.count(); ++template_index)
            channel_layouts.emplace_back(first_channel + template_index, bank.count());
    }
    if (groups.make_group_indices({0, std::ssize(channel_layouts)}).get_group_count() != groups.size())
        fail("groups contains a template index out of range: the model has {} templates", channel_layouts.size());
    std::vector<std::vector<Index>> channels;
    for (const auto& group : groups.groups()) {
        for (Index copy = 0; copy < band_count * orientation_count; ++copy) {
            if (copy % orientation_count == 0 || !pool_mirrors) channels.emplace_back();
            for (const Index template_index : group)
                channels.back().push_back(channel_layouts[template_index].first +
                                          copy * channel_layouts[template_index].second);
        }
    }
    return ChannelGroups(channels);
}

}  // namespace dorsal
