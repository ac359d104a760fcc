#pragma once

#include <stdexcept>

#include "dorsal/core/format.hpp"

namespace dorsal {

/// The base class of the library's errors, which are thrown in release builds too. The message is for the end user.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;

    /// Prefixes the message with `context` and a colon.
    void add_context(std::string_view context) {
        std::runtime_error::operator=(std::runtime_error(format_text("{}: {}", context, what())));
    }
};

/// An invalid argument, option or file content.
class InputError : public Error {
public:
    using Error::Error;
};

/// A file or directory that cannot be opened, read or written.
class FileError : public Error {
public:
    using Error::Error;
};

/// Valid arguments whose values leave a statistic undefined, such as a constant pattern in a correlation.
class UndefinedStatisticError : public Error {
public:
    using Error::Error;
};

/// A computation that exceeds the memory budget of its backend, or the memory of its device.
class OutOfMemoryError : public Error {
public:
    using Error::Error;
};

/// A missing device, or a failed call of CUDA or one of its libraries.
class DeviceError : public Error {
public:
    using Error::Error;
};

namespace detail {

template <class ErrorType>
[[noreturn, gnu::noinline]] void throw_error(std::string_view pattern, std::format_args arguments) {
    throw ErrorType(vformat_text(pattern, arguments));
}

}  // namespace detail

/// Throws an `ErrorType` whose message is `pattern` formatted with `arguments`, as by `std::format`.
template <class ErrorType = InputError, class... Arguments>
[[noreturn]] void fail(std::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
    detail::throw_error<ErrorType>(pattern.get(), std::make_format_args(arguments...));
}

/// Calls `function`. Any `Error` that it throws keeps its type, and gains `context`, such as a file name, as a prefix.
template <class Function>
decltype(auto) with_error_context(const std::string& context, Function&& function) {
    try {
        return function();
    } catch (Error& error) {
        error.add_context(context);
        throw;
    }
}

}  // namespace dorsal
