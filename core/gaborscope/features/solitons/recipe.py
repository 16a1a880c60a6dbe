"""Everything that decides a feature of an excitation."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, field_validator

from gaborscope.arrays import Floats
from gaborscope.features.base import BaseRecipe, Feature, check_known
from gaborscope.features.reading import Judge, Reading
from gaborscope.features.solitons.catalogue import CATALOGUE, GROUPS
from gaborscope.features.solitons.dip_features import DIP_FEATURES
from gaborscope.features.solitons.excitation import Excitation
from gaborscope.features.solitons.pipeline import measure
from gaborscope.features.status import FailedShot
from gaborscope.images.shot import Shot


class SolitonRecipe(BaseRecipe):
    """`kept` names features or whole groups of them. `search` is the paper's Algorithm 1 or 2."""

    noun: ClassVar[str] = "shots"
    drawn_as: ClassVar[str] = "stripes"
    reads_clouds: ClassVar[bool] = True
    candidate_features: ClassVar[tuple[Feature, ...]] = DIP_FEATURES
    detector_from: ClassVar[str] = "solitons"
    finds_stripes: ClassVar[bool] = True
    is_quick: ClassVar[bool] = True

    kind: Literal["solitons"] = "solitons"
    name: str = Field("custom", min_length=1, max_length=100)
    search: Literal["full", "two_step"] = "full"
    kept: tuple[str, ...] = Field(min_length=1)

    @field_validator("kept")
    @classmethod
    def _expand_groups(cls, kept: tuple[str, ...]) -> tuple[str, ...]:
        check_known(kept, [*GROUPS, *CATALOGUE])
        groups = ([f.name for f in GROUPS[name]] if name in GROUPS else [name] for name in kept)
        return tuple(dict.fromkeys(name for group in groups for name in group))

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(CATALOGUE[name][0] for name in self.kept)

    def read(self, shot: Shot, judge: Judge | None = None) -> Reading:
        try:
            # Missing, unlit and overflowing pixels become NaN, which every step allows for.
            with np.errstate(all="ignore"):
                return measure(shot, judge or self.bundled_judge(), self.search, self._values)
        except FailedShot as failure:
            return Reading(shot.shape, failure.status, str(failure), angle=shot.angle or 0.0)

    def _values(self, excitation: Excitation) -> Floats:
        return np.array([CATALOGUE[name][1](excitation) for name in self.kept], float)

    def described(self, excitation: Excitation, label: str) -> dict[str, Any]:
        """The side of a partial soliton and the sense of a vortex follow NIST's signs."""
        hats = excitation.hats
        variants = {
            "partial": "top" if hats.amplitude_difference > 0 else "bottom",
            "vortex": "clockwise" if hats.skew_difference < 0 else "counterclockwise",
        }
        return {"variant": variants.get(label, ""), **excitation.place(core=False)}

    def keeping(self, names: Sequence[str]) -> Self:
        return self.model_validate(self.model_dump() | {"kept": tuple(names)})


class PhysicsRecipe(SolitonRecipe):
    """For classes that say what the phase holds. A vortex has a core, and a sense of flow."""

    drawn_as: ClassVar[str] = "flow"

    kind: Literal["physics"] = "physics"  # type: ignore[assignment]

    def described(self, excitation: Excitation, label: str) -> dict[str, Any]:
        if label != "vortex":
            return {"variant": "", **excitation.place(core=False)}
        sense = "counterclockwise" if excitation.twist > 0 else "clockwise"
        return {"variant": sense, **excitation.place(core=True)}
