#pragma once

#include "dorsal/layers/clip_runner.hpp"
#include "dorsal/models/stcnn_network.hpp"

namespace dorsal {

/// How a template's position within a frame is sampled.
enum class Placement {
    uniform,  ///< Anywhere, as in the paper.
    motion,   ///< Centred on a pixel sampled in proportion to its squared change between frames. Uniform if nothing
              ///< moves.
};

inline const std::vector<std::string> placement_names{"uniform", "motion"};

struct Sampling {
    Index templates = 512;  ///< The total count: one third for each size.
    Labels groups{};        ///< For each clip, such as its actor and action. Groups get equal counts. Optional.
    Labels views{};         ///< For each clip. A group's templates cycle through its views. Optional.
    Placement placement = Placement::uniform;
    Seed seed{};
    Variant variant{};
};

namespace detail {

/// One template to be sampled. It has its own random stream, so the result is independent of batching and threads.
struct TemplateRequest {
    Index bank;
    Index template_index;
    std::vector<Index> candidates;  ///< Clip indices.
    Random random;
    TemplateOrigin origin{};
    bool is_done = false;
};

inline Labels get_labels_or_default(const Labels& labels, Index clip_count) {
    if (labels.size() == 0) return Labels(std::vector<std::string>(clip_count, "all"));
    if (labels.size() != clip_count)
        fail("sampling requires one label per clip; got {} clips and {} labels", clip_count, labels.size());
    return labels;
}

inline std::vector<TemplateRequest> plan_template_requests(const Labels& groups, const Labels& views,
                                                           const Sampling& options) {
    const ChannelGroups clip_groups = ChannelGroups::by_label(groups);
    std::vector<TemplateRequest> requests;
    Random random(options.seed, -1);
    // Templates are assigned to groups round-robin, continuing from one template size to the next.
    const std::vector<Index> group_order = random.permutation(clip_groups.size());
    Index assigned_count = 0;
    for (Index bank = 0; bank < 3; ++bank) {
        std::vector<Index> template_counts(clip_groups.size());
        for (Index remaining_count = (options.templates + 2 - bank) / 3; remaining_count > 0; --remaining_count) {
            ++template_counts[group_order[assigned_count % clip_groups.size()]];
            ++assigned_count;
        }
        Index template_index = 0;
        for (Index group = 0; group < clip_groups.size(); ++group) {
            const std::vector<Index>& group_clips = clip_groups.groups()[group];
            auto clips_by_view = ChannelGroups::by_label(views.select(group_clips)).groups();
            random.shuffle(clips_by_view);
            for (Index index_in_group = 0; index_in_group < template_counts[group]; ++index_in_group) {
                TemplateRequest request{bank, template_index, clips_by_view[index_in_group % std::ssize(clips_by_view)],
                                        Random(options.seed, std::ssize(requests))};
                for (Index& clip : request.candidates) clip = group_clips[clip];
                requests.push_back(std::move(request));
                ++template_index;
            }
        }
    }
    return requests;
}

/// Returns a pixel index sampled in proportion to its squared change over `frames`, or nullopt if no pixel changes.
inline std::optional<Index> sample_moving_pixel(std::span<const float> frames, Index frame_size, Random& random) {
    std::vector<double> squared_change(frame_size);
    for (Index start = frame_size; start < std::ssize(frames); start += frame_size) {
        for (Index pixel = 0; pixel < frame_size; ++pixel) {
            const double difference = frames[start + pixel] - frames[start + pixel - frame_size];
            squared_change[pixel] += difference * difference;
        }
    }
    std::partial_sum(squared_change.begin(), squared_change.end(), squared_change.begin());
    if (squared_change.back() == 0) return std::nullopt;
    return std::ranges::upper_bound(squared_change, random.uniform() * squared_change.back()) - squared_change.begin();
}

/// Runs Conv1 and Pool1 on only the frames that templates are sampled from.
template <Backend B>
class TemplateSampler {
public:
    TemplateSampler(const B& backend, std::span<const Clip> clips, Placement placement, Stcnn& model)
        : network_(make_first_stage(backend, model.variant)), clips_(clips), placement_(placement), model_(model) {}

    /// Samples a clip and a start frame for each request, and extracts its template unless all patches tried are blank.
    void try_requests(std::vector<TemplateRequest>& requests, const Labels& groups,
                      const std::function<void(Index template_count)>& report_progress) {
        std::map<Index, std::vector<TemplateRequest*>> requests_by_clip;
        for (TemplateRequest& request : requests) {
            request.origin.clip = request.candidates[request.random.generate_index(std::ssize(request.candidates))];
            request.origin.clip_name = clips_[request.origin.clip].name;
            request.origin.group = groups.name_of(request.origin.clip);
            request.origin.frame =
                request.random.generate_index(get_padded_length(request.origin.clip) - get_window(request).time + 1);
            requests_by_clip[request.origin.clip].push_back(&request);
        }
        constexpr Index max_value_count = Index{1} << 24;  // Over all segments in memory at once.
        std::vector<std::vector<FrameSegment>> segment_batch;
        Index value_count = 0;
        for (auto entry = requests_by_clip.begin(); entry != requests_by_clip.end();) {
            segment_batch.push_back(plan_segments(entry->first, entry->second));
            for (const FrameSegment& segment : segment_batch.back())
                value_count += segment.frames.size() * clips_[entry->first].shape.get_frame_size();
            ++entry;
            if (entry != requests_by_clip.end() && value_count < max_value_count) continue;
            process_segment_batch(segment_batch, report_progress);
            segment_batch.clear();
            value_count = 0;
        }
    }

private:
    /// A frame range of one clip, with enough context that Conv1's output equals its output on the whole clip.
    struct FrameSegment {
        Index clip_index;
        Range frames;
        std::vector<TemplateRequest*> requests{};
        std::vector<std::optional<Index>> centres{};  ///< For each request, the pixel at the patch's centre.
        Clip clip{};
    };

