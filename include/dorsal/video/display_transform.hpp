#pragma once

#include <Eigen/Core>
#include <cmath>

#include "dorsal/video/ffmpeg.hpp"

namespace dorsal::video::detail {

/// Converts HDR and wide-gamut R'G'B' to that of a standard display: BT.709 primaries and a gamma of 2.4 (BT.1886).
class DisplayTransform {
public:
    explicit DisplayTransform(const AVFrame& frame) : transfer_(frame.color_trc) {
        if (frame.color_primaries == AVCOL_PRI_BT2020) {
            // ITU-R BT.2407, section 2.2.
            to_bt709_ = Eigen::Matrix3f{
                {1.6605F, -0.5876F, -0.0728F}, {-0.1246F, 1.1329F, -0.0083F}, {-0.0182F, -0.1006F, 1.1187F}};
        } else if (frame.color_primaries == AVCOL_PRI_SMPTE432) {
            // Display P3.
            to_bt709_ = Eigen::Matrix3f{{1.2249F, -0.2249F, 0}, {-0.0421F, 1.0421F, 0}, {-0.0196F, -0.0786F, 1.0983F}};
        }
    }

    bool is_identity() const { return !is_hdr() && to_bt709_.isIdentity(); }

    /// The components of `encoded` and of the result are in [0, 1].
    Eigen::Array3f apply(const Eigen::Array3f& encoded) const {
        Eigen::Array3f light = (to_bt709_ * decode_light(encoded.min(1)).matrix()).array().max(0);
        if (is_hdr()) light = compress_highlights(light);
        return light.min(1).pow(1 / display_gamma);
    }

private:
    static constexpr float display_gamma = 2.4F;
    static constexpr float reference_white = 203;  ///< In cd/m2, from ITU-R BT.2408.

    bool is_hdr() const { return transfer_ == AVCOL_TRC_SMPTE2084 || transfer_ == AVCOL_TRC_ARIB_STD_B67; }

    /// Displayed light, with reference white at 1.
    Eigen::Array3f decode_light(const Eigen::Array3f& encoded) const {
        if (transfer_ == AVCOL_TRC_SMPTE2084) return decode_pq(encoded) / reference_white;
        if (transfer_ == AVCOL_TRC_ARIB_STD_B67) return decode_hlg(encoded) / reference_white;
        return encoded.pow(display_gamma);
    }

    /// In cd/m2, by ITU-R BT.2100, table 4.
    static Eigen::Array3f decode_pq(const Eigen::Array3f& encoded) {
        constexpr float m1 = 2610.0F / 16384;
        constexpr float m2 = 2523.0F / 32;
        constexpr float c1 = 3424.0F / 4096;
        constexpr float c2 = 2413.0F / 128;
        constexpr float c3 = 2392.0F / 128;
        const Eigen::Array3f power = encoded.pow(1 / m2);
        return 10'000 * ((power - c1).max(0) / (c2 - c3 * power)).pow(1 / m1);
    }

    /// In cd/m2, by ITU-R BT.2100, table 5, for the reference display of 1000 cd/m2.
    static Eigen::Array3f decode_hlg(const Eigen::Array3f& encoded) {
        constexpr float a = 0.17883277F;
        constexpr float b = 0.28466892F;
        constexpr float c = 0.55991073F;
        constexpr float system_gamma = 1.2F;
        const Eigen::Array3f scene =
            (encoded <= 0.5F).select(encoded.square() / 3, (((encoded - c) / a).exp() + b) / 12);
        const float luminance = (scene * Eigen::Array3f(0.2627F, 0.6780F, 0.0593F)).sum();
        return 1000 * std::pow(luminance, system_gamma - 1) * scene;
    }

    /// Light up to the knee is unchanged. Brighter light approaches 1 smoothly, and keeps its chromaticity.
    static Eigen::Array3f compress_highlights(const Eigen::Array3f& light) {
        constexpr float knee = 0.75F;
        const float peak = light.maxCoeff();
        if (peak <= knee) return light;
        const float excess = (peak - knee) / (1 - knee);
        return light * ((knee + (1 - knee) * excess / (1 + excess)) / peak);
    }

    AVColorTransferCharacteristic transfer_;
    Eigen::Matrix3f to_bt709_ = Eigen::Matrix3f::Identity();
};

}  // namespace dorsal::video::detail
