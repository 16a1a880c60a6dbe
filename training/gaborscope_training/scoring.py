"""From probabilities on held-out images to scores, their spread, confusion and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from gaborscope.arrays import Array, Floats
from gaborscope.model.card import ClassScores, Scores

CALIBRATION_BINS = 10
_RESAMPLES = 100
_OVERALL = (
    "accuracy",
    "classified_accuracy",
    "unanswered_share",
    "balanced_accuracy",
    "auc",
    "calibration_error",
    "majority_baseline",
)


@dataclass(frozen=True)
class CalibrationBin:
    """The answers whose top probability lay from `low` to `high`, and the share that was right."""

    low: float
    high: float
    count: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Predictions:
    """`probabilities` is (repeats, images, classes), and `truth` indexes `classes`.

    As in a reply, an image that got no class has only zeros. It counts as wrong.
    """

    classes: tuple[str, ...]
    truth: Array
    probabilities: Floats

    @property
    def is_classified(self) -> Array:
        """For each repeat and image."""
        return np.asarray(self.probabilities.any(axis=-1))

    @property
    def answers(self) -> Array:
        """For each repeat and image, the index of the likeliest class, or -1 if it got none."""
        return np.where(self.is_classified, self.probabilities.argmax(axis=-1), -1)

    def unanswered(self) -> Floats:
        """Count each true class's images that got no class, averaged over the repeats."""
        missed = (~self.is_classified).mean(axis=0)
        return np.bincount(self.truth, missed, len(self.classes)).astype(float)

    def confusion(self) -> Floats:
        """Count true classes in rows and answers in columns, averaged over the repeats."""
        labels = range(len(self.classes))
        counts = [confusion_matrix(self.truth, answers, labels=labels) for answers in self.answers]
        return np.asarray(np.mean(counts, axis=0))

    def calibration(self) -> list[CalibrationBin]:
        """Return the bins that are not empty, with all repeats pooled."""
        confidence = self.probabilities.max(axis=-1)[self.is_classified]
        right = (self.answers == self.truth)[self.is_classified]
        bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        return [
            CalibrationBin(
                index / CALIBRATION_BINS,
                (index + 1) / CALIBRATION_BINS,
                int((inside := bins == index).sum()),
                float(confidence[inside].mean()),
                float(right[inside].mean()),
            )
            for index in np.unique(bins).tolist()
        ]

    def scores(self, method: str) -> Scores:
        """Return the mean of each score over the repeats."""
        return self._as_scores(np.mean(self._of_each_repeat(), axis=0), method)

    def spread(self) -> Scores:
        """Return each score's standard deviation: over the repeats, or else by the bootstrap."""
        if (repeats := len(self.probabilities)) > 1:
            figures, over = self._of_each_repeat(), f"the {repeats} repeats"
        else:
            count, random = len(self.truth), np.random.default_rng(0)
            draws = (random.integers(count, size=count) for _ in range(_RESAMPLES))
            figures = [self._figures(0, drawn) for drawn in draws]
            over = f"{_RESAMPLES} bootstrap resamples of the images"
        return self._as_scores(np.std(figures, axis=0, ddof=1), f"standard deviation over {over}")

    def _of_each_repeat(self) -> list[Floats]:
        return [self._figures(repeat, slice(None)) for repeat in range(len(self.probabilities))]

    def _figures(self, repeat: int, images: Array | slice) -> Floats:
        """Return the figures of _OVERALL, then each class's precision, then each one's recall."""
        truth, probabilities = self.truth[images], self.probabilities[repeat, images]
        one = Predictions(self.classes, truth, probabilities[np.newaxis])
        (answers,), (is_classified,) = one.answers, one.is_classified
        precision, recall, _, sizes = precision_recall_fscore_support(
            truth, answers, labels=range(len(self.classes)), zero_division=0
        )
        right, classified = np.sum(answers == truth), max(is_classified.sum(), 1)
        miscalibration = sum(b.count * abs(b.confidence - b.accuracy) for b in one.calibration())
        overall = (
            right / len(truth),
            right / classified,
            np.mean(~is_classified),
            recall[sizes > 0].mean(),
            _auc(truth, probabilities),
            miscalibration / classified,
            sizes.max() / len(truth),
        )
        return np.concatenate([overall, precision, recall])

    def _as_scores(self, figures: Floats, method: str) -> Scores:
        precisions, recalls = figures[len(_OVERALL) :].reshape(2, -1)
        sizes = np.bincount(self.truth, minlength=len(self.classes))
        classes = {
            name: ClassScores(precision=precision, recall=recall, count=size)
            for name, precision, recall, size in zip(
                self.classes, precisions, recalls, sizes.tolist(), strict=True
            )
        }
        return Scores(method=method, classes=classes, **dict(zip(_OVERALL, figures, strict=False)))


def aligned(probabilities: Floats, names: Sequence[str], classes: Sequence[str]) -> Floats:
    """Put a model's columns, `names`, in the order of `classes`. A class that it lacks gets 0."""
    table = np.zeros((len(probabilities), len(classes)))
    table[:, [classes.index(name) for name in names]] = probabilities
    return table


def labels_given(probabilities: Floats, classes: Sequence[str]) -> Array:
    """Return each row's likeliest class, or an empty label where it got none."""
    return np.where(probabilities.any(axis=1), np.take(classes, probabilities.argmax(axis=1)), "")


def _auc(truth: Array, probabilities: Floats) -> float:
    """Return the mean over the classes of the area under each one's ROC curve against the rest.

    The bootstrap asks 100 times. With 40 classes that takes scikit-learn 6 s, and this 0.4 s.
    """
    members = truth[:, np.newaxis] == np.arange(probabilities.shape[1])
    sizes = members.sum(axis=0)
    pairs = sizes * (len(truth) - sizes)
    wins = (rankdata(probabilities, axis=0) * members).sum(axis=0) - sizes * (sizes + 1) / 2
    return float(np.mean(wins[pairs > 0] / pairs[pairs > 0])) if pairs.any() else 0.5
