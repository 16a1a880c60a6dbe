"""What a feature is, and what every recipe can do, so that no caller asks which kind it has.

Replies, sentences, plots and docs all draw on a feature's one declaration.
"""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict

from gaborscope.features.reading import Judge, Reading
from gaborscope.images.shot import Shot

# A few physical features decide a class, so this many terms tell most of why.
USUAL_REASONS = 3


@dataclass(frozen=True)
class Feature:
    """`meaning` is a noun phrase, such as "the dip's width". A pure number has no `unit`.

    One `of_measurement` says how well the others are known, and nothing about the cloud.
    """

    name: str
    unit: str
    meaning: str
    wording: Callable[[float], str] | None = None
    of_measurement: bool = False

    def describe(self, value: float) -> str:
        """Return a clause with no capital or full stop, such as "the dip's width is 4.1 px"."""
        if self.wording:
            return self.wording(value)
        # A comma opens an aside, which must be closed before the verb.
        subject = f"{self.meaning}," if ", " in self.meaning else self.meaning
        return f"{subject} is {value:.3g} {self.unit}".rstrip()


def check_known(names: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"there is no feature named {unknown[0]}; choose from {', '.join(known)}")


class Box(NamedTuple):
    """A rectangle, in fractions of the image's width and height from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float


class BaseRecipe(BaseModel):
    """A recipe measures a shot, names and words its features, and says how it is drawn.

    Its fields are stored with a model, and decide the value of each feature.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    # What its model classifies, in the plural.
    noun: ClassVar[str]
    # How many of the terms in favour of a class are put into words.
    most_reasons: ClassVar[int] = USUAL_REASONS
    # The key of its panels in `plots.picture`.
    drawn_as: ClassVar[str]
    # A cloud is shown in false colour, with its higher rows up.
    reads_clouds: ClassVar[bool]
    # What a detector reads of each candidate, and the bundled model whose detector is the default.
    # New features go at the end. A recipe for whole images has neither.
    candidate_features: ClassVar[tuple[Feature, ...]] = ()
    detector_from: ClassVar[str] = ""
    # A stripe crosses the cloud, so only its place along the axis tells it from another.
    finds_stripes: ClassVar[bool] = False
    # It reads a million pixels in milliseconds, whatever they show.
    is_quick: ClassVar[bool] = False

    @property
    @abstractmethod
    def features(self) -> tuple[Feature, ...]: ...

    @abstractmethod
    def read(self, shot: Shot, judge: Judge | None = None) -> Reading:
        """The one way from a shot to its features, for training, the service and the commands.

        A failed shot is no error: its reading has a status that says why, and no rows.
        `judge` says which candidates are real, by default as the bundled detector does.
        """

    @abstractmethod
    def keeping(self, names: Sequence[str]) -> Self:
        """Return the recipe with these features instead, in this order."""

    def described(self, excitation: Any, label: str) -> dict[str, Any]:
        """Return the reply's fields for one of a reading's excitations, given its class."""
        raise NotImplementedError("A reading of a whole image has no excitations.")

    def bundled_judge(self) -> Judge:
        # Models are built on recipes, so they cannot be imported before this module is.
        from gaborscope.model.store import bundled_model

        model = bundled_model(self.detector_from)
        assert model and model.detector
        return model.detector

    def adapted_to(self, shots: Iterable[Shot]) -> Self:
        """Return the recipe with whatever it left open taken from the training images."""
        return self

    def afresh(self) -> Self:
        """Return the recipe without the choice of features that its last training made."""
        return self

    def boxes(self, reading: Reading, names: Sequence[str]) -> dict[str, Box]:
        """Return where in the image these features come from, if they have places of their own."""
        return {}
