# A separate project that uses an installed dorsal:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=<prefix> -DCMAKE_CXX_FLAGS=-O2 && cmake --build build && build/consumer
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

find_package(dorsal 0.1 REQUIRED)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE dorsal::dorsal)
