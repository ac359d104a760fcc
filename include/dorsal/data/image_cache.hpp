#pragma once

#include "dorsal/io/nifti.hpp"

namespace dorsal {

/// Reads several regions of an image with one pass over its file. It holds the voxels of one image at a time, so read
/// all regions of an image consecutively.
class ImageCache {
public:
    /// Declares a region that will be read from `path`.
    void add_region(const std::string& path, const Mask& mask) {
        const auto [entry, is_new] = unions_.try_emplace(path, mask);
        if (is_new) return;
        std::vector<Index> voxels;
        std::ranges::set_union(entry->second.get_voxels(), mask.get_voxels(), std::back_inserter(voxels));
        entry->second = Mask(mask.get_geometry(), std::move(voxels));
    }

    /// Returns voxels x volumes.
    Matrix<double> read_region(const std::string& path, const Mask& mask) {
        const Mask& all_regions = unions_.at(path);
        if (mask.size() == all_regions.size()) return read_voxels({path}, mask);
        if (path != cached_path_) {
            clear();
            cached_voxels_ = read_voxels({path}, all_regions);
            cached_path_ = path;
        }
        const std::vector<Index>& voxels = all_regions.get_voxels();
        std::vector<Index> rows = mask.get_voxels();
        for (Index& row : rows) row = std::ranges::lower_bound(voxels, row) - voxels.begin();
        return select_rows(cached_voxels_, rows);
    }

    void clear() {
        cached_path_.clear();
        cached_voxels_.resize(0, 0);
    }

private:
    std::map<std::string, Mask> unions_;
    std::string cached_path_;
    Matrix<double> cached_voxels_;
};

}  // namespace dorsal
