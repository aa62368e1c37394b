"""Rules on what the library's files include. A file is named by its path below include/predstate."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch

# A file belongs to the first layer that matches it, and may include its own and earlier layers.
LAYERS = [
    ["core/error.hpp", "core/matrix.hpp", "core/limits.hpp", "detail/build.hpp"],
    ["detail/*"],
    ["core/*"],
    ["run/*"],
    ["train/*"],
    ["features/*"],
    ["learners/*"],
    ["psim/*"],
    ["smach/*"],
    ["spectral/*"],
    ["filters/*"],
    ["automatic/*"],
    ["predstate.hpp", "mpi.hpp"],
    ["compiled/*"],
]

# What runs a model, with the headers that the docs promise to hold no training code.
RUNNING = [
    "run/*",
    "automatic/model.hpp",
    "features/centre_features.hpp",
    "learners/chain.hpp",
    "learners/gaussian_features.hpp",
    "learners/perceptron.hpp",
    "learners/probabilities.hpp",
    "learners/tree_ensemble.hpp",
    "spectral/tagger.hpp",
]

PREFIX = "predstate/"


def includes_of(text: str) -> list[str]:
    return re.findall(r'^\s*#\s*include\s*["<]([^">]+)[">]', text, re.MULTILINE)


def matches(path: str, patterns: list[str]) -> bool:
    return any(fnmatch(path, pattern) for pattern in patterns)


def layer_of(path: str) -> int | None:
    return next((layer for layer, patterns in enumerate(LAYERS) if matches(path, patterns)), None)


def wrong_directions(files: Mapping[str, str]) -> Iterator[str]:
    for path, text in files.items():
        layer = layer_of(path)
        if layer is None:
            yield f"{path} belongs to no layer"
            continue
        for name in re.findall(r'^\s*#\s*include\s*"([^"]+)"', text, re.MULTILINE):
            if not name.startswith(PREFIX):
                yield f"{path} includes {name} by a relative path"
        for name in includes_of(text):
            if name.startswith(PREFIX) and (layer_of(name.removeprefix(PREFIX)) or 0) > layer:
                yield f"{path} includes {name}, which is in a later layer"


def is_training(name: str) -> bool:
    """Eigen's modules other than Core are solvers, or include one."""
    return name.startswith(PREFIX + "train/") or ("Eigen/" in name and name != "Eigen/Core")


def training_reached(files: Mapping[str, str]) -> Iterator[str]:
    """Names each offending include once, with a shortest chain that leads to it."""
    chains = [[path] for path in files if matches(path, RUNNING)]
    seen = {chain[0] for chain in chains}
    for chain in chains:
        for name in includes_of(files[chain[-1]]):
            path = name.removeprefix(PREFIX)
            if is_training(name):
                yield f"running code includes training code: {' -> '.join([*chain, path])}"
            elif path in files and path not in seen:
                seen.add(path)
                chains.append([*chain, path])
