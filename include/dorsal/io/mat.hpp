#pragma once

#include <matio.h>

#include <cstring>
#include <memory>

#include "dorsal/io/mat5_elements.hpp"
#include "dorsal/io/mat73.hpp"
#include "dorsal/store/files.hpp"

// MATLAB's files, from version 4 to 7.3.

namespace dorsal::detail {

using MatFile = std::unique_ptr<mat_t, int (*)(mat_t*)>;
using MatValue = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

/// The first message in matio's log. matio reports corruption only through its log, and continues.
inline thread_local std::string matio_error_message;

inline void capture_matio_log() {
    matio_error_message.clear();
    Mat_LogInitFunc("dorsal", [](int, char* message) {
        // matio logs this for an object in a compressed structure, and skips it. read_mat_value describes the object.
        if (std::string_view(message).contains("is not a supported class")) return;
        if (matio_error_message.empty()) matio_error_message = std::string(message, std::strcspn(message, "\n"));
    });
}

/// Throws the logged message, if there is one, and clears it.
inline void throw_matio_error() {
    if (!matio_error_message.empty())
        fail("the file is corrupt, or contains unsupported data: {}", std::exchange(matio_error_message, {}));
}

template <class Number>
std::vector<Number> convert_mat_values(const void* data, matio_types type, std::size_t count) {
    const auto convert_from = [&]<class Stored>(Stored) {
        return std::vector<Number>(static_cast<const Stored*>(data), static_cast<const Stored*>(data) + count);
    };
    if (count == 0) return {};
    if (data == nullptr) fail("the file is corrupt: an array of {} elements has no data", count);
    switch (type) {
        case MAT_T_DOUBLE:
            return convert_from(double{});
        case MAT_T_SINGLE:
            return convert_from(float{});
        case MAT_T_INT64:
            return convert_from(std::int64_t{});
        case MAT_T_INT32:
            return convert_from(std::int32_t{});
        case MAT_T_INT16:
            return convert_from(std::int16_t{});
        case MAT_T_INT8:
            return convert_from(std::int8_t{});
        case MAT_T_UINT64:
            return convert_from(std::uint64_t{});
        case MAT_T_UINT32:
        case MAT_T_UTF32:
            return convert_from(std::uint32_t{});
        case MAT_T_UINT16:
        case MAT_T_UTF16:
            return convert_from(std::uint16_t{});
        case MAT_T_UINT8:
            return convert_from(std::uint8_t{});
        default:
            fail("the file is corrupt: an array has the unknown data type {}", static_cast<int>(type));
    }
}

inline std::vector<Index> get_mat_extents(const matvar_t& value) {
    return {value.dims, value.dims + value.rank};
}

/// Loads the data of a character, sparse or numeric array whose header has been read.
inline Variable read_mat_array(mat_t* file, matvar_t& value, const std::string& name) {
    const std::vector<Index> extents = get_mat_extents(value);
    const Index count = validate_element_count(extents);
    if (count > 0) Mat_VarReadDataAll(file, &value);
    throw_matio_error();
    if (value.class_type == MAT_C_CHAR) {
        const std::vector<std::int32_t> characters =
            value.data_type == MAT_T_UTF8 && count > 0 && value.data != nullptr
                ? decode_utf8({static_cast<const char*>(value.data), value.nbytes})
                : convert_mat_values<std::int32_t>(value.data, value.data_type, count);
        return Variable::from_texts(name, split_mat_rows(characters, extents[0]));
    }
    if (value.class_type != MAT_C_SPARSE)
        return {name,
                Array::from_fortran_order(extents, convert_mat_values<double>(value.data, value.data_type, count))};
    const auto* sparse = static_cast<const mat_sparse_t*>(value.data);
    if (sparse == nullptr) return {name, densify_mat_sparse(extents, {}, {}, {})};
    return {name,
            densify_mat_sparse(extents, {sparse->jc, sparse->jc + sparse->njc}, {sparse->ir, sparse->ir + sparse->nir},
                               convert_mat_values<double>(sparse->data, value.data_type, sparse->ndata))};
}

/// Returns the arrays inside `value`, whose header has been read.
inline std::vector<Variable> read_mat_value(mat_t* file, matvar_t* value, const std::string& name, int depth,
                                            const VariableFilter& filter) {
    validate_mat_depth(depth);
    if (value == nullptr || value->class_type == MAT_C_EMPTY) return {{.name = name, .content_description = "nothing"}};
    if (value->class_type == MAT_C_OBJECT || value->class_type > MAT_C_UINT64)
        return {Variable::from_undecodable(name, mat_object_description)};
    std::vector<Index> extents = get_mat_extents(*value);
    if (extents.empty()) fail("the file is corrupt: {} has no axes", name);
    if (value->class_type == MAT_C_STRUCT) {
        char* const* field_names = Mat_VarGetStructFieldnames(value);
        const std::vector<std::string> fields(field_names, field_names + Mat_VarGetNumberOfFields(value));
        return read_mat_structures(name, extents, fields, [&](Index index, const std::string& field_name) {
            matvar_t* field =
                Mat_VarGetStructFieldByIndex(value, index % std::ssize(fields), index / std::ssize(fields));
            return read_mat_value(file, field, field_name, depth + 1, filter);
        });
    }
    if (value->class_type == MAT_C_CELL) {
        return read_mat_cells(name, extents, [&](Index cell, const std::string& cell_name) {
            return read_mat_value(file, Mat_VarGetCell(value, static_cast<int>(cell)), cell_name, depth + 1, filter);
        });
    }
    if (value->isComplex != 0) return {Variable::from_undecodable(name, "complex numbers")};
    if (value->class_type == MAT_C_CHAR) extents.resize(1);  // Each row is one string.
    return make_variable_list(
        filter.read_variable(name, [&] { return extents; }, [&] { return read_mat_array(file, *value, name); }));
}

inline std::vector<Variable> read_mat(const Path& path, const std::string& selector) {
    const VariableFilter filter(selector);
    capture_matio_log();
    MatFile file(Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close);
    if (!file) fail("this is not a MATLAB file, or it is truncated");
    if (Mat_GetVersion(file.get()) == MAT_FT_MAT73) {
        file.reset();
        return read_mat73(path, filter);
    }
    std::vector<Variable> variables;
    if (Mat_GetVersion(file.get()) == MAT_FT_MAT5) variables = scan_mat5_elements(path);
    while (const MatValue value{Mat_VarReadNextInfo(file.get()), Mat_VarFree}) {
        throw_matio_error();
        if (value->name == nullptr || *value->name == '\0') continue;
        std::ranges::move(read_mat_value(file.get(), value.get(), value->name, 0, filter),
                          std::back_inserter(variables));
    }
    throw_matio_error();
    return variables;
}

/// Writes MATLAB version 7, which SciPy also reads. Strings become a cell array.
inline void write_mat(const Path& path, const std::vector<Variable>& variables) {
    capture_matio_log();
    MatFile file(Mat_CreateVer(path.c_str(), nullptr, MAT_FT_MAT5), Mat_Close);
    if (!file) fail<FileError>("{}", get_errno_message());
    errno = 0;
    const auto create_variable = [](const std::string& name, matio_classes class_type, matio_types type,
                                    std::vector<std::size_t> sizes, void* data) {
        sizes.resize(std::max<std::size_t>(sizes.size(), 2), 1);
        return Mat_VarCreate(name.c_str(), class_type, type, static_cast<int>(sizes.size()), sizes.data(), data, 0);
    };
    for (const Variable& variable : variables) {
        const std::vector<Index>& extents = variable.numbers.extents;
        if (variable.numbers.values.size() >= 1U << 28U)
            fail("{} has {} elements, but an array in a .mat file must be under 2 GiB; use .h5", variable.name,
                 variable.numbers.values.size());
        const MatValue value(
            variable.is_numeric()
                ? create_variable(variable.name, MAT_C_DOUBLE, MAT_T_DOUBLE, {extents.begin(), extents.end()},
                                  variable.numbers.reverse_axes().values.data())
                : create_variable(variable.name, MAT_C_CELL, MAT_T_CELL, {variable.texts.size()}, nullptr),
            Mat_VarFree);
        for (std::size_t cell = 0; cell < variable.texts.size(); ++cell) {
            std::string text = variable.texts[cell];
            Mat_VarSetCell(value.get(), static_cast<int>(cell),
                           create_variable("", MAT_C_CHAR, MAT_T_UTF8, {1, decode_utf8(text).size()}, text.data()));
        }
        if (Mat_VarWrite(file.get(), value.get(), MAT_COMPRESSION_NONE) != 0)
            fail<FileError>("{}", matio_error_message);
    }
    file.reset();
    // matio checks neither its writes nor the length of what it reads.
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO)
        fail<FileError>("{}", get_errno_message());
    const auto has_same_numbers = [](const Variable& first, const Variable& second) {
        return std::ranges::equal(std::as_bytes(std::span(first.numbers.values)),
                                  std::as_bytes(std::span(second.numbers.values)));
    };
    if (!std::ranges::equal(read_mat(path, ""), variables, has_same_numbers))
        fail<FileError>("the written file is incomplete");
}

}  // namespace dorsal::detail
