#!/usr/bin/env python3
"""Checks the CUDA backend on this machine's GPU, and prints one table.

Run it from the directory that pack.sh makes, with a Python that has PyTorch. Every test, benchmark and program runs
in its own process, with a timeout and a log file.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

PACK = Path(__file__).resolve().parent
TESTS = str(PACK / "bin/dorsal_cuda_tests")
BENCHMARKS = str(PACK / "bin/dorsal_benchmarks")
NO_GPU_STATUS = 77
LEARNED_WORKLOADS = ["model4_step", "stream_forward", "stream_step"]
SEARCHLIGHT = "brain/searchlight_10000_permutations"
OPTIONS = argparse.Namespace()


@dataclass
class Row:
    name: str
    verdict: str
    passed: bool
    measured: str = ""
    reference: str = ""


@dataclass
class ProcessResult:
    status: int | None  # None after a timeout, or if the program is missing.
    output: str
    seconds: float


def run_process(name: str, command: list[str], timeout: int) -> ProcessResult:
    environment = dict(os.environ, DORSAL_FIXTURES=str(PACK / "fixtures"))
    if command[0] != sys.executable:
        # PyTorch's wheels bring NVIDIA's libraries, for a machine that has no toolkit.
        wheel_directories = Path(sysconfig.get_path("purelib")).glob("nvidia/*/lib")
        directories = [PACK / "lib", *os.environ.get("LD_LIBRARY_PATH", "").split(":"), *wheel_directories]
        environment["LD_LIBRARY_PATH"] = ":".join(str(directory) for directory in directories if directory)
    log = OPTIONS.logs / (re.sub(r"\W+", "_", name)[:120] + ".log")
    start = time.perf_counter()
    with log.open("w") as output, log.with_suffix(".err").open("w") as errors:
        try:
            status = subprocess.run(command, stdout=output, stderr=errors, env=environment, timeout=timeout).returncode
        except (subprocess.TimeoutExpired, FileNotFoundError) as error:
            print(error, file=errors)
            status = None
    return ProcessResult(status, log.read_text(), time.perf_counter() - start)


def describe_process(name: str, result: ProcessResult) -> Row:
    verdict = "passed" if result.status == 0 else "DID NOT FINISH" if result.status is None else "FAILED"
    return Row(name, verdict, result.status == 0, f"{result.seconds:.1f} s")


def run_tests(label: str, selection: str, launcher: list[str], process_count: int) -> list[Row]:
    """A row for each failure, and one for all the selected tests."""
    names = run_process(f"{label} list", [TESTS, "--list-test-names-only", selection], 30).output.splitlines()

    def run_test(name: str) -> Row:
        pattern = re.sub(r"([,\[\]\\])", r"\\\1", name)
        result = run_process(f"{label} {name}", [*launcher, TESTS, pattern], 120)
        row = describe_process(f"{label}: {name}", result)
        row.passed = row.passed and "All tests passed" in result.output
        return row

    with ThreadPoolExecutor(process_count) as pool:
        failures = [row for row in pool.map(run_test, names) if not row.passed]
    passed = bool(names) and not failures
    count = f"{len(names) - len(failures)} of {len(names)}"
    return [*failures, Row(label, "passed" if passed else "FAILED", passed, count)]


def check_tests() -> list[Row]:
    return run_tests("tests", "~[full size]", [], 8) + run_tests("full-size tests", "[full size]", [], 1)


def check_sanitizers() -> list[Row]:
    rows = []
    for tool in ("memcheck", "racecheck", "initcheck"):
        launcher = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1"]
        # The excluded tests are too slow under the sanitizer, or provoke errors on purpose.
        rows += run_tests(tool, "~[full size]~[errors]", launcher, 16)
    return rows


def check_programs() -> list[Row]:
    commands = [["dorsal", "devices", "--check"]]
    for paper in ("tacchetti2017", "peng2024"):
        commands.append([paper, "--device", "cuda", "--out", str(OPTIONS.logs / paper)])
    return [
        describe_process(program, run_process(program, [str(PACK / "bin" / program), *arguments], 300))
        for program, *arguments in commands
    ]


def run_benchmark(name: str, counter: str = "seconds") -> float | None:
    command = [BENCHMARKS, f"--benchmark_filter=^{name}/(iterations|manual_time)", "--benchmark_format=json"]
    result = run_process(name, command, 60)
    return json.loads(result.output)["benchmarks"][0].get(counter) if result.status == 0 else None


def time_peers(workloads: list[str], options: list[str]) -> dict[str, float]:
    """Seconds for each workload that finished."""
    command = [sys.executable, str(PACK / "peers.py"), "--device", "cuda", *options, *workloads]
    output = run_process(" ".join(["peers", *options, *workloads]), command, 60).output
    return {entry["workload"]: entry["seconds"] for entry in map(json.loads, output.splitlines())}


def time_stcnn_peer(options: list[str]) -> float | None:
    """Seconds a clip for the faster PyTorch version at its best batch size."""
    times: list[float] = []
    for batch_size, workloads in ((8, ["stcnn_fft", "stcnn_conv3d"]), (32, ["stcnn_fft"]), (64, ["stcnn_fft"])):
        times += time_peers(workloads, ["--batch", str(batch_size), *options]).values()
    return min(times, default=None)


def compare_times(name: str, peer: str, peer_seconds: float | None, floor: float) -> Row:
    seconds = run_benchmark(f"cuda/{name}")
    if seconds is None or peer_seconds is None:
        return Row(name, "NOT MEASURED", False)
    ratio = peer_seconds / seconds
    verdict = f"{ratio:.1f}x" + ("" if ratio >= floor else f", UNDER {floor}x")
    return Row(name, verdict, ratio >= floor, f"{seconds * 1e3:.2f} ms", f"{peer} {peer_seconds * 1e3:.2f} ms")


def compare_bandwidths() -> list[Row]:
    listing = run_process("pooling list", [BENCHMARKS, "--benchmark_filter=^cuda/pool/", "--benchmark_list_tests"], 30)
    names = [line.removesuffix("/manual_time") for line in listing.output.splitlines()]
    rates = {name.removeprefix("cuda/"): run_benchmark(name, "bytes_per_second") for name in names}
    copy_rate = rates.pop("pool/memory_copy", None)
    if copy_rate is None:
        return [Row("pooling", "NOT MEASURED", False)]
    rows = []
    for name, rate in rates.items():
        if rate is None:
            rows.append(Row(name, "NOT MEASURED", False))
            continue
        passed = rate >= 0.7 * copy_rate
        verdict = f"{rate / copy_rate:.0%}" + ("" if passed else ", UNDER 70%")
        rows.append(Row(name, verdict, passed, f"{rate / 1e9:.0f} GB/s", f"copy {copy_rate / 1e9:.0f} GB/s"))
    return rows


def check_speed() -> list[Row]:
    rows = []
    # The floors are for float32. TF32 is compared with PyTorch's TF32, and has none.
    for suffix, options, stcnn_floor, learned_floor in (("", [], 2, 1), ("_tf32", ["--tf32"], 0, 0)):
        rows.append(compare_times(f"target/stcnn{suffix}", "PyTorch", time_stcnn_peer(options), stcnn_floor))
        peer_times = time_peers(LEARNED_WORKLOADS, options)
        for name in LEARNED_WORKLOADS:
            rows.append(compare_times(f"target/{name}{suffix}", "PyTorch", peer_times.get(name), learned_floor))
    rows.append(compare_times(SEARCHLIGHT, "CPU", run_benchmark(SEARCHLIGHT), 10))
    return rows + compare_bandwidths()


STAGES: dict[str, Callable[[], list[Row]]] = {
    "tests": check_tests,
    "sanitizers": check_sanitizers,
    "programs": check_programs,
    "speed": check_speed,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=Path, default=PACK / "logs", help="the directory for each process's output")
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=list(STAGES))
    parser.parse_args(namespace=OPTIONS)
    OPTIONS.logs.mkdir(parents=True, exist_ok=True)
    probe = run_process("probe", [TESTS, "--list-tags"], 30)
    if probe.status == NO_GPU_STATUS:
        print(probe.output, end="")
        return NO_GPU_STATUS

    passed = True
    for stage in OPTIONS.stages:
        for row in STAGES[stage]():
            print(f"{row.name:40}  {row.measured:12}  {row.reference:20}  {row.verdict}", flush=True)
            passed = passed and row.passed
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
