"""Times what a user would run in Python instead, on one thread, and prints one line of JSON.

peers.py kalman
peers.py bigru --train LOG.csv... --test LOG.csv... --label A[,B...] [--tags] [--updates N]
peers.py gru ...        the same, forward only

Needs numpy, pandas, torch and statsmodels. Times are processor time, without reading the logs.
"""

import argparse
import copy
import json
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from statsmodels.tsa.statespace import kalman_smoother
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.nn.utils import rnn

CROP = 256
CHECK_EVERY = 100


@dataclass
class Sequence:
    """One row a step. A target row is NaN where there is no label, and one-hot for a tag."""

    inputs: Tensor
    targets: Tensor

    def __len__(self) -> int:
        return len(self.inputs)


def read_logs(paths: list[str]) -> list[pd.DataFrame]:
    logs: list[pd.DataFrame] = []
    for table in map(pd.read_csv, paths):
        names = table.pop("sequence") if "sequence" in table else np.zeros(len(table))
        logs += [log for _, log in table.groupby(names, sort=False)]
    return logs


class Coding:
    """Standardises inputs and values. An input with gaps reads 0 there, and gets a flag."""

    def __init__(self, training: pd.DataFrame, labels: list[str], has_tags: bool) -> None:
        self.labels = labels
        self.tags = training[labels[0]].dropna().unique() if has_tags else None
        numbers = training.drop(columns=labels) if has_tags else training
        self.mean, self.deviation = numbers.mean(), numbers.std().replace(0, 1)
        self.inputs = training.columns.drop(labels)
        self.flagged = [name for name in self.inputs if training[name].hasnans]

    def standardise(self, columns: pd.DataFrame) -> pd.DataFrame:
        return (columns - self.mean[columns.columns]) / self.deviation[columns.columns]

    def encode(self, log: pd.DataFrame) -> Sequence:
        inputs = np.column_stack([self.standardise(log[self.inputs]).fillna(0), log[self.flagged].isna()])
        labels = log[self.labels]
        if self.tags is None:
            targets = self.standardise(labels).to_numpy()
        else:
            targets = np.where(labels.isna(), np.nan, labels.to_numpy() == np.asarray(self.tags))
        return Sequence(torch.tensor(inputs, dtype=torch.float32), torch.tensor(targets, dtype=torch.float32))

    def error(self, outputs: Tensor, targets: Tensor) -> float:
        """The percentage of wrong tags, or the RMS error in the labels' units."""
        known = targets.isfinite().all(1)
        outputs, targets = outputs[known], targets[known]
        if self.tags is not None:
            right = targets.gather(1, outputs.argmax(1, keepdim=True))
            return 100 * (1 - float(right.mean()))
        units = torch.tensor(self.deviation[self.labels].to_numpy())
        return float(((outputs - targets) * units).square().mean().sqrt())


class Network:
    """A GRU and a two-layer head. Tagging of many inputs gets an encoder, dropout and more units."""

    def __init__(self, example: Sequence, has_tags: bool, directions: int) -> None:
        width, units = example.inputs.shape[1], 64
        self.is_wide = has_tags and width > 64
        self.dropout = nn.Dropout(0.25 if self.is_wide else 0)
        self.encoder = nn.Sequential()
        if self.is_wide:
            self.encoder.extend([self.dropout, nn.Linear(width, 192), nn.GELU(), self.dropout])
            width, units = 192, 96
        self.gru = nn.GRU(width, units, bidirectional=directions == 2)
        self.head = nn.Sequential(
            nn.Linear(directions * units + width, 128), nn.GELU(), nn.Linear(128, example.targets.shape[1])
        )
        self.layers = nn.ModuleList([self.encoder, self.gru, self.dropout, self.head])

    def outputs(self, batch: list[Sequence]) -> Tensor:
        """Of all steps, sequence after sequence."""
        lengths = torch.tensor([len(sequence) for sequence in batch])
        inputs = self.encoder(rnn.pad_sequence([sequence.inputs for sequence in batch]))
        if lengths.min() == lengths.max():
            states, _ = self.gru(inputs)
        else:
            packed, _ = self.gru(rnn.pack_padded_sequence(inputs, lengths, enforce_sorted=False))
            states, _ = rnn.pad_packed_sequence(packed)
        padded = self.head(torch.cat([self.dropout(states), inputs], dim=2))
        outputs: Tensor = padded.transpose(0, 1)[torch.arange(len(padded)) < lengths[:, None]]
        return outputs

    def estimate(self, sequences: list[Sequence]) -> Tensor:
        self.layers.eval()
        with torch.inference_mode():
            return torch.cat([self.outputs(sequences[i : i + 128]) for i in range(0, len(sequences), 128)])


def all_targets(sequences: list[Sequence]) -> Tensor:
    return torch.cat([sequence.targets for sequence in sequences])


