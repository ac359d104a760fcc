#!/usr/bin/env bash
# Installs what is missing, then builds and runs dorsal.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

usage() {
    cat <<'TEXT'
Usage: ./bootstrap.sh COMMAND

  demo      Build the program, run it on synthetic figures, and write build/demo/report.html
  test      Build everything, with CUDA if nvcc is on the path, and run the tests; further arguments go to ctest
  build     Build the programs and benchmarks into build/release/bin; with `cuda`, into build/cuda/bin
  benchmark Time dorsal beside its peers, and print the tables: targets, sweep, commands, or by default all
  lint      Check formatting, clang-tidy, ruff and mypy
  reference Write the API reference to build/reference/index.html
  install   Only install the libraries and tools that the others need; with `cuda`, a CUDA Toolkit too

Packages are installed with apt-get. Elsewhere, install those in docs/installing.md first.
TEXT
}

build_packages=(ninja-build pkg-config libeigen3-dev libxtensor-dev nlohmann-json3-dev libboost-dev libpng-dev
    libcsv-dev libutf8proc-dev libzip-dev libmatio-dev libhdf5-dev libnifti2-dev zlib1g-dev
    libavformat-dev libavcodec-dev libavutil-dev libswscale-dev libopencv-video-dev
    libtomlplusplus-dev libcli11-dev libbenchmark-dev)
test_packages=(catch2 libboost-context-dev ffmpeg git libmpich-dev mpich)
peer_packages=(pytorch-cpu rsatoolbox scikit-learn nilearn)
cuda_wheels=('cuda-toolkit[nvcc,cudart,cccl,cublas,cusolver]==13.5.1' nvidia-cudnn-cu13==9.30.0.48)
lint_packages=(clang-format-22 clang-tidy-22 libomp-22-dev python3-venv)

install_packages() (
    command -v apt-get >/dev/null || return 0
    # Linting and testing may run at once, and apt-get fails if another holds its lock.
    exec 9<.
    flock 9
    local missing=() elevate=() package
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing ${missing[*]}"
    ((EUID == 0)) || elevate=(sudo)
    "${elevate[@]}" apt-get update -qq
    "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
)

has_usable_nvcc() {
    command -v nvcc >/dev/null || return 1
    printf '%s\n' 13.5 "$(nvcc --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')" | sort --check=quiet --version-sort &&
        nvcc -E -x cu - <<<'#include <cudnn_version.h>' &>/dev/null
}

# Uses the system's toolkit if it has nvcc 13.5 or later and cuDNN, and otherwise NVIDIA's wheels. Sets cuda_options.
install_cuda() {
    cuda_options=()
    has_usable_nvcc && return
    local wheels=$PWD/build/cuda-toolkit
    local toolkit=$wheels/nvidia/cu13 library
    if [[ $(cat "$wheels/installed" 2>/dev/null) != "${cuda_wheels[*]}" ]]; then
        echo "Installing ${cuda_wheels[*]} into build/cuda-toolkit"
        install_packages python3-pip
        rm -rf "$wheels"
        python3 -m pip install --quiet --no-compile --root-user-action=ignore --target "$wheels" "${cuda_wheels[@]}"
        # Wheels hold no symbolic links, so the linker's names are missing, and cuDNN lies outside the toolkit.
        ln -sr "$wheels"/nvidia/cudnn/include/*.h "$toolkit/include"
        ln -sr "$wheels"/nvidia/cudnn/lib/*.so.* "$toolkit/lib"
        for library in "$toolkit"/lib/*.so.*; do ln -srf "$library" "${library%%.so.*}.so"; done
        echo "${cuda_wheels[*]}" >"$wheels/installed"
    fi
    cuda_options=(-DCMAKE_CUDA_COMPILER="$toolkit/bin/nvcc" -DCUDAToolkit_ROOT="$toolkit")
}

configure_with_tests() {
    install_packages "${build_packages[@]}" "${test_packages[@]}"
    cmake --preset "$1" -DDORSAL_BUILD_TESTS=ON -DDORSAL_WARNINGS_AS_ERRORS="${CI:-OFF}" --log-level=WARNING "${@:2}"
}

# Usage: build PRESET TARGET...
build() {
    install_packages "${build_packages[@]}"
    cuda_options=()
    [[ $1 != cuda ]] || install_cuda
    cmake --preset "$1" --log-level=WARNING "${cuda_options[@]}"
    cmake --build --preset "$1" --target "${@:2}"
}

run_tests() {
    local preset=cuda
    if [[ -z ${CI:-} ]] && ! command -v nvcc >/dev/null; then
        echo "SKIPPED: the CUDA build and its tests, since nvcc is not on the path"
        preset=release
        configure_with_tests release
    else
        install_cuda
        # With no GPU to run it, one architecture shows that the CUDA code compiles.
        nvidia-smi -L &>/dev/null || cuda_options+=(-DCMAKE_CUDA_ARCHITECTURES=80-real)
        configure_with_tests cuda "${cuda_options[@]}"
    fi
    cmake --build --preset $preset
    ctest --preset $preset "$@"
}

lint() {
    install_packages "${lint_packages[@]}"
    configure_with_tests release
    local tools=build/python-tools
    if [[ ! -x $tools/bin/mypy ]]; then
        python3 -m venv $tools
        $tools/bin/pip install --quiet ruff==0.17.8 mypy==2.5.0 numpy
    fi
    $tools/bin/ruff check .
    $tools/bin/ruff format --check .
    $tools/bin/mypy
    find include examples benchmarks tests -regex '.*\.\(hpp\|cpp\|inl\|cuh\|cu\)' -print0 |
        xargs -0 clang-format-22 --dry-run --Werror
    # The build's few large translation units include every header and source file between them.
    run-clang-tidy-22 -quiet -p build/release -extra-arg=--gcc-install-dir="$(dirname "$(g++ -print-libgcc-file-name)")"
}

case "${1:-}" in
demo)
    build release dorsal_cli
    build/release/bin/dorsal demo --out build/demo "${@:2}"
    ;;
test) run_tests "${@:2}" ;;
build) build "${2:-release}" dorsal_cli tacchetti2017 peng2024 dorsal_tutorials dorsal_benchmarks ;;
benchmark)
    python=${PEERS_PYTHON:-$PWD/build/peers/bin/python}
    [[ -n ${PEERS_PYTHON:-} || -x $python ]] ||
        micromamba create --yes --quiet --prefix "$PWD/build/peers" --channel conda-forge "${peer_packages[@]}"
    install_packages ffmpeg
    build release dorsal_cli dorsal_benchmarks >&2
    env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE "$python" benchmarks/table.py build/release/bin "${@:2}"
    ;;
lint) lint ;;
reference)
    command -v doxygen >/dev/null || install_packages doxygen
    rm -rf build/reference
    doxygen docs/Doxyfile
    echo "Open build/reference/index.html"
    ;;
install)
    install_packages "${build_packages[@]}" "${test_packages[@]}"
    [[ ${2:-} != cuda ]] || install_cuda
    ;;
-h | --help) usage ;;
*)
    usage >&2
    exit 2
    ;;
esac
