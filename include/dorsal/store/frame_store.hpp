#pragma once

#include <cstdio>

#include "dorsal/core/clip.hpp"
#include "dorsal/core/progress.hpp"
#include "dorsal/store/files.hpp"

namespace dorsal {

/// A file-backed cache of clips that are expensive to compute, such as optical flow, with random access to frames.
/// The file is unlinked, so it is deleted with this object, even if the process is killed.
class FrameStore {
public:
    FrameStore(const std::vector<Clip>& clips, std::vector<ByteScale> scales, const Path& directory,
               int thread_count = get_default_thread_count(), const Progress& progress = {})
        : scales_(std::move(scales)) {
        for (const Clip& clip : clips) {
            shapes_.push_back(clip.shape);
            byte_offsets_.push_back(byte_offsets_.back() + clip.shape.size());
        }
        std::string path_template = (directory / ".dorsal-frames-XXXXXX").string();
        const auto throw_storage_error = [&] {
            fail<FileError>("{}: cannot store {} MiB of prepared frames in this directory: {}", directory.string(),
                            byte_offsets_.back() >> 20, detail::get_errno_message());
        };
        if (const int descriptor = mkstemp(path_template.data()); descriptor >= 0)
            file_.reset(fdopen(descriptor, "w+"));
        if (!file_ || unlink(path_template.c_str()) != 0) throw_storage_error();
        errno = posix_fallocate(fileno(file_.get()), 0, byte_offsets_.back() + 1);
        if (errno != 0) throw_storage_error();
        parallel_for_with_progress(
            thread_count, std::ssize(clips), progress, "Preparing frames", [&](Index clip_index) {
                ClipWindow window(clips[clip_index]);
                const ByteScale scale = scales_.at(clip_index);
                std::vector<unsigned char> bytes(shapes_[clip_index].get_frame_size());
                for (Index frame = 0; frame < shapes_[clip_index].time; ++frame) {
                    const auto values = window.read({frame, frame + 1});
                    const auto [min_value, max_value] = std::ranges::minmax_element(values);
                    if (!scale.saturates &&
                        (*min_value < scale.dequantize(0) - 0.01F || *max_value > scale.dequantize(255) + 0.01F))
                        fail("{}: values must be from {:g} to {:g}; frame {} has values from {:g} to {:g}",
                             clips[clip_index].name, scale.dequantize(0), scale.dequantize(255), frame + 1, *min_value,
                             *max_value);
                    std::ranges::transform(values, bytes.begin(), [&](float value) { return scale.quantize(value); });
                    if (pwrite(fileno(file_.get()), bytes.data(), bytes.size(),
                               byte_offsets_[clip_index] + frame * std::ssize(bytes)) != std::ssize(bytes))
                        throw_storage_error();
                }
            });
    }

    /// Indices past the end of the clip give its last frame. Thread-safe.
    std::vector<float> read(Index clip_index, Range frames) const {
        const Shape& shape = shapes_.at(clip_index);
        const Index frame_byte_count = shape.get_frame_size();
        std::vector<unsigned char> bytes(frames.size() * frame_byte_count);
        for (Index frame = frames.begin; frame < frames.end; ++frame) {
            if (pread(fileno(file_.get()), &bytes[(frame - frames.begin) * frame_byte_count], frame_byte_count,
                      byte_offsets_[clip_index] + std::min(frame, shape.time - 1) * frame_byte_count) !=
                frame_byte_count)
                fail<FileError>("the prepared frames cannot be read: {}", detail::get_errno_message());
        }
        std::array<float, 256> lookup_table{};
        for (std::size_t byte = 0; byte < lookup_table.size(); ++byte)
            lookup_table[byte] = scales_[clip_index].dequantize(byte);
        std::vector<float> values(bytes.size());
        std::ranges::transform(bytes, values.begin(), [&](unsigned char byte) { return lookup_table[byte]; });
        return values;
    }

private:
    std::vector<ByteScale> scales_;
    std::vector<Shape> shapes_;
    std::vector<Index> byte_offsets_{0};
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace dorsal
