// Linked into the consumer but compiled with different flags. Runs before main.

#include <dorsal/layers.hpp>
#include <dorsal/rsa/distances.hpp>
#include <iostream>

namespace {

using namespace dorsal;

bool report_distance() noexcept try {
    std::vector<Clip> clips;
    for (const float level : {1.0F, 2.0F})
        clips.push_back(make_clip("flat", Shape{1, 1, 10, 10}, std::vector(100, level)));
    const auto network = make_network<MaxPool<Region{.space = 2}, Stride{.space = 2}>>(Cpu{});
    const Rdm rdm = rsa::rdm(extract(network, clips), rsa::Euclidean{});
    return static_cast<bool>(std::cout << "With other flags: distance " << rdm(0, 1) << '\n');
} catch (...) {
    return false;
}

[[maybe_unused]] const bool is_reported = report_distance();

}  // namespace
