#!/usr/bin/env bash
# Builds the CUDA tests, the benchmarks and the programs into build/gpu, a directory that runs on a machine with only
# NVIDIA's driver, cuBLAS, cuSOLVER and cuDNN. Copy it there and run `python3 build/gpu/check.py`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

./bootstrap.sh build cuda
./bootstrap.sh install
cmake --preset cuda -DDORSAL_BUILD_TESTS=ON --log-level=WARNING
cmake --build --preset cuda --target dorsal_cuda_tests

rm -rf build/gpu
mkdir -p build/gpu/{bin,lib}
cp build/cuda/bin/{dorsal_cuda_tests,dorsal_benchmarks,dorsal,tacchetti2017,peng2024} build/gpu/bin
cp -r benchmarks/peers.py benchmarks/gpu/check.py tests/fixtures build/gpu
strip build/gpu/bin/*
# The other machine provides glibc and NVIDIA's libraries.
ldd build/gpu/bin/* |
    awk '$2 == "=>" && $1 !~ /^lib((c|m|dl|rt|pthread|resolv)\.so|cublas|cudnn|cusolver|cusparse|nvJitLink)/ { print $3 }' |
    sort -u | xargs cp -t build/gpu/lib
du -sh build/gpu
