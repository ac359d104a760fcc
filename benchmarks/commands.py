"""Runs of the dorsal program on files, from start to exit, each beside another tool that does the same or less."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
import scipy.io
from nilearn.glm.first_level import FirstLevelModel
from pandas import DataFrame, read_csv

Work = Callable[[], object]
Command = tuple[str, str, str, Work]  # Its name, dorsal's arguments, the peer's name, and the peer's run.
RANDOM = np.random.default_rng(0)


def ffmpeg(directory: Path, arguments: str) -> Work:
    return partial(subprocess.run, ["ffmpeg", "-v", "error", "-y", *arguments.split()], cwd=directory, check=True)


def arrays(directory: Path) -> Iterator[Command]:
    """An RDM of 200 x 20,000 patterns from each kind of file. The peers' times leave out starting Python."""
    x = RANDOM.standard_normal((200, 20_000), np.float32)
    np.save(directory / "x.npy", x)
    np.savez_compressed(directory / "x.npz", x=x)
    scipy.io.savemat(directory / "x.mat", {"x": x}, do_compression=True)
    np.savetxt(directory / "x.csv", x, "%.7g", ",")
    readers: dict[str, Callable[[Path], np.ndarray]] = {
        "npy": np.load,
        "npz": lambda path: np.load(path)["x"],
        "mat": lambda path: scipy.io.loadmat(path)["x"],
        "csv": lambda path: np.loadtxt(path, delimiter=","),
    }

    def rdm(ending: str) -> None:
        np.save(directory / "peer.npy", 1 - np.corrcoef(readers[ending](directory / f"x.{ending}")))

    for ending in readers:
        yield f"rdm/{ending}", f"rdm x.{ending} --out rdm.npy", "NumPy", partial(rdm, ending)


def glm(directory: Path) -> Iterator[Command]:
    """40 trials in 200 volumes of 64 x 64 x 32 voxels. The peer fits one model, and dorsal one a trial."""
    values = RANDOM.normal(1000, 20, (64, 64, 32, 200)).astype(np.int16)
    nibabel.Nifti1Image(values, np.eye(4)).to_filename(directory / "bold.nii.gz")
    events = {"onset": np.arange(40) * 9.0, "duration": 2.0, "trial_type": [f"t{n}" for n in range(40)]}
    DataFrame(events).to_csv(directory / "events.tsv", sep="\t", index=False)

    def fit() -> None:
        model = FirstLevelModel(2.0, noise_model="ols", mask_img=False, signal_scaling=False)
        model.fit(str(directory / "bold.nii.gz"), read_csv(directory / "events.tsv", sep="\t"))

    yield "glm", "glm bold.nii.gz --events events.tsv --tr 2 --out glm", "nilearn", fit


def video(directory: Path) -> Iterator[Command]:
    """Ten seconds of 1080p through model 1. The peer only decodes and shrinks it."""
    ffmpeg(directory, "-f lavfi -i testsrc2=size=1920x1080:duration=10 -preset veryfast large.mp4")()
    (directory / "large.csv").write_text("file\nlarge.mp4\n")
    peer = ffmpeg(directory, "-i large.mp4 -vf scale=192:108 -f null -")
    yield "extract/1080p", "extract large.csv --model stcnn --out features.npy", "FFmpeg, decoding alone", peer


def commands(directory: Path) -> Iterator[Command]:
    imports = partial(subprocess.run, [sys.executable, "-c", "import rsatoolbox"], check=True)
    yield "start", "--version", "importing rsatoolbox", imports
    for group in (arrays, glm, video):
        yield from group(directory)
