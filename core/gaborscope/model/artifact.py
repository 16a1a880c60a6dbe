"""A trained model as data: `model.json` and `tables.npz` in one folder. Nothing is pickled."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from pydantic import Field, NonNegativeInt, ValidationError

from gaborscope.arrays import Array, Floats
from gaborscope.errors import DamagedArtifactError, first_fault
from gaborscope.features.recipe import Recipe
from gaborscope.model.card import Card, Record
from gaborscope.model.tables import ClassTable, Tables, Term

FORMAT = 1
PERCENTILES = np.arange(101)

_LARGEST_BYTES = 500_000_000
_TERM_ARRAYS = {"scores": "f8", "spread": "f4", "counts": "i4", "hits": "i4"}


@dataclass(frozen=True)
class Artifact:
    """`percentiles` has a row for each of PERCENTILES and a column for each training feature.

    `fingerprints` identify the training files, so that a score can leave them out. `signatures`
    do so for the same shots as the log keeps them: for each view, a row of bytes a shot.
    """

    recipe: Recipe
    tables: Tables
    card: Card
    percentiles: Floats
    fingerprints: Array
    signatures: Mapping[str, Array] = field(default_factory=dict)


class _StoredTerm(Record):
    columns: list[NonNegativeInt] = Field(min_length=1, max_length=2)
    cuts: list[NonNegativeInt] = Field(min_length=1, max_length=2)


class _StoredClass(Record):
    name: str = Field(min_length=1)
    intercept: float
    terms: list[_StoredTerm] = Field(min_length=1)


class _Manifest(Record):
    format: int
    recipe: Recipe
    features: list[str]
    card: Card
    classes: list[_StoredClass] = Field(min_length=2)
    reference_logits: list[list[float]]
    views: list[str] = Field(default_factory=list)


def write_artifact(artifact: Artifact, folder: Path) -> None:
    tables = artifact.tables
    classes = [
        _StoredClass(name=table.name, intercept=table.intercept, terms=[*map(_stored, table.terms)])
        for table in tables.classes
    ]
    manifest = _Manifest(
        format=FORMAT,
        recipe=artifact.recipe,
        features=[feature.name for feature in artifact.recipe.features],
        card=artifact.card,
        classes=classes,
        reference_logits=_reference_logits(artifact).tolist(),
        views=[*artifact.signatures],
    )
    arrays: dict[str, Array] = {
        name: np.concatenate([getattr(term, name).ravel() for term in tables.terms]).astype(kind)
        for name, kind in _TERM_ARRAYS.items()
    }
    arrays["cuts"] = np.concatenate([cuts for term in tables.terms for cuts in term.cuts])
    arrays |= {"percentiles": artifact.percentiles, "fingerprints": artifact.fingerprints}
    arrays |= {f"signatures_{i}": rows for i, rows in enumerate(artifact.signatures.values())}
    (folder / "model.json").write_text(manifest.model_dump_json() + "\n", "utf-8")
    np.savez_compressed(folder / "tables.npz", allow_pickle=False, **arrays)


def read_artifact(folder: Path) -> Artifact:
    """Load an artifact, or refuse it with the reason. It may come from anyone."""
    try:
        return _read(folder)
    except ValidationError as error:
        reason = f"in model.json, {first_fault(error.errors())}"
    except OSError as error:
        reason = f"its files cannot be read ({error.strerror or error})."
    except Exception as error:  # zipfile, zlib and numpy each have their own
        reason = str(error).rstrip(".") + "."
    raise DamagedArtifactError(
        f"The model {folder.parent.name}:{folder.name} is refused: {reason} "
        "Restore it from a back-up, or train it again."
    )


def _read(folder: Path) -> Artifact:
    fields = json.loads((folder / "model.json").read_bytes())
    if fields.get("format") != FORMAT:
        raise ValueError(f"it has format {fields.get('format')}, and this release reads {FORMAT}")
    manifest = _Manifest.model_validate(fields)
    computed = [feature.name for feature in manifest.recipe.features]
    if manifest.features != computed:
        raise ValueError(
            f"it was trained on the features {', '.join(manifest.features)}, "
            f"but its recipe gives {', '.join(computed)}"
        )
    arrays = _read_arrays(folder / "tables.npz")
    terms = _terms(manifest, arrays)
    tables = Tables(
        [
            ClassTable(c.name, c.intercept, tuple(next(terms) for _ in c.terms))
            for c in manifest.classes
        ]
    )
    percentiles = arrays["percentiles"].astype(float).reshape(len(PERCENTILES), len(computed))
    signatures = {view: arrays[f"signatures_{i}"] for i, view in enumerate(manifest.views)}
    if any(rows.ndim != 2 or rows.dtype != np.uint8 for rows in signatures.values()):
        raise ValueError("the signatures of its shots are not rows of bytes")
    if len({len(rows) for rows in signatures.values()}) > 1:
        raise ValueError("its views have signatures of different shots")
    artifact = Artifact(
        manifest.recipe, tables, manifest.card, percentiles, arrays["fingerprints"], signatures
    )
    if sorted(tables.names) != sorted(manifest.card.classes):
        raise ValueError("its card and its tables name different classes")
    if not np.allclose(_reference_logits(artifact), manifest.reference_logits, 0, 1e-9):
        raise ValueError("it does not reproduce the reference scores stored with it")
    return artifact


def _read_arrays(path: Path) -> dict[str, Array]:
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _LARGEST_BYTES:
            raise ValueError("its tables are larger than any that training writes")
    with np.load(path, allow_pickle=False) as stored:
        arrays = dict(stored)
    if not all(array.dtype.kind in "uif" and np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("its tables hold something other than finite numbers")
    return arrays


def _terms(manifest: _Manifest, arrays: dict[str, Array]) -> Iterator[Term]:
    """Cut the flat arrays into terms. The compiled look-up trusts the sizes checked here."""
    first_cut = first_cell = 0
    for stored in (term for table in manifest.classes for term in table.terms):
        if max(stored.columns) >= len(manifest.features):
            raise ValueError("a term uses a feature that it does not have")
        cuts = []
        for count in stored.cuts:
            cuts.append(arrays["cuts"][first_cut : first_cut + count].astype(float).reshape(count))
            first_cut += count
        shape = [count + 1 for count in stored.cuts]
        cells = slice(first_cell, first_cell + math.prod(shape))
        first_cell = cells.stop
        tables = (arrays[n][cells].astype(kind).reshape(shape) for n, kind in _TERM_ARRAYS.items())
        yield Term(tuple(stored.columns), tuple(cuts), *tables)


def _stored(term: Term) -> _StoredTerm:
    return _StoredTerm(columns=[*term.columns], cuts=[len(cuts) for cuts in term.cuts])


def _reference_logits(artifact: Artifact) -> Floats:
    return artifact.tables.logits(artifact.percentiles[::20])
