#pragma once

#include "support/emulated_block.hpp"

namespace dorsal::test {

/// The host's equivalent of gpu::CudaThread, which documents each member.
struct EmulatedThread {
    int index;
    int block_index;
    int block_size;
    EmulatedBlock* block;

    template <class T>
    T* get_shared() const {
        return static_cast<T*>(block->get_shared());
    }

    void synchronize() const { block->synchronize_block(index); }
    void copy_async(void* destination, const void* source) const { block->copy_async(index, destination, source); }
    void commit_copies() const { block->commit_copies(index); }

    template <int PendingCount>
    void wait_for_copies() const {
        block->wait_for_copies(index, PendingCount);
    }

    template <class Integer>
    void atomic_add(Integer* address, Integer value) const {
        update_value(address, [&](Integer stored) { return stored + value; });
    }

    template <class Integer>
    void atomic_max(Integer* address, Integer value) const {
        update_value(address, [&](Integer stored) { return std::max(stored, value); });
    }

    template <class Integer>
    void atomic_min(Integer* address, Integer value) const {
        update_value(address, [&](Integer stored) { return std::min(stored, value); });
    }

    Range find_equal_range(const double* sorted, int size, double value) const {
        const auto [first, last] = std::equal_range(sorted, sorted + size, value);
        return {first - sorted, last - sorted};
    }

    template <int Width, class T, class Op>
    T reduce_lanes(T value, Op op) const {
        exchange_value(value);
        if (index % Width != 0) return std::numeric_limits<T>::quiet_NaN();
        for (int offset = 1; offset < Width; ++offset) value = op(value, read_lane<T>(index % gpu::warp_size + offset));
        return value;
    }

    template <class T>
    T broadcast_first_lane(T value) const {
        exchange_value(value);
        return read_lane<T>(0);
    }

    /// Follows the fragment layouts of PTX's manual. Like a tensor core, it ignores each operand's low 13 bits.
    template <int Rows, int Depth, int Columns>
    void multiply_fragments(const float (&a)[Rows][Depth][4], const float (&b)[Depth][Columns][2],
                            float (&sums)[Rows][Columns][4]) const {
        constexpr int a_size = Rows * Depth * 4;
        EmulatedBlock::Payload payload{};
        static_assert(sizeof(a) + sizeof(b) <= sizeof(payload));
        std::memcpy(payload.data(), a, sizeof(a));
        std::memcpy(payload.data() + a_size, b, sizeof(b));
        for (float& value : payload) value = std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & ~0x1fffU);
        block->exchange_payloads(index, payload);
        const int lane = index % gpu::warp_size;
        for (int quad_lane = 0; quad_lane < 4; ++quad_lane) {
            const float* left = block->get_payload(index, lane / 4 * 4 + quad_lane).data();
            for (int column = 0; column < 2; ++column) {
                const float* right = block->get_payload(index, (lane % 4 * 2 + column) * 4 + quad_lane).data() + a_size;
#pragma GCC unroll 32
                for (int item = 0; item < Rows * Columns * 2; ++item) {
                    const int i = item / 2 / Columns;
                    const int j = item / 2 % Columns;
#pragma GCC unroll 8
                    for (int k = 0; k < 2 * Depth; ++k)
                        sums[i][j][item % 2 * 2 + column] +=
                            left[(i * 2 * Depth + k) * 2 + item % 2] * right[(k / 2 * Columns + j) * 2 + k % 2];
                }
            }
        }
    }

private:
    /// Uses memcpy, since kernels apply integer atomics to floats.
    template <class Integer, class Function>
    static void update_value(Integer* address, const Function& function) {
        Integer value{};
        std::memcpy(&value, address, sizeof(value));
        value = function(value);
        std::memcpy(address, &value, sizeof(value));
    }

    template <class T>
    void exchange_value(T value) const {
        EmulatedBlock::Payload payload{};
        std::memcpy(payload.data(), &value, sizeof(value));
        block->exchange_payloads(index, payload);
    }

    template <class T>
    T read_lane(int lane) const {
        T value{};
        std::memcpy(&value, block->get_payload(index, lane).data(), sizeof(value));
        return value;
    }
};

}  // namespace dorsal::test
