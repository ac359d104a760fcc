#pragma once

#include <hdf5.h>

#include <cstring>
#include <functional>

#include "dorsal/io/hdf5_lzf.hpp"
#include "dorsal/io/variable.hpp"
#include "dorsal/store/files.hpp"

// HDF5 handles, errors, groups, datasets and attributes.

namespace dorsal::detail {

/// Disables HDF5's automatic error printing for the lifetime of this object.
class ScopedHdf5ErrorSuppression {
public:
    ScopedHdf5ErrorSuppression() {
        H5Eget_auto2(H5E_DEFAULT, &previous_handler_, &previous_handler_data_);
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    }
    ScopedHdf5ErrorSuppression(const ScopedHdf5ErrorSuppression&) = delete;
    ScopedHdf5ErrorSuppression& operator=(const ScopedHdf5ErrorSuppression&) = delete;
    ~ScopedHdf5ErrorSuppression() { H5Eset_auto2(H5E_DEFAULT, previous_handler_, previous_handler_data_); }

private:
    H5E_auto2_t previous_handler_ = nullptr;
    void* previous_handler_data_ = nullptr;
};

/// Returns `result` if it is non-negative, and otherwise throws the innermost message of HDF5's error stack.
template <class Result>
Result check_hdf5_result(Result result) {
    if (result >= 0) return result;
    std::string cause;
    const auto store_innermost_message = [](unsigned depth, const H5E_error2_t* error, void* text) {
        if (depth == 0) *static_cast<std::string*>(text) = error->desc;
        return herr_t{0};
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, store_innermost_message, &cause);
    fail("HDF5 error: {}", cause);
}

class Hdf5Handle {
public:
    Hdf5Handle(hid_t id) : id_(check_hdf5_result(id)) {}
    Hdf5Handle(const Hdf5Handle&) = delete;
    Hdf5Handle& operator=(const Hdf5Handle&) = delete;
    ~Hdf5Handle() { H5Idec_ref(id_); }

    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

/// Makes the opening of a path fail if it leads to another file.
inline void reject_external_links(hid_t link_access_properties) {
    const auto reject_link = [](const char*, const char*, const char*, const char*, unsigned*, hid_t, void*) {
        return herr_t{-1};
    };
    check_hdf5_result(H5Pset_elink_cb(link_access_properties, reject_link, nullptr));
}

/// Returns a negative identifier unless `path` leads to an object in the same file.
inline hid_t try_open_hdf5_object(hid_t location, const std::string& path) {
    const Hdf5Handle link_access_properties = H5Pcreate(H5P_LINK_ACCESS);
    reject_external_links(link_access_properties);
    return H5Oopen(location, path.c_str(), link_access_properties);
}

inline bool has_hdf5_object(hid_t location, const std::string& path) {
    const hid_t object = try_open_hdf5_object(location, path);
    return object >= 0 && H5Oclose(object) >= 0;
}

inline Hdf5Handle open_hdf5_object(hid_t location, const std::string& path) {
    const hid_t object = try_open_hdf5_object(location, path);
    if (object < 0) fail("the file is corrupt: cannot open the HDF5 object {}", path);
    return object;
}

/// A link's sort key within its group: creation order if the group tracks it, and otherwise natural order.
struct Hdf5Link {
    std::string name;
    std::int64_t creation_index;  ///< 0 if the group does not track it.
    bool is_hard;