    static Window get_window(const TemplateRequest& request) { return tacchetti::template_windows[request.bank]; }
    Index get_padded_length(Index clip) const {
        return std::max(clips_[clip].shape.time, tacchetti::template_windows.back().time);
    }

    std::vector<FrameSegment> plan_segments(Index clip, std::vector<TemplateRequest*>& requests) const {
        constexpr Index max_segment_length = 64;
        std::stable_sort(requests.begin(), requests.end(),
                         [](const auto* a, const auto* b) { return a->origin.frame < b->origin.frame; });
        const Reach reach = network_.reach();
        std::vector<FrameSegment> segments;
        for (TemplateRequest* request : requests) {
            const Index start = request->origin.frame;
            Range frames = Range{start - reach.before, start + get_window(*request).time + reach.after}.within(
                {0, get_padded_length(clip)});
            const Range previous_frames = segments.empty() ? Range{} : segments.back().frames;
            frames.end = std::max(frames.end, previous_frames.end);
            if (frames.begin >= previous_frames.end || frames.end - previous_frames.begin > max_segment_length)
                segments.push_back({clip, frames});
            segments.back().frames.end = frames.end;
            segments.back().requests.push_back(request);
        }
        return segments;
    }

    void read_segments(std::vector<FrameSegment>& segments) const {
        const Clip& source = clips_[segments[0].clip_index];
        const Index frame_size = source.shape.get_frame_size();
        ClipWindow reader(source);
        for (FrameSegment& segment : segments) {
            const std::span<const float> values = reader.read(segment.frames);
            Shape shape = source.shape;
            shape.time = segment.frames.size();
            segment.clip = make_clip(source.name, shape, {values.begin(), values.end()});
            for (TemplateRequest* request : segment.requests) {
                const auto template_frames = values.subspan((request->origin.frame - segment.frames.begin) * frame_size,
                                                            get_window(*request).time * frame_size);
                segment.centres.push_back(placement_ == Placement::motion
                                              ? sample_moving_pixel(template_frames, frame_size, request->random)
                                              : std::nullopt);
            }
        }
    }

    void process_segment_batch(std::vector<std::vector<FrameSegment>>& segment_batch,
                               const std::function<void(Index)>& report_progress) {
        parallel_for(network_.backend().threads, std::ssize(segment_batch),
                     [&](Index clip, Index) { read_segments(segment_batch[clip]); });
        std::vector<const FrameSegment*> segments;
        std::vector<Clip> clips;
        for (const auto& clip_segments : segment_batch) {
            for (const FrameSegment& segment : clip_segments) {
                segments.push_back(&segment);
                clips.push_back(segment.clip);
            }
        }
        Index finished_count = 0;
        const auto extract_patches = [&](Index segment_index, const Maps<B, float>& bands, Index batch_index) {
            const FrameSegment& segment = *segments[segment_index];
            for (std::size_t index = 0; index < segment.requests.size(); ++index) {
                constexpr int max_attempt_count = 20;
                TemplateRequest& request = *segment.requests[index];
                for (int attempt = 0; attempt < max_attempt_count && !request.is_done; ++attempt) {
                    sample_position(request, bands, segment.centres[index], segment.clip.shape.width);
                    request.is_done =
                        extract_patch(request, bands[request.origin.band], batch_index, segment.frames.begin);
                }
                finished_count += request.is_done ? 1 : 0;
            }
        };
        ClipRunner<B, float>(network_, clips).run(extract_patches, {}, "");
        report_progress(finished_count);
    }

    /// Samples a position uniformly from both bands. If `centre` is set, keeps the band and centres the patch on it.
    static void sample_position(TemplateRequest& request, const Maps<B, float>& bands, std::optional<Index> centre,
                                Index frame_width) {
        const Index side = get_window(request).space;
        const auto count_rows = [&](Index band) { return placements(bands[band].layout.height, side, 1); };
        const auto count_columns = [&](Index band) { return placements(bands[band].layout.width, side, 1); };
        const Index fine_position_count = count_rows(0) * count_columns(0);
        const Index position_index =
            request.random.generate_index(fine_position_count + count_rows(1) * count_columns(1));
        TemplateOrigin& origin = request.origin;
        origin.band = position_index < fine_position_count ? 0 : 1;
        origin.row = (position_index - origin.band * fine_position_count) / count_columns(origin.band);
        origin.column = (position_index - origin.band * fine_position_count) % count_columns(origin.band);
        if (!centre) return;
        const Index pixels_per_cell = Index{2} << origin.band;
        origin.row =
            std::clamp<Index>(*centre / frame_width / pixels_per_cell - (side + 1) / 2, 0, count_rows(origin.band) - 1);
        origin.column = std::clamp<Index>(*centre % frame_width / pixels_per_cell - (side + 1) / 2, 0,
                                          count_columns(origin.band) - 1);
    }

