#pragma once

#include <format>
#include <sstream>
#include <string>

#include "dorsal/core/explicit_instantiation.hpp"

namespace dorsal {
namespace detail {

/// The library's only call of `std::vformat`, which takes seconds to compile. It is a template so that
/// `dorsal::precompiled` can instantiate it once.
template <class = void>
std::string vformat_text([[maybe_unused]] std::string_view pattern, [[maybe_unused]] std::format_args arguments) {
#ifdef __CUDA_ARCH__
    return {};  // Never called, but std::vformat crashes nvcc's device pass.
#else
    return std::vformat(pattern, arguments);
#endif
}

#ifdef DORSAL_INSTANCE
DORSAL_INSTANCE std::string vformat_text<>(std::string_view, std::format_args);
#endif

}  // namespace detail

/// Equivalent to `std::format`, with a shorter compile time.
template <class... Arguments>
std::string format_text(std::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
    return detail::vformat_text(pattern.get(), std::make_format_args(arguments...));
}

/// Returns the elements of `items`, as `operator<<` prints them, with `separator` between them.
template <class Items>
std::string join(const Items& items, std::string_view separator = ", ") {
    std::ostringstream stream;
    std::string_view prefix;
    for (const auto& item : items) {
        stream << prefix << item;
        prefix = separator;
    }
    return stream.str();
}

}  // namespace dorsal
