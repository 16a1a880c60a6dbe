"""Keeping one sample of each shot. A copy in training and one in a test would flatter a score."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from gaborscope.arrays import Array, Indices
from gaborscope_training.datasets.samples import LeftOut, Sample
from gaborscope_training.identity.matching import Identities

# A shot that is in two parts stays in the one that is held out first.
_PARTS = {"test": 0, "val": 1, "train": 2, "": 2}


def without_copies(
    samples: Sequence[Sample], identities: Identities, is_measured: Array
) -> tuple[list[Sample], dict[int, LeftOut]]:
    """Return the samples, some with the labels of their copies, and why others are left out.

    A test part stays whole, so that its scores can be compared with published ones.
    """
    merged = list(samples)
    faults: dict[int, LeftOut] = {}
    for copies in _sets(samples, identities.shots):
        best = samples[copies[0]]
        if best.part == "test":
            kept, copies = copies[0], [one for one in copies if samples[one].part != "test"]
        elif len(labels := _labels([samples[one] for one in copies])) > 1:
            message = f"Copies of it are labelled {' and '.join(map(repr, labels))}."
            faults |= {p: LeftOut(samples[p].name, "conflicting_labels", message) for p in copies}
            continue
        else:
            label = labels[0] if labels else ""
            # Marks are in their own image's pixels, so they cannot move to another copy.
            carriers = [one for one in copies if _label_of(samples[one]) == label]
            by_marks = label and not samples[carriers[0]].label
            kept = max(carriers if by_marks else copies, key=lambda one: is_measured[one])
            # A correction that only repeats a file's label changes nothing.
            corrected = best.corrected or label != _label_of(best)
            own = samples[kept]
            if kept not in carriers:
                own = replace(own, label=label, marks=(), is_complete=False)
            merged[kept] = replace(own, corrected=corrected, group=best.group, part=best.part)
            copies.remove(kept)
        message = f"It is a copy of {samples[kept].name}."
        faults |= {one: LeftOut(samples[one].name, "duplicate", message) for one in copies}
    return merged, faults | dict(_suspects_across_parts(merged, identities.suspects, faults))


def _suspects_across_parts(
    samples: Sequence[Sample], suspects: Indices, gone: Container[int]
) -> Iterator[tuple[int, LeftOut]]:
    for positions in _sets(samples, suspects):
        left = [position for position in positions if position not in gone]
        if not left:
            continue
        held_out = samples[left[0]]
        message = f"It may be a copy of {held_out.name}, which is in the {held_out.part} part."
        for other in left:
            if _PARTS[samples[other].part] > _PARTS[held_out.part]:
                yield other, LeftOut(samples[other].name, "maybe_duplicate", message)


def _sets(samples: Sequence[Sample], numbers: Indices) -> Iterator[list[int]]:
    """Yield the positions that share a number, with the one that is best kept first."""
    same = defaultdict(list)
    for position, number in enumerate(numbers.tolist()):
        same[number].append(position)
    for positions in same.values():
        if len(positions) > 1:
            yield sorted(positions, key=lambda position: _precedence(samples[position]))


def _precedence(sample: Sample) -> tuple[object, ...]:
    """A file comes before its logged image, which has been cropped and rounded."""
    is_plain = sample.part != "test", not _label_of(sample), _PARTS[sample.part], sample.corrected
    return *is_plain, sample.group, sample.name


def _labels(copies: Sequence[Sample]) -> list[str]:
    """Corrections replace the labels of files."""
    voters = [sample for sample in copies if sample.corrected] or copies
    return sorted({*map(_label_of, voters)} - {""})


def _label_of(sample: Sample) -> str:
    return sample.label or "".join(f"[{mark.number}: {mark.label}]" for mark in sample.marks)
