"""Runs learner_benchmark, then scikit-learn and LightGBM on the same examples, and prints both.

Usage: peers.py PATH_TO_LEARNER_BENCHMARK
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

INPUTS = 50
CLASSES = 10
FOREST: dict[str, Any] = {"n_estimators": 30, "max_depth": 30, "random_state": 0}
BOOSTED: dict[str, Any] = {
    "n_estimators": 100,
    "learning_rate": 0.1,
    "num_leaves": 31,
    "max_depth": 12,
    "min_child_samples": 20,
    "reg_lambda": 1,
    "max_bin": 255,
    "n_jobs": 1,
    "verbose": -1,
}
SVM: dict[str, Any] = {"C": 1, "multi_class": "crammer_singer", "random_state": 0}

# A penalty beside the mean error is multiplied by the number of examples to stand beside their sum.
PEERS: dict[str, Any] = {
    "forest/values": RandomForestRegressor(min_samples_leaf=5, max_features=17, **FOREST),
    "forest/tags": RandomForestClassifier(max_features=7, **FOREST),
    "boosted/values": LGBMRegressor(**BOOSTED),
    "boosted/tags": LGBMClassifier(**BOOSTED),
    "boosted_shared/tags": LGBMClassifier(**BOOSTED),
    "ridge/values": Ridge(alpha=1e-3 * 30_000 / INPUTS),
    "kernel_ridge/few_values": KernelRidge(kernel="rbf", gamma=0.5, alpha=1e-5 * 2_000),
    "nystrom/values": make_pipeline(
        Nystroem(gamma=0.5, n_components=1000, random_state=0),
        Ridge(alpha=1e-5 * 30_000),
    ),
    "softmax/tags": LogisticRegression(C=10),
    "svm/tags": LinearSVC(**SVM),
    # The SVM's cost is for inputs of total variance 1, and these features have 1 - exp(-1).
    "fourier_svm/tags": make_pipeline(
        RBFSampler(gamma=0.5, n_components=512, random_state=0),
        LinearSVC(**{**SVM, "C": 1.58}),
    ),
}


def read(path: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    tags = path.stem == "tags"
    rows = np.fromfile(path).reshape(-1, INPUTS + (CLASSES if tags else 1))
    targets = rows[:, INPUTS:].argmax(axis=1) if tags else rows[:, INPUTS].copy()
    return rows[:, :INPUTS].copy(), targets


def milliseconds(task: Callable[[], object]) -> float:
    """The mean CPU time of as many runs as fill half a second."""
    start = time.process_time()
    runs = 0
    while runs == 0 or time.process_time() - start < 0.5:
        task()
        runs += 1
    return 1000 * (time.process_time() - start) / runs


def measure(peer: Any, task: Path) -> tuple[float, float, float]:
    inputs, targets = read(task.with_suffix(".train"))
    test_inputs, truth = read(task.with_suffix(".test"))
    fit = milliseconds(lambda: peer.fit(inputs, targets))
    predict = milliseconds(lambda: peer.predict(test_inputs))
    misses = peer.predict(test_inputs) - truth
    return (
        fit,
        predict,
        float(np.mean(misses != 0 if task.name == "tags" else misses**2)),
    )


def main(program: str) -> None:
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        report = subprocess.check_output([program, "--benchmark_format=json", folder])
        ours = {run["name"]: run for run in json.loads(report)["benchmarks"]}
        print("| Learner | Fit, ms | Peer | Predict, ms | Peer | Error | Peer |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for name, peer in PEERS.items():
            fit, predict, error = measure(peer, Path(folder) / name.split("/")[1])
            own_fit, own = ours[f"{name}/fit"], ours[f"{name}/predict"]
            print(
                f"| {name} | {own_fit['cpu_time']:.1f} | {fit:.1f} | {own['cpu_time']:.1f} | {predict:.1f} "
                f"| {own['error']:.4f} | {error:.4f} |",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
