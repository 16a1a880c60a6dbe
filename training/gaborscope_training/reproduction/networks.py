"""The paper's three networks, scored on the same crops and folds as the EBMs.

The paper gives no layers, so these are small ones that suit a CPU.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from joblib import delayed
from scipy.ndimage import gaussian_filter1d
from sklearn.model_selection import StratifiedKFold
from torch import nn

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.features.geometry import COLUMNS, ROWS
from gaborscope.features.solitons.quads import HIGH_PASS_SIGMA
from gaborscope_training.evaluation import scored
from gaborscope_training.folds import Fold, cross_validation
from gaborscope_training.reproduction.table_one import CLASSES, Result
from gaborscope_training.scoring import aligned
from gaborscope_training.table import FeatureTable
from gaborscope_training.workers import results_of, tracked

# An upright stripe changes slowly from row to row, so rows are averaged the more.
POOLING = (6, 2)
SHAPE = (ROWS // POOLING[0], COLUMNS // POOLING[1])
# The encoder's last layer, which Grad-CAM looks at, and its output's channels, rows and columns.
LAST_CONVOLUTION = "encoder.5"
_CODE = (16, 3, 21)

# Untuned choices, as the paper gives none. One image in so many is watched for early stopping.
_BATCH, _LEARNING_RATE, _WATCHED_ONE_IN = 64, 3e-3, 8
_EPOCHS, _AUTOENCODER_EPOCHS, _PATIENCE = 30, 8, 5

Network = Any
Tensor = Any


def pooled(crop: Plane) -> Plane:
    """Shrink a crop, after the high-pass that the Gabor features get: the cloud swamps the dip."""
    detail = crop - gaussian_filter1d(crop, HIGH_PASS_SIGMA, axis=1)
    blocks = detail.reshape(SHAPE[0], POOLING[0], SHAPE[1], POOLING[1])
    return np.asarray(blocks.mean(axis=(1, 3)), np.float32)


class Classifier:
    """A network fitted on pooled crops, with the scaling that it learnt from them."""

    def __init__(self, method: str, images: Plane, truth: Array, seed: int) -> None:
        torch.manual_seed(seed)
        self._mean = images.mean(axis=0)
        self._scale = (images - self._mean).std()
        inputs, targets = self.inputs(images), torch.from_numpy(truth)
        sizes = torch.bincount(targets)
        self.network = _BUILDERS[method](len(sizes))
        folds = min(_WATCHED_ONE_IN, int(sizes.min()))
        rows = next(StratifiedKFold(folds, shuffle=True, random_state=seed).split(images, truth))
        if method == "CAE+NN":
            autoencoder = nn.Sequential(self.network.encoder, _decoder())
            _fit(autoencoder, nn.MSELoss(), inputs, inputs, rows, _AUTOENCODER_EPOCHS)
        # Without weights a network never answers with the rare vortex.
        loss = nn.CrossEntropyLoss(weight=sizes.float().rsqrt())
        _fit(self.network, loss, inputs, targets, rows, _EPOCHS)

    def inputs(self, images: Plane) -> Tensor:
        return torch.from_numpy((images - self._mean) / self._scale)[:, None]

    def probabilities(self, images: Plane) -> Floats:
        with torch.no_grad():
            return np.asarray(self.network(self.inputs(images)).softmax(dim=1).numpy(), float)


def _fit(
    network: Network,
    loss: Callable[[Tensor, Tensor], Tensor],
    inputs: Tensor,
    targets: Tensor,
    rows: tuple[Array, Array],
    epochs: int,
) -> None:
    """Run Adam on a schedule, and keep the epoch that did best on the second set of `rows`."""
    fitted, watched = map(torch.from_numpy, rows)
    optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    losses: list[float] = []
    for epoch in range(epochs):
        network.train()
        for batch in fitted[torch.randperm(len(fitted))].split(_BATCH):
            optimiser.zero_grad()
            loss(network(inputs[batch]), targets[batch]).backward()
            optimiser.step()
        schedule.step()
        network.eval()
        with torch.no_grad():
            losses.append(float(loss(network(inputs[watched]), targets[watched])))
        if (best_epoch := int(np.argmin(losses))) == epoch:
            best = copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= _PATIENCE:
            break
    network.load_state_dict(best)


def _dense(classes: int) -> Network:
    hidden = nn.Linear(SHAPE[0] * SHAPE[1], 128), nn.ReLU(), nn.Dropout(0.2)
    return nn.Sequential(
        nn.Flatten(), *hidden, nn.Linear(128, 32), nn.ReLU(), nn.Linear(32, classes)
    )


def _convolutional(classes: int) -> Network:
    network = nn.Sequential()
    network.encoder = nn.Sequential(
        nn.Conv2d(1, 8, (3, 7), stride=2, padding=(1, 3)),
        nn.ReLU(),
        nn.Conv2d(8, 16, (3, 5), stride=2, padding=(1, 2)),
        nn.ReLU(),
        nn.Conv2d(16, _CODE[0], 3, stride=(2, 1), padding=1),
        nn.ReLU(),
    )
    # The dip may lie in any column, so the head takes each row's strongest answer.
    network.head = nn.Sequential(
        nn.MaxPool2d((1, _CODE[2])),
        nn.Flatten(),
        nn.Linear(_CODE[0] * _CODE[1], 32),
        nn.ReLU(),
        nn.Linear(32, classes),
    )
    return network


def _decoder() -> Network:
    return nn.Sequential(
        nn.ConvTranspose2d(_CODE[0], 8, (4, 3), stride=(2, 1), padding=1),
        nn.ReLU(),
        nn.ConvTranspose2d(8, 1, (6, 8), stride=4, padding=(2, 3)),
    )


_BUILDERS = {"DNN": _dense, "CNN": _convolutional, "CAE+NN": _convolutional}
METHODS = tuple(_BUILDERS)


def pooled_crops(table: FeatureTable) -> Plane:
    crops = np.zeros((len(table), *SHAPE), np.float32)
    for row in tracked(np.argsort(table.positions), "Cropping for the networks", len(table)):
        if crop := table.reading(row).crop:
            crops[row] = pooled(crop.pixels)
    return crops


def measured_only(table: FeatureTable, fold: Fold) -> Fold:
    fitted, held_out = (rows[table.is_measured[rows]] for rows in (fold.fitted, fold.held_out))
    return Fold(fitted, held_out, fold.repeat)


def network_results(
    table: FeatureTable, crops: Plane, flipped: bool, folds: int, repeats: int, seed: int
) -> Iterator[Result]:
    plan = cross_validation(table, folds, repeats, seed)
    plan = plan._replace(folds=[measured_only(table, fold) for fold in plan.folds])
    for method in METHODS:
        fits = (delayed(_answers)(method, crops, table.labels, fold, seed) for fold in plan.folds)
        doing = f"{method}, {'with' if flipped else 'without'} flips"
        answers = tracked(results_of(fits), doing, len(plan.folds))
        probabilities = np.zeros((repeats, len(table), len(CLASSES)))
        for fold, answer in zip(plan.folds, answers, strict=True):
            probabilities[fold.repeat, fold.held_out] = answer
        yield Result(method, flipped, scored(plan.method, table, CLASSES, probabilities))


def _answers(method: str, crops: Plane, labels: Array, fold: Fold, seed: int) -> Floats:
    names, truth = np.unique(labels[fold.fitted], return_inverse=True)
    classifier = Classifier(method, crops[fold.fitted], truth, seed)
    return aligned(classifier.probabilities(crops[fold.held_out]), names.tolist(), CLASSES)
