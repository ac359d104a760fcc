#pragma once

#include <map>

#include "dorsal/io/hdf5_objects.hpp"
#include "dorsal/io/variable_filter.hpp"

// Variables in HDF5 files.

namespace dorsal::detail {

/// Returns `prefix` + the path of each object below `group`, depth first, with siblings sorted as Hdf5Link. Soft links
/// are omitted, since they duplicate their targets, unless they name metadata.
inline std::vector<std::string> list_hdf5_paths(hid_t group, const std::string& prefix) {
    std::vector<Hdf5Link> links;
    check_hdf5_result(H5Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, append_hdf5_link, &links));
    std::map<std::string, std::vector<Hdf5Link>> sort_keys;  // The links from `group` to each path.
    std::vector<std::string> paths;
    for (const Hdf5Link& link : links) {
        if (!link.is_hard && !(is_metadata_name(link.name) && has_hdf5_object(group, link.name))) continue;
        std::vector<Hdf5Link> sort_key = sort_keys[prefix + Path(link.name).parent_path().string()];
        sort_key.push_back(link);
        paths.push_back(prefix + link.name);
        sort_keys[paths.back()] = std::move(sort_key);
    }
    std::ranges::sort(paths, [&](const std::string& first, const std::string& second) {
        return std::ranges::lexicographical_compare(sort_keys[first], sort_keys[second], std::less());
    });
    return paths;
}

/// Returns the paths of the file's objects, including those that `selector` reaches through a link.
inline std::vector<std::string> list_hdf5_objects(hid_t file, const std::string& selector) {
    std::vector<std::string> paths = list_hdf5_paths(file, "");
    if (!selector.empty() && !std::ranges::contains(paths, selector) && has_hdf5_object(file, selector)) {
        paths.push_back(selector);
        if (const Hdf5Handle object = open_hdf5_object(file, selector); H5Iget_type(object) == H5I_GROUP)
            paths.append_range(list_hdf5_paths(object, selector + "/"));
    }
    paths.insert(paths.begin(), "/");
    return paths;
}

inline void add_hdf5_attributes(hid_t group, const std::string& prefix, const VariableFilter& filter,
                                std::vector<Variable>& variables) {
    const auto append_name = [](hid_t, const char* name, const H5A_info_t*, void* names) {
        static_cast<std::vector<std::string>*>(names)->emplace_back(name);
        return herr_t{0};
    };
    std::vector<std::string> names;
    check_hdf5_result(H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, append_name, &names));
    for (const std::string& name : names) {
        const auto read_extents = [&] {
            return get_hdf5_extents(H5Aget_space(Hdf5Handle(H5Aopen(group, name.c_str(), H5P_DEFAULT))));
        };
        variables.push_back(filter.read_variable(prefix + name, read_extents,
                                                 [&] { return read_hdf5_attribute(group, name, prefix + name); }));
    }
}

/// Returns every dataset, and the attributes of every group. Links to other files are not followed.
inline std::vector<Variable> read_hdf5(const Path& path, const std::string& selector) {
    const ScopedHdf5ErrorSuppression error_suppression;
    if (H5Fis_hdf5(path.c_str()) <= 0) fail("this is not an HDF5 file");
    const Hdf5Handle file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    const std::vector<std::string> names = list_hdf5_objects(file, selector);
    const bool is_dataset_selected =
        std::ranges::contains(names, selector) && H5Iget_type(open_hdf5_object(file, selector)) == H5I_DATASET;
    // In a file of rsatoolbox, the selector names a descriptor, and the dissimilarities are loaded with it.
    const bool is_rsatoolbox_file = std::ranges::contains(names, "dissimilarities");
    const VariableFilter filter(is_rsatoolbox_file ? "" : selector, is_dataset_selected && !is_rsatoolbox_file);
    std::vector<Variable> variables;
    for (const std::string& name : names) {
        const Hdf5Handle object = open_hdf5_object(file, name);
        if (H5Iget_type(object) == H5I_DATASET) {
            variables.push_back(filter.read_variable(
                name, [&] { return get_hdf5_extents(H5Dget_space(object)); },
                [&] { return read_hdf5_dataset(object, name); }));
        } else {
            add_hdf5_attributes(object, name == "/" ? "" : name + "/", filter, variables);
        }
    }
    return variables;
}

