"""Everything that decides a feature of an excitation."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

from pydantic import Field, field_validator

from gaborscope.features.base import BaseRecipe
from gaborscope.features.declaration import Feature
from gaborscope.features.reading import Reading
from gaborscope.features.solitons.catalogue import CATALOGUE, GROUPS
from gaborscope.features.solitons.pipeline import read_excitations
from gaborscope.images.shot import Shot


class SolitonRecipe(BaseRecipe):
    """`kept` names features or whole groups of them. `search` is the paper's Algorithm 1 or 2."""

    noun: ClassVar[str] = "shots"
    drawn_as: ClassVar[str] = "stripes"
    reads_clouds: ClassVar[bool] = True

    kind: Literal["solitons"] = "solitons"
    name: str = Field("custom", min_length=1, max_length=100)
    search: Literal["full", "two_step"] = "full"
    kept: tuple[str, ...] = Field(min_length=1)

    @field_validator("kept")
    @classmethod
    def _expand_groups(cls, kept: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [name for name in kept if name not in CATALOGUE and name not in GROUPS]:
            known = ", ".join([*GROUPS, *CATALOGUE])
            raise ValueError(f"there is no feature named {unknown[0]}; choose from {known}")
        groups = ([f.name for f in GROUPS[name]] if name in GROUPS else [name] for name in kept)
        return tuple(dict.fromkeys(name for group in groups for name in group))

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(CATALOGUE[name][0] for name in self.kept)

    def read(self, shot: Shot) -> Reading:
        return read_excitations(shot, self.kept, self.search)

    def keeping(self, names: Sequence[str]) -> Self:
        return self.model_validate(self.model_dump() | {"kept": tuple(names)})
