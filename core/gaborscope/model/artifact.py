"""A trained model as data: `model.json` and `tables.npz` in one folder. Nothing is pickled."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from pydantic import Field, ValidationError

from gaborscope.arrays import Array, Floats
from gaborscope.errors import DamagedArtifactError, first_fault
from gaborscope.features.base import Feature
from gaborscope.features.recipe import Recipe
from gaborscope.model.card import Card, Record
from gaborscope.model.detector import Detector
from gaborscope.model.stored_tables import StoredClass, arrays_of, layout_of, tables_from
from gaborscope.model.tables import Tables

# Format 1 is this one without a detector or signatures.
FORMAT = 2
PERCENTILES = np.arange(101)

_LARGEST_BYTES = 500_000_000
_DETECTOR = "detector_"


@dataclass(frozen=True)
class Artifact:
    """`percentiles` has a row for each of PERCENTILES and a column for each training feature.

    `fingerprints` identify the training files, so that a score can leave them out. `signatures`
    do so for the same shots as the log keeps them: for each view, a row of bytes a shot.
    Without a `detector` of its own, a model for clouds uses the bundled one.
    """

    recipe: Recipe
    tables: Tables
    card: Card
    percentiles: Floats
    fingerprints: Array
    signatures: Mapping[str, Array] = field(default_factory=dict)
    detector: Detector | None = None

    def __post_init__(self) -> None:
        """A lone class follows the detector, also when that is taught anew."""
        if self.tables.has_rivals:
            return
        if not self.detector or _names(self.detector.features) != _names(self.recipe.features):
            raise ValueError("it has one class, but no detector that reads the same features")
        own = replace(self.detector.table, name=self.tables.names[0])
        object.__setattr__(self, "tables", Tables([own]))
        object.__setattr__(self, "percentiles", self.detector.percentiles)


class _StoredDetector(Record):
    features: list[str]
    table: StoredClass
    reference_logits: list[list[float]]


class _Manifest(Record):
    format: int
    recipe: Recipe
    features: list[str]
    card: Card
    classes: list[StoredClass] = Field(min_length=1)
    reference_logits: list[list[float]]
    views: list[str] = Field(default_factory=list)
    detector: _StoredDetector | None = None


def write_artifact(artifact: Artifact, folder: Path) -> None:
    manifest = _Manifest(
        format=FORMAT,
        recipe=artifact.recipe,
        features=_names(artifact.recipe.features),
        card=artifact.card,
        classes=[*map(layout_of, artifact.tables.classes)],
        reference_logits=_reference_logits(artifact),
        views=[*artifact.signatures],
    )
    arrays = arrays_of(artifact.tables.terms)
    if detector := artifact.detector:
        manifest.detector = _StoredDetector(
            features=_names(detector.features),
            table=layout_of(detector.table),
            reference_logits=_reference_logits(detector),
        )
        own = arrays_of(detector.table.terms) | {"percentiles": detector.percentiles}
        arrays |= {_DETECTOR + name: array for name, array in own.items()}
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
    if fields.get("format") not in range(1, FORMAT + 1):
        raise ValueError(
            f"it has format {fields.get('format')}, and this release reads up to {FORMAT}"
        )
    manifest = _Manifest.model_validate(fields)
    computed = _names(manifest.recipe.features)
    if manifest.features != computed:
        raise ValueError(
            f"it was trained on the features {', '.join(manifest.features)}, "
            f"but its recipe gives {', '.join(computed)}"
        )
    arrays = _read_arrays(folder / "tables.npz")
    tables = Tables(tables_from(manifest.classes, arrays, len(computed)))
    percentiles = _percentiles(arrays, len(computed))
    signatures = {view: arrays[f"signatures_{i}"] for i, view in enumerate(manifest.views)}
    if any(rows.ndim != 2 or rows.dtype != np.uint8 for rows in signatures.values()):
        raise ValueError("the signatures of its shots are not rows of bytes")
    if len({len(rows) for rows in signatures.values()}) > 1:
        raise ValueError("its views have signatures of different shots")
    recipe, card, stored = manifest.recipe, manifest.card, manifest.detector
    detector = _read_detector(stored, recipe, arrays) if stored else None
    artifact = Artifact(
        recipe, tables, card, percentiles, arrays["fingerprints"], signatures, detector
    )
    if sorted(tables.names) != sorted(manifest.card.classes):
        raise ValueError("its card and its tables name different classes")
    _check_reference(artifact, manifest.reference_logits)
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


def _read_detector(stored: _StoredDetector, recipe: Recipe, arrays: dict[str, Array]) -> Detector:
    features = recipe.candidate_features[: len(stored.features)]
    if stored.features != _names(features):
        raise ValueError("its detector reads features that its recipe does not give")
    own = {name.removeprefix(_DETECTOR): a for name, a in arrays.items() if _DETECTOR in name}
    (table,) = tables_from([stored.table], own, len(features))
    detector = Detector(features, table, _percentiles(own, len(features)))
    _check_reference(detector, stored.reference_logits)
    return detector


def _names(features: Iterable[Feature]) -> list[str]:
    return [feature.name for feature in features]


def _percentiles(arrays: dict[str, Array], features: int) -> Floats:
    return arrays["percentiles"].astype(float).reshape(len(PERCENTILES), features)


def _check_reference(scorer: Artifact | Detector, stored: list[list[float]]) -> None:
    if not np.allclose(_reference_logits(scorer), stored, 0, 1e-9):
        raise ValueError("it does not reproduce the reference scores stored with it")


def _reference_logits(scorer: Artifact | Detector) -> list[list[float]]:
    logits: list[list[float]] = scorer.tables.logits(scorer.percentiles[::20]).tolist()
    return logits