/// Names may have one level of groups, and `group/` creates an empty group. Strings become attributes, the only form in
/// which rsatoolbox reads non-ASCII characters; a single string at the root is a scalar.
inline void add_hdf5_variables(hid_t file, const std::vector<Variable>& variables) {
    const Hdf5Handle text_type = H5Tcopy(H5T_C_S1);
    check_hdf5_result(H5Tset_size(text_type, H5T_VARIABLE));
    check_hdf5_result(H5Tset_cset(text_type, H5T_CSET_UTF8));
    for (const Variable& variable : variables) {
        const std::string group_path = "/" + Path(variable.name).parent_path().string();
        const std::string name = Path(variable.name).filename().string();
        const Hdf5Handle group = group_path == "/" || H5Lexists(file, group_path.c_str(), H5P_DEFAULT) > 0
                                     ? H5Gopen2(file, group_path.c_str(), H5P_DEFAULT)
                                     : H5Gcreate2(file, group_path.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        if (name.empty()) continue;
        std::vector<hsize_t> sizes(variable.numbers.extents.begin(), variable.numbers.extents.end());
        if (!variable.is_numeric() && (group_path != "/" || variable.texts.size() != 1))
            sizes = {variable.texts.size()};
        const Hdf5Handle dataspace = H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr);
        if (variable.is_numeric()) {
            const Hdf5Handle dataset =
                H5Dcreate2(group, name.c_str(), H5T_IEEE_F64LE, dataspace, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
            check_hdf5_result(
                H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, variable.numbers.values.data()));
        } else {
            std::vector<const char*> texts(variable.texts.size());
            for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = variable.texts[i].c_str();
            const Hdf5Handle attribute =
                H5Acreate2(group, name.c_str(), text_type, dataspace, H5P_DEFAULT, H5P_DEFAULT);
            check_hdf5_result(H5Awrite(attribute, text_type, texts.data()));
        }
    }
}

/// Stores files that are created with `access_properties` in `image`, which retains their bytes after they are closed.
inline void use_memory_image(hid_t access_properties, std::string& image) {
    H5FD_file_image_callbacks_t callbacks{};
    callbacks.image_realloc = [](void*, std::size_t size, H5FD_file_image_op_t, void* buffer) -> void* {
        std::string& bytes = *static_cast<std::string*>(buffer);
        try {
            bytes.resize(size);
        } catch (const std::bad_alloc&) {
            return nullptr;
        }
        return bytes.data();
    };
    callbacks.image_free = [](void*, H5FD_file_image_op_t, void*) { return herr_t{0}; };
    callbacks.udata_copy = [](void* buffer) { return buffer; };
    callbacks.udata_free = [](void*) { return herr_t{0}; };
    callbacks.udata = &image;
    constexpr std::size_t growth_bytes = 512;
    check_hdf5_result(H5Pset_fapl_core(access_properties, growth_bytes, false));
    check_hdf5_result(H5Pset_file_image_callbacks(access_properties, &callbacks));
}

/// The file is built in memory, since HDF5 cannot close one that it failed to write, and then crashes at exit.
/// H5Fget_file_image is not used: in HDF5 1.10 it leaves the superblock's checksum wrong.
inline void write_hdf5(const Path& path, const std::vector<Variable>& variables) {
    const ScopedHdf5ErrorSuppression error_suppression;
    std::string image;
    {
        const Hdf5Handle access_properties = H5Pcreate(H5P_FILE_ACCESS);
        check_hdf5_result(H5Pset_libver_bounds(access_properties, H5F_LIBVER_V18,
                                               H5F_LIBVER_V18));  // Allows attributes above 64 KiB.
        use_memory_image(access_properties, image);
        const Hdf5Handle file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access_properties);
        add_hdf5_variables(file, variables);
        check_hdf5_result(H5Fflush(file, H5F_SCOPE_GLOBAL));
    }
    std::ofstream out(path, std::ios::binary);
    out << image;
    out.close();
    if (!out) fail<FileError>("{}", get_errno_message());
}

}  // namespace dorsal::detail
