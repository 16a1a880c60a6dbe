"""Which shots a stored model was trained on, so that it is never scored on them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array
from gaborscope.model.model import Model
from gaborscope_training.datasets.samples import DataSet, Sample, fingerprint
from gaborscope_training.identity.matching import Identities
from gaborscope_training.identity.views import is_readable, with_kinds
from gaborscope_training.measuring import identify

# Gives every labelled shot of the log.
LoggedShots = Callable[[], Sequence[Sample]]

_CORRECTED = re.compile(r"([\d,]+) corrected shots")


class Seen(NamedTuple):
    """A mask over a data set's samples, and why they cannot score a model."""

    samples: Array
    reason: str
    message: str


class _Log:
    """The labelled shots, read only if a model's own signatures do not settle the matter."""

    def __init__(self, read: LoggedShots) -> None:
        self._read = read

    @cached_property
    def samples(self) -> Sequence[Sample]:
        return self._read()

    @cached_property
    def fingerprints(self) -> Array:
        return np.array([fingerprint(sample.shot()) for sample in self.samples], np.uint64)


def seen_by(
    model: Model, data: DataSet, identities: Identities, logged: LoggedShots = tuple
) -> Iterator[Seen]:
    """Yield the samples that it was trained on, and then those of which that cannot be told.

    Models of the first release have only fingerprints, which know a shot in just one form.
    """
    reference, artifact, log = f"{model.name}:{model.version}", model.artifact, _Log(logged)
    if not len(artifact.fingerprints):
        return
    signatures = {v: rows for v, rows in artifact.signatures.items() if is_readable(v, rows)}
    own_views = {*signatures}
    unfound, lacks_logged = np.setdiff1d(artifact.fingerprints, identities.fingerprints), False
    if not signatures and len(unfound) and _corrected_count(model):
        found, lacks_logged = _found_in_log(model, log, unfound)
        signatures, unfound = dict(found.signatures), np.setdiff1d(unfound, found.fingerprints)
    if missing := signatures.keys() - identities.signatures.keys():
        more = identify(data, sorted(missing)).signatures
        identities = Identities(identities.fingerprints, {**identities.signatures, **more})

    is_sure, is_suspect = _matches(artifact.fingerprints, signatures, identities)
    yield Seen(is_sure, "trained_on", f"{reference} was trained on it.")
    doubt = f"{reference} may have been trained on it"
    yield Seen(
        is_suspect, "maybe_trained_on", f"{doubt}: one of its shots has much the same noise."
    )
    if lacks_logged:
        yield Seen(
            np.ones(len(data.samples), bool),
            "maybe_trained_on",
            f"{doubt}: it can recognise its corrected shots only through the log, which no "
            "longer has them all. Restore the log, or train the model again.",
        )
    elif len(unfound) and _had_files(model):
        is_known = np.array([not one.view or one.view in own_views for one in data.samples])
        if not own_views:
            # A logged image may have been saved as a file.
            is_known &= ~np.isin(identities.fingerprints, log.fingerprints)
        yield Seen(
            ~np.isin(identities.shots, identities.shots[is_known]),
            "maybe_trained_on",
            f"{doubt}: it recognises its shots only as files, and this one is from the log. "
            "Give all of its files as DATA too.",
        )


def remembered(identities: Identities, positions: Array, forebear: Model | None) -> Identities:
    """Return what a model stores of its shots, and of those that its `forebear` handed down.

    The copies of its shots are remembered too, since each was cropped in its own way.
    """
    copies = identities.of(np.flatnonzero(np.isin(identities.shots, identities.shots[positions])))
    own = copies.of(np.unique(copies.fingerprints, return_index=True)[1]).signatures
    fingerprints, earlier = np.unique(identities.fingerprints[positions]), {}
    if forebear:
        fingerprints = np.union1d(fingerprints, forebear.artifact.fingerprints.astype(np.uint64))
        earlier = {
            v: rows for v, rows in forebear.artifact.signatures.items() if is_readable(v, rows)
        }
    if not earlier:
        return Identities(fingerprints, own)
    widths = {view: rows.shape[1] for view, rows in sorted({**own, **earlier}.items())}
    blocks = []
    for views in own, earlier:
        count = len(next(iter(views.values())))
        blocks.append([views.get(v, np.zeros((count, width), "u1")) for v, width in widths.items()])
    columns: list[Array] = np.split(
        np.unique(np.block(blocks), axis=0), np.cumsum([*widths.values()])[:-1], 1
    )
    return Identities(fingerprints, dict(zip(widths, columns, strict=True)))


def _matches(
    fingerprints: Array, signatures: dict[str, Array], identities: Identities
) -> tuple[Array, Array]:
    """Mark the samples that are among a model's shots, and those that may be."""
    count = max(map(len, signatures.values()), default=0)
    together = Identities(
        np.pad(identities.fingerprints, (count, 0)),
        {
            view: np.concatenate(
                [signatures.get(view, np.zeros((count, rows.shape[1]), "u1")), rows]
            )
            for view, rows in identities.signatures.items()
        },
        settled=count,
    )
    is_trained = np.append(np.ones(count, bool), np.isin(identities.fingerprints, fingerprints))
    is_sure, is_suspect = (
        np.isin(numbers[count:], numbers[is_trained])
        for numbers in (together.shots, together.suspects)
    )
    return is_sure, is_suspect


def _found_in_log(model: Model, log: _Log, unfound: Array) -> tuple[Identities, bool]:
    """Find a model's corrected shots by their fingerprints, and tell whether any are lacking."""
    own = [*compress(log.samples, np.isin(log.fingerprints, model.artifact.fingerprints))]
    found = identify(DataSet("", own), with_kinds(sample.view for sample in own))
    if np.isin(unfound, log.fingerprints).all():
        return found, False
    if _CORRECTED.fullmatch(model.card.trained_on):
        return found, True
    # The rest may be files or simulated shots. The card tells how many logged ones it was given.
    offered = _corrected_count(model)
    return found, len(log.samples) < offered or len(own) < max(offered - model.card.left_out, 1)


def _corrected_count(model: Model) -> int:
    named = _CORRECTED.search(model.card.trained_on)
    return int(named[1].replace(",", "") or 0) if named else 0


def _had_files(model: Model) -> bool:
    sources = model.card.trained_on.split(" and ")
    return any(name != "simulated shots" and not _CORRECTED.fullmatch(name) for name in sources)
