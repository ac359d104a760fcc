"""The fastest peer that we know for each benchmark named sweep/FEATURE/VARIANT/SIZE."""

from collections.abc import Callable

import numpy as np
import rsatoolbox
from scipy.stats import rankdata
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import cosine_distances, euclidean_distances
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

Work = Callable[[], object]
Peer = tuple[str, Work, int]  # Its name, one run, and the units of work in a run.
RANDOM = np.random.default_rng(0)
METHODS = {"pearson": "corr", "tau-b": "kendall", "whitened-cosine": "cosine_cov", "cv-poisson": "poisson_cv"}


def rdm(distance: str, stimuli: int, channels: int) -> Peer | None:
    runs = 8 if distance in ("mahalanobis", "crossnobis", "cv-poisson") else 1
    x = np.abs(RANDOM.standard_normal((stimuli * runs, channels)))
    labels = {"stimulus": np.tile(np.arange(stimuli), runs), "run": np.repeat(np.arange(runs), stimuli)}

    def by_rsatoolbox() -> object:
        data = rsatoolbox.data.Dataset(x, obs_descriptors=labels)
        whitens = distance.endswith("nobis")
        noise = rsatoolbox.data.noise.prec_from_unbalanced(data, "stimulus") if whitens else None
        method = METHODS.get(distance, distance)
        return rsatoolbox.rdm.calc_rdm(data, method, "stimulus", noise=noise, cv_descriptor="run")

    peers: dict[str, Peer | None] = {
        "correlation": ("NumPy", lambda: 1 - np.corrcoef(x), 1),
        "spearman": ("SciPy", lambda: 1 - np.corrcoef(rankdata(x, axis=1)), 1),
        "cosine": ("scikit-learn", lambda: cosine_distances(x), 1),
        "euclidean": ("scikit-learn", lambda: euclidean_distances(x), 1),
        "cv-correlation": None,
    }
    return peers.get(distance, ("rsatoolbox", by_rsatoolbox, 1))


def compare(method: str, stimuli: int) -> Peer | None:
    if method == "whitened-cosine" and stimuli > 1000:  # rsatoolbox asks for 30 GB.
        return None
    models, subjects = (rsatoolbox.rdm.RDMs(RANDOM.random((n, stimuli * (stimuli - 1) // 2))) for n in (4, 6))
    return "rsatoolbox", lambda: rsatoolbox.rdm.compare(models, subjects, METHODS.get(method, method)), 1


def bootstrap(method: str, stimuli: int) -> Peer:
    rounds, pairs = 10, stimuli * (stimuli - 1) // 2
    subjects = rsatoolbox.rdm.RDMs(RANDOM.random((6, pairs)))
    models = [rsatoolbox.model.ModelFixed(str(i), RANDOM.random(pairs)) for i in range(4)]
    method = METHODS.get(method, method)
    return "rsatoolbox", lambda: rsatoolbox.inference.eval_bootstrap(models, subjects, method=method, N=rounds), rounds


def decode(classifier: str, trials: int, features: int) -> Peer | None:
    if classifier == "rls":  # The workload rls_search has its peer.
        return None
    x, classes = RANDOM.standard_normal((trials, features)), np.arange(trials) % 5
    folds = np.arange(trials) // 5 % 4

    def predict(train: np.ndarray, labels: np.ndarray, test: np.ndarray) -> object:
        if classifier == "svm":  # Far faster than kernel="linear" when there are many features.
            return SVC(kernel="precomputed").fit(train @ train.T, labels).predict(test @ train.T)
        if classifier == "lda":
            return LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(train, labels).predict(test)
        means = np.stack([train[labels == label].mean(0) for label in range(5)])
        return (test @ StandardScaler().fit_transform(means.T)).argmax(1)

    def run() -> None:
        for fold in range(4):
            scaler = StandardScaler().fit(x[folds != fold])
            predict(scaler.transform(x[folds != fold]), classes[folds != fold], scaler.transform(x[folds == fold]))

    return "scikit-learn", run, 1


def peer_of(name: str) -> Peer | None:
    features: dict[str, Callable[..., Peer | None]] = {f.__name__: f for f in (rdm, compare, bootstrap, decode)}
    _, feature, variant, size = name.split("/")
    return features[feature](variant, *map(int, size.split("x")))
