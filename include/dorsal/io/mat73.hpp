#pragma once

#include "dorsal/io/hdf5_objects.hpp"
#include "dorsal/io/mat_layout.hpp"

// MATLAB version 7.3, which is HDF5 with reversed axes. matio cannot skip a variable of such a file, and its time is
// quadratic in the number of cells.

namespace dorsal::detail {

inline bool has_hdf5_attribute(hid_t object, const char* name) {
    return H5Aexists(object, name) > 0;
}

/// Returns an empty string if the attribute MATLAB_class is absent.
inline std::string read_mat73_class(hid_t object) {
    return has_hdf5_attribute(object, "MATLAB_class") ? join(read_hdf5_attribute(object, "MATLAB_class", "").texts)
                                                      : "";
}

inline std::vector<Index> read_mat73_extents(hid_t dataset) {
    std::vector<Index> extents = get_hdf5_extents(H5Dget_space(dataset));
    std::ranges::reverse(extents);
    return extents;
}

/// Returns no values if `group` lacks the dataset `name`.
template <class Number>
std::vector<Number> read_mat73_member(hid_t group, const char* name) {
    if (H5Lexists(group, name, H5P_DEFAULT) <= 0) return {};
    return copy_to_vector<Number>(read_hdf5_dataset(open_hdf5_object(group, name), name).numbers.values);
}

inline std::vector<hobj_ref_t> read_mat73_references(hid_t dataset) {
    std::vector<hobj_ref_t> references(validate_element_count(read_mat73_extents(dataset)));
    if (!references.empty())
        check_hdf5_result(H5Dread(dataset, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, references.data()));
    return references;
}

/// Returns the fields of a structure in the order of the attribute MATLAB_fields, which is optional.
inline std::vector<std::string> read_mat73_fields(hid_t group) {
    if (!has_hdf5_attribute(group, "MATLAB_fields")) return list_hdf5_members(group);
    const Hdf5Handle attribute = H5Aopen(group, "MATLAB_fields", H5P_DEFAULT);
    const Hdf5Handle type = H5Aget_type(attribute);
    std::vector<hvl_t> sequences(validate_element_count(get_hdf5_extents(H5Aget_space(attribute))));
    if (H5Tget_class(type) != H5T_VLEN || sequences.empty()) return list_hdf5_members(group);
    check_hdf5_result(H5Aread(attribute, type, sequences.data()));
    std::vector<std::string> fields;
    fields.reserve(sequences.size());
    for (const hvl_t& sequence : sequences) {
        fields.emplace_back(std::string_view(static_cast<const char*>(sequence.p), sequence.len));
        H5free_memory(sequence.p);
    }
    return fields;
}

inline std::vector<Index> read_mat73_sparse_extents(hid_t group) {
    std::vector<Index> extents = copy_to_vector<Index>(read_hdf5_attribute(group, "MATLAB_sparse", "").numbers.values);
    extents.push_back(std::ssize(read_mat73_member<Index>(group, "jc")) - 1);
    return extents;
}

inline Variable read_mat73_sparse(hid_t group, const std::string& name) {
    const std::vector<Index> row_indices = read_mat73_member<Index>(group, "ir");
    const std::vector<double> values = read_mat73_member<double>(group, "data");
    if (values.empty() && !row_indices.empty()) return Variable::from_undecodable(name, "complex numbers");
    return {name, densify_mat_sparse(read_mat73_sparse_extents(group), read_mat73_member<Index>(group, "jc"),
                                     row_indices, values)};
}

inline Variable read_mat73_dense(hid_t dataset, const std::string& name, const std::string& class_name) {
    Variable variable = read_hdf5_dataset(dataset, name);
    if (!variable.is_numeric()) return Variable::from_undecodable(name, "complex numbers");
    Array& numbers = variable.numbers;
    if (has_hdf5_attribute(dataset, "MATLAB_empty")) {  // The dataset holds the extents.
        if (class_name == "cell") return Variable::from_texts(name, {});
        if (class_name == "char") return Variable::from_texts(name, {""});
        if (class_name == "struct" || !std::ranges::contains(numbers.values, 0.0))
            return {.name = name, .content_description = "nothing"};
        return {name, {copy_to_vector<Index>(numbers.values), {}}};
    }
    if (class_name != "char") return {name, numbers.reverse_axes()};
    const Index row_count = numbers.extents.size() > 1 ? numbers.extents.back() : 1;
    return Variable::from_texts(name, split_mat_rows(copy_to_vector<std::int32_t>(numbers.values), row_count));
}

inline std::vector<Variable> read_mat73_object(hid_t object, const std::string& name, int depth,
                                               const VariableFilter& filter);

inline std::vector<Variable> read_mat73_referent(hid_t location, hobj_ref_t reference, const std::string& name,
                                                 int depth, const VariableFilter& filter) {
    const Hdf5Handle object = H5Rdereference2(location, H5P_DEFAULT, H5R_OBJECT, &reference);
    return read_mat73_object(object, name, depth, filter);
}

/// In an array of structures, each field is a dataset of references that has no MATLAB_class.
inline std::vector<Variable> read_mat73_structures(hid_t group, const std::string& name, int depth,
                                                   const VariableFilter& filter) {
    const std::vector<std::string> fields = read_mat73_fields(group);
    if (fields.empty()) return {};
    const Hdf5Handle first_field = open_hdf5_object(group, fields[0]);
    if (H5Iget_type(first_field) != H5I_DATASET || !read_mat73_class(first_field).empty()) {
        return read_mat_structures(name, {1}, fields, [&](Index field, const std::string& field_name) {
            return read_mat73_object(open_hdf5_object(group, fields[field]), field_name, depth + 1, filter);
        });
    }
    std::vector<std::vector<hobj_ref_t>> references_by_field;
    references_by_field.reserve(fields.size());
    for (const std::string& field : fields) {
        references_by_field.push_back(read_mat73_references(open_hdf5_object(group, field)));
        if (references_by_field.back().size() != references_by_field[0].size())
            fail("the file is corrupt: the fields {} and {} of {} differ in size", fields[0], field, name);
    }
    return read_mat_structures(
        name, read_mat73_extents(first_field), fields, [&](Index index, const std::string& field_name) {
            const hobj_ref_t reference = references_by_field[index % std::ssize(fields)][index / std::ssize(fields)];
            return read_mat73_referent(group, reference, field_name, depth + 1, filter);
        });
}

/// Returns the arrays inside `object`.
inline std::vector<Variable> read_mat73_object(hid_t object, const std::string& name, int depth,
                                               const VariableFilter& filter) {
    validate_mat_depth(depth);
    if (has_hdf5_attribute(object, "MATLAB_sparse")) {
        return make_variable_list(filter.read_variable(
            name, [&] { return read_mat73_sparse_extents(object); }, [&] { return read_mat73_sparse(object, name); }));
    }
    const std::string class_name = read_mat73_class(object);
    const bool is_dataset = H5Iget_type(object) == H5I_DATASET;
    if (has_hdf5_attribute(object, "MATLAB_object_decode") || (!is_dataset && class_name != "struct"))
        return {Variable::from_undecodable(name, mat_object_description)};
    if (is_dataset && (class_name != "cell" || has_hdf5_attribute(object, "MATLAB_empty"))) {
        const auto read_extents = [&] {
            std::vector<Index> extents = read_mat73_extents(object);
            if (class_name == "char") extents.resize(1);  // Each row is one string.
            return extents;
        };
        return make_variable_list(
            filter.read_variable(name, read_extents, [&] { return read_mat73_dense(object, name, class_name); }));
    }
    if (!filter.is_container_required(name)) return {{.name = name, .content_description = class_name}};
    if (!is_dataset) return read_mat73_structures(object, name, depth, filter);
    const std::vector<hobj_ref_t> references = read_mat73_references(object);
    return read_mat_cells(name, read_mat73_extents(object), [&](Index cell, const std::string& cell_name) {
        return read_mat73_referent(object, references[cell], cell_name, depth + 1, filter);
    });
}

inline std::vector<Variable> read_mat73(const Path& path, const VariableFilter& filter) {
    const ScopedHdf5ErrorSuppression error_suppression;
    const Hdf5Handle file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    std::vector<Variable> variables;
    for (const std::string& name : list_hdf5_members(file)) {
        if (name.starts_with('#')) continue;  // #refs# and #subsystem# hold the contents of cells and objects.
        std::ranges::move(read_mat73_object(open_hdf5_object(file, name), name, 0, filter),
                          std::back_inserter(variables));
    }
    return variables;
}

}  // namespace dorsal::detail
