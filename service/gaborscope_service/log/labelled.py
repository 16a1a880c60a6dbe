"""The shots that people have labelled, for training. The service may be running meanwhile."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gaborscope.arrays import ColourImage, Plane
from gaborscope.features.geometry import View
from gaborscope.model.answers import ClassifiedExcitation
from gaborscope_service.log.database import log_path, opened
from gaborscope_service.log.pixels import unpack_image, unpack_view
from gaborscope_service.log.queries import ShotFilter
from gaborscope_service.log.shots import ShotLog


@dataclass(frozen=True)
class LabelledShot:
    """`label` is the person's, and `predicted` what `version` of `model` had said.

    `image` is the `Reading.image`, to one part in 32,767 of its largest value. A crop is already
    upright, so its angle is 0; `angle` and `shape` are the upload's. `shot` is the
    caller's own id. `view` places the image in the upload. A shot that the first release logged
    has none, and its cloud is NIST's masked crop.
    """

    id: str
    label: str
    image: Plane
    angle: float
    shape: tuple[int, int]
    shot: str
    time: str
    model: str
    version: int
    predicted: str
    view: View | None
    excitations: list[ClassifiedExcitation]
    excitation_labels: list[str]


def labelled_shots(home: Path, model_name: str) -> Iterator[LabelledShot]:
    """Yield the labelled shots that any version of this model answered, oldest first.

    With an empty name, yield those of every model.
    """
    path = log_path(home)
    if not path.exists():
        return
    log = ShotLog(path)
    pages = log.pages(ShotFilter(model=model_name or None, corrected=True))
    for shot in reversed([shot for page in pages for shot in page]):
        image = unpack_image(packed := log.packed_image(shot.id))
        yield LabelledShot(
            id=shot.id,
            label=shot.correction,
            image=image.view(ColourImage) if image.ndim == 3 else image,
            angle=shot.angle,
            shape=shot.shape,
            shot=shot.shot,
            time=shot.time,
            model=shot.model,
            version=shot.version,
            predicted=shot.label,
            view=unpack_view(packed),
            excitations=shot.excitations,
            excitation_labels=shot.excitation_corrections,
        )


def logged_versions(home: Path, model_name: str) -> list[int]:
    """Return the versions of this model that answered any shot in the log."""
    if not log_path(home).exists():
        return []
    with opened(log_path(home)) as database:
        rows = database.execute("SELECT DISTINCT version FROM shots WHERE model = ?", (model_name,))
        return [version for (version,) in rows]
