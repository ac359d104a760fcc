#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <iterator>

#include "dorsal/core/index.hpp"

// Allocation of large arrays. With the default page size, their page faults cost more than most computations on them.

namespace dorsal {

inline constexpr Index huge_page_size = Index{2} << 20;

/// Advises the kernel to use transparent huge pages for memory that has not been accessed yet. Only a hint.
inline void advise_huge_pages([[maybe_unused]] void* address, [[maybe_unused]] Index byte_count) {
#ifdef MADV_HUGEPAGE
    const auto alignment_offset = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(address) % huge_page_size);
    if (byte_count >= alignment_offset + huge_page_size)
        madvise(static_cast<char*>(address) + alignment_offset,
                (byte_count - alignment_offset) / huge_page_size * huge_page_size, MADV_HUGEPAGE);
#endif
}

/// Returns an empty vector with capacity for `size` elements, advised to use transparent huge pages.
template <class T>
std::vector<T> reserve_vector(Index size) {
    std::vector<T> values;
    values.reserve(size);
    advise_huge_pages(values.data(), size * Index{sizeof(T)});
    return values;
}

/// Returns a vector of `size` zeros, advised to use transparent huge pages.
template <class T>
std::vector<T> allocate_vector(Index size) {
    std::vector<T> values = reserve_vector<T>(size);
    values.resize(size);
    return values;
}

template <class T, class Values>
std::vector<T> copy_to_vector(const Values& source) {
    std::vector<T> values = reserve_vector<T>(std::ssize(source));
    values.assign(source.begin(), source.end());
    return values;
}

}  // namespace dorsal