    bool operator<(const Hdf5Link& other) const {
        return creation_index != other.creation_index ? creation_index < other.creation_index
                                                      : strverscmp(name.c_str(), other.name.c_str()) < 0;
    }
};

/// A callback of H5Literate and H5Lvisit, whose `links` is a std::vector<Hdf5Link>.
inline herr_t append_hdf5_link(hid_t /*group*/, const char* name, const H5L_info_t* link, void* links) {
    static_cast<std::vector<Hdf5Link>*>(links)->emplace_back(name, link->corder_valid ? link->corder : 0,
                                                             link->type == H5L_TYPE_HARD);
    return 0;
}

/// Returns the names of the hard links of `group`, sorted as Hdf5Link.
inline std::vector<std::string> list_hdf5_members(hid_t group) {
    std::vector<Hdf5Link> links;
    check_hdf5_result(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, append_hdf5_link, &links));
    std::ranges::sort(links, std::less());
    std::vector<std::string> names;
    for (const Hdf5Link& link : links) {
        if (link.is_hard) names.push_back(link.name);
    }
    return names;
}

inline std::vector<Index> get_hdf5_extents(const Hdf5Handle& dataspace) {
    std::vector<hsize_t> sizes(check_hdf5_result(H5Sget_simple_extent_ndims(dataspace)));
    H5Sget_simple_extent_dims(dataspace, sizes.data(), nullptr);
    return {sizes.begin(), sizes.end()};
}

/// `read_buffer(memory_type, buffer)` reads a dataset or an attribute.
inline Variable read_hdf5_values(const std::string& name, const Hdf5Handle& type, const Hdf5Handle& dataspace,
                                 const std::function<herr_t(hid_t, void*)>& read_buffer) {
    if (H5Sget_simple_extent_type(dataspace) == H5S_NULL) return {.name = name, .content_description = "nothing"};
    const std::vector<Index> extents = get_hdf5_extents(dataspace);
    const Index count = validate_element_count(extents);
    const H5T_class_t type_class = H5Tget_class(type);
    if (type_class == H5T_INTEGER || type_class == H5T_FLOAT || type_class == H5T_ENUM) {
        Variable variable{name, {extents, std::vector<double>(count)}};
        if (count > 0) check_hdf5_result(read_buffer(H5T_NATIVE_DOUBLE, variable.numbers.values.data()));
        return variable;
    }
    if (type_class != H5T_STRING)
        return Variable::from_undecodable(name, type_class == H5T_COMPOUND ? "records or complex numbers" : "objects");
    if (count == 0) return Variable::from_texts(name, {});
    std::vector<std::string> texts;
    if (H5Tis_variable_str(type) > 0) {
        std::vector<char*> pointers(count);
        check_hdf5_result(read_buffer(type, pointers.data()));
        for (char* text : pointers) {
            texts.emplace_back(text == nullptr ? "" : text);
            H5free_memory(text);
        }
    } else {
        const auto width = static_cast<Index>(H5Tget_size(type));
        std::string bytes(validate_element_count({count, width}), '\0');
        check_hdf5_result(read_buffer(type, bytes.data()));
        for (Index i = 0; i < count; ++i) texts.emplace_back(bytes.substr(i * width, width).c_str());
    }
    return Variable::from_texts(name, std::move(texts));
}

inline void load_hdf5_filters(hid_t dataset) {
    const Hdf5Handle properties = H5Dget_create_plist(dataset);
    for (int index = 0; index < H5Pget_nfilters(properties); ++index) {
        std::array<char, 64> name{};
        const H5Z_filter_t filter =
            H5Pget_filter2(properties, index, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr);
        if (!load_hdf5_filter(filter))
            fail("the compression filter {} \"{}\" is not installed; save with gzip, or set HDF5_PLUGIN_PATH", filter,
                 std::string_view(name.data()));
    }
}

inline Variable read_hdf5_dataset(hid_t dataset, const std::string& name) {
    load_hdf5_filters(dataset);
    return read_hdf5_values(name, H5Dget_type(dataset), H5Dget_space(dataset), [&](hid_t type, void* buffer) {
        return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
    });
}

inline Variable read_hdf5_attribute(hid_t object, const std::string& attribute_name, const std::string& variable_name) {
    const Hdf5Handle attribute = H5Aopen(object, attribute_name.c_str(), H5P_DEFAULT);
    return read_hdf5_values(variable_name, H5Aget_type(attribute), H5Aget_space(attribute),
                            [&](hid_t type, void* buffer) { return H5Aread(attribute, type, buffer); });
}

}  // namespace dorsal::detail
