// Runs model 1 at the paper's size on noise, and reports its speed. Usage: consumer [CLIPS [TEMPLATES_PER_SIZE]]

#include <chrono>
#include <dorsal/layers.hpp>
#include <dorsal/models/tacchetti.hpp>
#include <iostream>

using namespace dorsal;

int main(int argc, char** argv) try {
    const Index clip_count = argc > 1 ? std::stol(argv[1]) : 32;
    const Index template_count = argc > 2 ? std::stol(argv[2]) : 171;
    Random random(Seed{1});
    const auto make_noise = [&](Index size) {
        std::vector<float> values(size);
        for (float& value : values) value = static_cast<float>(random.uniform());
        return values;
    };

    const Cpu cpu;
    const tacchetti::Conv2 conv2{{template_count}, {template_count}, {template_count}};
    auto network = make_network(cpu, tacchetti::Model1{{}, conv2, {}});
    for (const auto& parameter : network.parameters()) {
        if (!parameter->is_set) network.set_parameter(parameter->name, make_noise(parameter->size));
    }
    std::vector<Clip> clips(clip_count);
    for (Clip& clip : clips) clip = make_clip("noise", tacchetti::paper_clip, make_noise(tacchetti::paper_clip.size()));

    // The first run's time includes allocating memory from the operating system.
    for (const char* run : {"First", "Second"}) {
        const auto start = std::chrono::steady_clock::now();
        const Matrix<float> features = extract(network, clips);
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        std::cout << run << " run: " << features.rows() << " x " << features.cols() << " features, "
                  << elapsed.count() / static_cast<double>(clip_count) << " s a clip with "
                  << name_of(cpu.instruction_set) << '\n';
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