    /// Copies the request's patch into the model. Returns false if its squared norm is at most `norm_epsilon` (blank).
    bool extract_patch(const TemplateRequest& request, const FeatureMap<BufferOf<B, float>>& band, Index batch_index,
                       Index first_frame) {
        TemplateBank& bank = model_.banks[request.bank];
        const std::span<float> patch(bank.values.data() + request.template_index * bank.get_template_size(),
                                     bank.get_template_size());
        const BatchLayout& layout = band.layout;
        const Index side = bank.window.space;
        const Index frame = layout.frame_offsets[batch_index] + request.origin.frame - first_frame;
        for (Index line = 0; line < bank.window.time * side; ++line) {
            const Index offset = (frame + line / side) * layout.get_frame_size() +
                                 (request.origin.row + line % side) * layout.get_row_size() +
                                 request.origin.column * layout.channels;
            network_.backend().download(band.values, offset,
                                        patch.subspan(line * side * layout.channels, side * layout.channels));
        }
        bank.origins[request.template_index] = request.origin;
        double squared_norm = 0;
        for (const double value : patch) {
            squared_norm += value * value;
            if (squared_norm > norm_epsilon) return true;
        }
        return false;
    }

    Network<B> network_;
    std::span<const Clip> clips_;
    Placement placement_;
    Stcnn& model_;
};

}  // namespace detail

/// Throws `OutOfMemoryError` if `template_count` templates exceed three quarters of the backend's free memory.
template <Backend B>
void require_memory_for_templates(const B& backend, Index template_count) {
    Index bytes_per_triple = 0;
    for (const Window window : tacchetti::template_windows)
        bytes_per_triple += window.count_cells() * TemplateBank::channels * Index{sizeof(float)};
    const Index max_template_count = backend.free_memory() / 4 * 3 / bytes_per_triple * 3;
    if (template_count > max_template_count)
        fail<OutOfMemoryError>(
            "the memory budget holds at most {} templates; got {}; raise the budget or use fewer templates",
            max_template_count, template_count);
}

/// Returns model 1, with templates sampled from the Pool1 output of `clips` at random frames and positions. Blank
/// patches are resampled, eventually from any group. Set the result's `preparation` to that of `clips` before saving.
template <Backend B>
Stcnn sample_stcnn(const B& backend, std::span<const Clip> clips, const Sampling& options = {},
                   const Progress& progress = {}) {
    constexpr int max_round_count = 30;
    if (clips.empty()) fail("template sampling requires at least 1 clip; got 0");
    if (options.templates < 3)
        fail("sampling requires at least 3 templates, one of each size; got {}", options.templates);
    require_memory_for_templates(backend, options.templates);
    options.variant.validate();
    Variant unpadded = options.variant;  // Templates are sampled only where they fit.
    unpadded.pad_conv2 = false;
    unpadded.separate_bands = false;
    const Network<B> shape_network = make_uninitialised_stcnn(backend, unpadded);
    for (const Clip& clip : clips) get_padded_shape(shape_network, clip);
    const Labels groups = detail::get_labels_or_default(options.groups, std::ssize(clips));
    std::vector<detail::TemplateRequest> requests = detail::plan_template_requests(
        groups, detail::get_labels_or_default(options.views, std::ssize(clips)), options);
    Stcnn model{.variant = options.variant};
    for (const detail::TemplateRequest& request : requests) model.banks[request.bank].origins.emplace_back();
    for (std::size_t index = 0; index < model.banks.size(); ++index) {
        TemplateBank& bank = model.banks[index];
        bank.window = tacchetti::template_windows[index];
        bank.values.resize(bank.count() * bank.get_template_size());
    }

    Index finished_count = 0;
    const auto report_progress = [&](Index template_count) {
        finished_count += template_count;
        progress.update("Sampling templates", finished_count, options.templates);
    };
    report_progress(0);
    detail::TemplateSampler<B> sampler(backend, clips, options.placement, model);
    for (int round = 0; round < max_round_count; ++round) {
        for (detail::TemplateRequest& request : requests) {
            if (round == max_round_count / 3) request.candidates = make_indices(std::ssize(clips));
        }
        sampler.try_requests(requests, groups, report_progress);
        std::erase_if(requests, [](const detail::TemplateRequest& request) { return request.is_done; });
        if (requests.empty()) return model;
    }
    fail("{}: no template could be sampled in {} rounds, because this clip and nearly all others are blank",
         requests[0].origin.clip_name, max_round_count);
}

}  // namespace dorsal
