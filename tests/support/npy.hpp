#pragma once

#include "dorsal/store/npy.hpp"
#include "support/files.hpp"

namespace dorsal::test {

/// Returns the bytes of a .npy file, serialized independently of the library.
template <class T = double>
std::string make_npy_bytes(const std::string& shape, const std::vector<T>& values, const std::string& dtype = "<f8",
                           const std::string& fortran_order = "False") {
    const std::string header =
        "{'descr': '" + dtype + "', 'fortran_order': " + fortran_order + ", 'shape': " + shape + ", }\n";
    return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(header.size()) + '\0' + header +
           std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

}  // namespace dorsal::test
