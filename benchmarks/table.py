#!/usr/bin/env python3
"""Times dorsal and its peers on this machine, one after the other, and prints the comparison as Markdown tables.

    table.py PROGRAMS [targets] [sweep] [commands]      all three by default

PROGRAMS is the directory that has dorsal and dorsal_benchmarks. The exit status is 1 if a target's floor is missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from commands import commands
from sweep_peers import peer_of

# The workload of peers.py: ours, the peer's name, and the floor and the goal for its time over ours.
TARGETS = {
    "stcnn_conv3d": ("stcnn", "PyTorch `conv3d`", 50, 150),
    "stcnn_fft": ("stcnn", "PyTorch, by FFT", 3, 8),
    "max_pool": ("max_pool", "PyTorch", 4, None),
    "rls_search": ("rls_search", "NumPy", 1.5, 4),
    "bootstrap": ("bootstrap", "rsatoolbox", 100, 300),
    "permutation": ("permutation", "NumPy", 3, 8),
    "searchlight": ("searchlight", "rsatoolbox", 40, 120),
    "searchlight_crossnobis": ("searchlight_crossnobis", "rsatoolbox", 40, 200),
    "searchlight_svm": ("searchlight_svm", "nilearn", 30, 100),
    "model4_step": ("model4_step", "PyTorch", 3, 6),
    "stream_forward": ("stream_forward", "PyTorch", 1.25, 2.5),
    "stream_step": ("stream_step", "PyTorch", 1.25, 2.5),
}
POOLING_GOAL = 0.9  # Of the memory's bandwidth.


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 0.1 else f"{figure(seconds * 1e3)} ms"


def beside(own: float, peer: str, seconds: float) -> tuple[str, str, str]:
    return duration(own), f"{peer}, {duration(seconds)}", figure(seconds / own)


def ours(programs: Path, pattern: str, counter: str = "seconds") -> dict[str, float]:
    options = [f"--benchmark_filter={pattern}", "--benchmark_format=json", "--benchmark_min_time=0.1"]
    entries = json.loads(subprocess.check_output([programs / "dorsal_benchmarks", *options]))["benchmarks"]
    return {entry["name"].split("/iterations")[0].removesuffix("/manual_time"): entry[counter] for entry in entries}


def best_seconds(work: Callable[[], object]) -> float:
    """Of as many runs as fit in about two seconds."""
    times = timeit.repeat(work, repeat=1, number=1)
    return min(times + timeit.repeat(work, repeat=min(int(2 / times[0]), 200), number=1))


def targets(programs: Path) -> bool:
    own = ours(programs, "^target/")
    header("Workload", "dorsal", "Peer", "Ratio", "Floor", "Goal")
    holds = True
    for workload, (name, peer, floor, goal) in TARGETS.items():
        # A process each: a warm heap makes PyTorch's max_pool three times faster.
        command = [sys.executable, str(Path(__file__).with_name("peers.py")), workload]
        seconds = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines()[-1])["seconds"]
        ratio = seconds / own[f"target/{name}"]
        holds = holds and ratio >= floor
        if goal is None:
            pooling, memory = (
                ours(programs, f"^pool/{kernel}/", "bytes_per_second")[f"pool/{kernel}"]
                for kernel in ("space/even", "memory_copy")
            )
            share = pooling / memory
            verdict = (
                f"{POOLING_GOAL:.0%} of memory's speed: {'met' if share >= POOLING_GOAL else 'missed'}, {share:.0%}"
            )
        else:
            verdict = f"{goal}: {'met' if ratio >= goal else 'missed'}"
        held = f"{floor}: {'met' if ratio >= floor else 'MISSED'}"
        row(f"`{name}`", *beside(own[f"target/{name}"], peer, seconds), held, verdict)
    return holds


def sweep(programs: Path) -> bool:
    header("Benchmark", "dorsal", "Peer", "Ratio")
    for name, own in ours(programs, "^sweep/").items():
        peer = peer_of(name)
        cells = beside(own, peer[0], best_seconds(peer[1]) / peer[2]) if peer else (duration(own), "", "")
        row(f"`{name.removeprefix('sweep/')}`", *cells)
    return True


def whole_commands(programs: Path) -> bool:
    header("Command", "dorsal", "Peer", "Ratio")
    with tempfile.TemporaryDirectory() as directory:
        for name, arguments, peer, work in commands(Path(directory)):
            command = [str(programs / "dorsal"), *arguments.split()]
            own = best_seconds(partial(subprocess.run, command, cwd=directory, check=True, capture_output=True))
            row(f"`{name}`", *beside(own, peer, best_seconds(work)))
    return True


def main() -> int:
    tables = {"targets": targets, "sweep": sweep, "commands": whole_commands}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("programs", type=Path)
    parser.add_argument("tables", nargs="*", metavar="TABLE")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(tables):
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")
    verdicts = [tables[name](arguments.programs.resolve()) for name in arguments.tables or tables]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
