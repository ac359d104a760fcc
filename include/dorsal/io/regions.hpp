#pragma once

#include "dorsal/io/nifti.hpp"

namespace dorsal {

/// Selects the voxels of an image to analyse.
struct RegionSelection {
    std::string mask{};            ///< A file path. If empty, all voxels are selected.
    std::vector<Index> numbers{};  ///< Region numbers, if the mask is an atlas.
    std::string localiser{};
    double top = 0.5;  ///< The fraction of the voxels that the localiser retains.
};

/// Returns the mask of `region`, on the voxel grid of the image at `image_path`.
inline Mask read_region(const RegionSelection& region, const std::string& image_path) {
    Mask mask = Mask::whole(NiftiReader(image_path).get_geometry());
    if (!region.mask.empty()) {
        const Volume mask_volume = read_volume(region.mask);
        with_error_context(image_path,
                           [&] { mask.get_geometry().require_same_grid(mask_volume.geometry, region.mask); });
        const auto make_mask = [&] {
            return region.numbers.empty() ? Mask::from_nonzero(mask_volume)
                                          : Mask::of_regions(mask_volume, region.numbers);
        };
        mask = Mask(mask.get_geometry(), with_error_context(region.mask, make_mask).get_voxels());
    }
    if (region.localiser.empty()) return mask;
    const Volume localiser = read_volume(region.localiser);
    return with_error_context(region.localiser, [&] { return mask.top_share(localiser, region.top); });
}

}  // namespace dorsal