def hold_out(sequences: list[Sequence]) -> tuple[list[Sequence], list[Sequence]]:
    """Training and validation: an eighth of many sequences, or six stretches of few, are held out."""
    lengths = [len(sequence) for sequence in sequences]
    if len(sequences) >= 32:
        blocks = torch.arange(len(sequences)).repeat_interleave(torch.tensor(lengths))
    else:
        blocks = torch.arange(sum(lengths)) * 48 // sum(lengths)
    masks = (blocks % 8 == 4)[:, None].split(lengths)

    def without(hidden: list[Tensor]) -> list[Sequence]:
        return [
            Sequence(sequence.inputs, sequence.targets.masked_fill(mask, torch.nan))
            for sequence, mask in zip(sequences, hidden, strict=True)
            if not mask.all()
        ]

    return without(list(masks)), without([~mask for mask in masks])


def random_crops(sequences: list[Sequence], random: np.random.Generator) -> list[Sequence]:
    lengths = np.array([len(sequence) for sequence in sequences])
    crops = []
    for i in random.choice(len(sequences), 64 if lengths.mean() < 32 else 24, p=lengths / lengths.sum()):
        first = max(min(random.integers(lengths[i]) - CROP // 2, lengths[i] - CROP), 0)
        steps = slice(first, first + CROP)
        crops.append(Sequence(sequences[i].inputs[steps], sequences[i].targets[steps]))
    return crops


def fit(network: Network, sequences: list[Sequence], coding: Coding, updates: int) -> float:
    """Leaves the weights that validated best, and returns the seconds that it took to reach them."""
    training, validation = hold_out(sequences)
    random = np.random.default_rng(0)
    optimiser = torch.optim.AdamW(network.layers.parameters(), weight_decay=0.1 if network.is_wide else 0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.006, total_steps=updates, pct_start=0.1)
    loss = nn.MSELoss() if coding.tags is None else nn.CrossEntropyLoss()
    least_error, best_weights, seconds = np.inf, network.layers.state_dict(), 0.0
    began = time.process_time()
    for update in range(1, updates + 1):
        network.layers.train()
        batch = random_crops(training, random)
        targets = all_targets(batch)
        known = targets.isfinite().all(1)
        optimiser.zero_grad()
        loss(network.outputs(batch)[known], targets[known]).backward()
        nn.utils.clip_grad_norm_(network.layers.parameters(), 1)
        optimiser.step()
        schedule.step()
        if update % CHECK_EVERY == 0 or update == updates:
            error = coding.error(network.estimate(validation), all_targets(validation))
            if error <= least_error:
                least_error, best_weights = error, copy.deepcopy(network.layers.state_dict())
                seconds = time.process_time() - began
    network.layers.load_state_dict(best_weights)
    return seconds


def best_rate(steps: int, work: Callable[[], object]) -> int:
    seconds = []
    for _ in range(3):
        began = time.process_time()
        work()
        seconds.append(time.process_time() - began)
    return round(steps / min(seconds))


def time_network(request: argparse.Namespace) -> dict[str, float]:
    torch.manual_seed(0)
    logs = read_logs(request.train)
    coding = Coding(pd.concat(logs), request.label.split(","), request.tags)
    training = [coding.encode(log) for log in logs]
    test = [coding.encode(log) for log in read_logs(request.test)]
    network = Network(training[0], request.tags, directions=2 if request.peer == "bigru" else 1)
    return {
        "fit_seconds": fit(network, training, coding, request.updates),
        "error": coding.error(network.estimate(test), all_targets(test)),
        "steps_per_second": best_rate(sum(map(len, test)), lambda: network.estimate(test)),
    }


def time_kalman_smoother() -> dict[str, float]:
    """With the sizes of the oscillator, and asked for nothing but the smoothed state."""
    states, sensors, steps = 4, 2, 200_000
    random = np.random.default_rng(0)
    smoother = kalman_smoother.KalmanSmoother(
        sensors,
        states,
        design=random.standard_normal((sensors, states)),
        obs_cov=np.eye(sensors),
        transition=0.95 * np.eye(states),
        selection=np.eye(states),
        state_cov=0.05 * np.eye(states),
        initialization="stationary",
    )
    smoother.bind(random.standard_normal((steps, sensors)))
    return {"steps_per_second": best_rate(steps, lambda: smoother.smooth(kalman_smoother.SMOOTHER_STATE))}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("peer", choices=["kalman", "bigru", "gru"])
    parser.add_argument("--train", nargs="+")
    parser.add_argument("--test", nargs="+")
    parser.add_argument("--label")
    parser.add_argument("--tags", action="store_true")
    parser.add_argument("--updates", type=int, default=1200)
    request = parser.parse_args()
    if request.peer != "kalman" and not (request.train and request.test and request.label):
        parser.error("a network needs --train, --test and --label")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        figures = time_kalman_smoother() if request.peer == "kalman" else time_network(request)
    print(json.dumps({"peer": request.peer, **figures}))


if __name__ == "__main__":
    main()
