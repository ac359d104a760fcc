#pragma once

extern "C" {
#include <libavutil/mem.h>
#include <libavutil/murmur3.h>
}

#include "dorsal/study/serialization.hpp"

namespace dorsal {

/// Computes a 128-bit MurmurHash3 digest, in hexadecimal.
class Hasher {
public:
    Hasher() {
        if (!state_) throw std::bad_alloc();
        av_murmur3_init(state_.get());
    }

    Hasher& update(std::string_view bytes) {
        av_murmur3_update(state_.get(), reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
        return *this;
    }

    std::string finalize() {
        std::array<std::uint8_t, 16> bytes{};
        av_murmur3_final(state_.get(), bytes.data());
        std::string hex_digest;
        for (const int byte : bytes) hex_digest += format_text("{:02x}", byte);
        return hex_digest;
    }

    static std::string hash_file(const Path& path) {
        Hasher hasher;
        read_blocks(path, [&](std::string_view block) { hasher.update(block); });
        return hasher.finalize();
    }

    /// `T` is any type that the cache can serialize.
    template <class T>
    static std::string hash_value(const T& value) {
        std::string bytes;
        detail::serialize(bytes, value);
        return Hasher().update(bytes).finalize();
    }

private:
    std::unique_ptr<AVMurMur3, void (*)(void*)> state_{av_murmur3_alloc(), av_free};
};

/// An on-disk cache, keyed by all inputs of each result. Entries are written atomically, so any number of processes may
/// share the directory, and any may be killed. A corrupt entry is recomputed. The directory may be deleted.
class Cache {
public:
    explicit Cache(Path directory) : directory_(std::move(directory)) { require_writable(directory_ / "entry"); }

    /// `key` is an array: the name of the result's kind, followed by its settings and its inputs' digests.
    Path get_entry_path(const Json& key) const {
        std::string bytes = format_text("{}/{}", version, algorithm_revision);
        Json::to_cbor(key, bytes);
        return directory_ / format_text("{}-{}", key.at(0).get<std::string>(), Hasher().update(bytes).finalize());
    }

    template <class T>
    std::optional<T> find(const Json& key) const {
        std::ifstream stream(get_entry_path(key), std::ios::binary | std::ios::ate);
        std::string bytes(std::max<std::streamoff>(stream.tellg(), digest_length), '\0');
        stream.seekg(0).read(bytes.data(), std::ssize(bytes));
        std::string_view content = std::string_view(bytes).substr(digest_length);
        if (!stream || !bytes.starts_with(Hasher().update(content).finalize())) return std::nullopt;
        return detail::deserialize<T>(content);
    }

    template <std::invocable Compute, class T = std::invoke_result_t<Compute>>
    T get_or_compute(const Json& key, const Compute& compute) const {
        if (std::optional<T> cached_value = find<T>(key)) return std::move(*cached_value);
        const std::shared_ptr<InputLog> input_log = InputLog::find_active();
        const std::size_t access_count = input_log ? input_log->get_access_count() : 0;
        T value = compute();
        // The key holds the digests of the files as they were when first opened.
        if (input_log) input_log->require_unchanged_since(access_count);
        std::string bytes;
        detail::serialize(bytes, value);
        write_atomically({{get_entry_path(key),
                           [&](std::ostream& stream) { stream << Hasher().update(bytes).finalize() << bytes; }}});
        ++*miss_count_;
        return value;
    }

    const Path& get_directory() const { return directory_; }

    /// Returns the number of results that this object computed because they were not cached.
    Index get_miss_count() const { return *miss_count_; }

private:
    static constexpr std::size_t digest_length = 32;
    /// Increment it when a cached result or its layout changes within one `version`.
    static constexpr int algorithm_revision = 3;

    Path directory_;
    std::shared_ptr<std::atomic<Index>> miss_count_ = std::make_shared<std::atomic<Index>>(0);
};

}  // namespace dorsal
