"""The one way from a shot to its cores."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator

from gaborscope.features.base import BaseRecipe, Feature, check_known
from gaborscope.features.clouds.depth import CameraFrames, optical_depth
from gaborscope.features.cores.catalogue import COLUMNS, DEPTH, HOLE_FEATURES, WIDTH
from gaborscope.features.cores.cloud import OutlinedCloud, figures_of, find_cloud
from gaborscope.features.cores.holes import measure_holes
from gaborscope.features.cores.proposals import propose
from gaborscope.features.cores.scales import levels_of
from gaborscope.features.reading import Candidates, Judge, Reading
from gaborscope.features.status import FailedShot, status_of_count
from gaborscope.images.shot import Shot

CORE = "core"
# The end of the range that is searched, as a full width. In pixels it is the widest core, 15 px,
# and a third for the error of its measured width. An enlarged picture has wider cores, so it is
# also the widest of the training clouds' cores in radii. What exceeds both is a ring's middle.
_WIDEST_PX, _WIDEST_RADII = 20.0, 0.3
# A core's x or y is off by so many widths, over its prominence among the bumps that move it.
# It is one standard deviation, fitted to the true places in simulated shots of every quality.
_SCATTER = 0.385
FULL_WIDTH_PER_SIGMA = math.sqrt(8 * math.log(2))


class Core(NamedTuple):
    """Lengths are in the caller's pixels, and `width` is the full width at half depth."""

    x: float
    y: float
    position: float
    position_error: float
    width: float
    depth: float
    confidence: float

    def region(self) -> dict[str, float]:
        """Return the round filter that suits it, and its place."""
        sigma = self.width / FULL_WIDTH_PER_SIGMA
        return {"x": self.x, "y": self.y, "sigma_x": sigma, "sigma_y": sigma}


class CoreRecipe(BaseRecipe):
    """`kept` names the features from which a lab's own classes of core would be learned."""

    noun: ClassVar[str] = "holes"
    drawn_as: ClassVar[str] = "cores"
    reads_clouds: ClassVar[bool] = True
    candidate_features: ClassVar[tuple[Feature, ...]] = HOLE_FEATURES
    detector_from: ClassVar[str] = "cores"

    kind: Literal["cores"] = "cores"
    name: str = Field("cores", min_length=1, max_length=100)
    kept: tuple[str, ...] = Field(tuple(COLUMNS), min_length=1)

    @field_validator("kept")
    @classmethod
    def _check_names(cls, kept: tuple[str, ...]) -> tuple[str, ...]:
        check_known(kept, COLUMNS)
        return kept

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(HOLE_FEATURES[COLUMNS[name]] for name in self.kept)

    def read(self, shot: Shot, judge: Judge | None = None) -> Reading:
        angle = shot.angle or 0.0
        try:
            # Missing, unlit and overflowing pixels become NaN, which every step allows for.
            with np.errstate(all="ignore"):
                depth = optical_depth(shot)
                cloud = find_cloud(depth)
                candidates = weigh_holes(cloud, judge or self.bundled_judge())
                # Cores show in a top that is cut flat, but an opaque cloud's noise mimics them.
                if isinstance(depth, CameraFrames) or not candidates.taken:
                    depth.check_middle(*cloud.top)
        except FailedShot as failure:
            return Reading(shot.shape, failure.status, str(failure), angle=angle)
        return Reading(
            shot.shape,
            *status_of_count(len(candidates.taken)),
            rows=tuple(candidates.rows[candidates.taken][:, [COLUMNS[name] for name in self.kept]]),
            excitations=_cores(cloud, candidates, angle),
            candidates=candidates,
            image=cloud.image,
            cloud=figures_of(depth, cloud, angle),
            angle=angle,
            warnings=tuple(depth.warnings),
        )

    def described(self, excitation: Core, label: str) -> dict[str, Any]:
        """One view does not show the sense of a core's flow, and NIST's score is for stripes."""
        return excitation._asdict() | {"variant": "", "quality": 0.0}

    def keeping(self, names: Sequence[str]) -> Self:
        return self.model_validate(self.model_dump() | {"kept": tuple(names)})


def weigh_holes(cloud: OutlinedCloud, judge: Judge) -> Candidates:
    levels = levels_of(cloud.image)
    proposals = propose(levels)
    rows = measure_holes(cloud, levels, proposals)
    places = np.column_stack([proposals.holes[:, :2], rows[:, WIDTH]])
    order = places[:, 0].argsort()
    kept = order[rows[order, WIDTH] < max(_WIDEST_PX, _WIDEST_RADII * cloud.radius)]
    return Candidates(places[kept], cloud.view, rows[kept], judge(rows[kept]))


def _cores(cloud: OutlinedCloud, candidates: Candidates, angle: float) -> tuple[Core, ...]:
    taken, step, turn = np.array(candidates.taken, int), cloud.view.column_step, math.radians(angle)
    column, row, width = candidates.places[taken].T
    (x, y), (centre_x, centre_y) = cloud.view.point(column, row), cloud.view.point(cloud.x, cloud.y)
    along = (x - centre_x) * math.cos(turn) + (y - centre_y) * math.sin(turn)
    depth = candidates.rows[taken, DEPTH].clip(0, 1)
    error = _SCATTER * width * step / candidates.rows[taken, COLUMNS["local_prominence"]]
    table = np.array([x, y, along, error, width * step, depth, candidates.confidences[taken]])
    return tuple(map(Core._make, table.T.tolist()))
