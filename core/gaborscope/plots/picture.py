"""Everything that there is to show about one shot."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from gaborscope.arrays import Array, Plane
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.features.reading import Reading
from gaborscope.features.recipe import Recipe
from gaborscope.features.solitons.hat import Profiles
from gaborscope.images.shot import FRAME_NAMES, Shot
from gaborscope.model.answers import Explanation
from gaborscope.model.model import Model
from gaborscope.model.reasons import percent
from gaborscope.plots.canvas import Plot, sheet, spoken
from gaborscope.plots.clouds import cloud_plot, filter_plot, profile_plot
from gaborscope.plots.images import evidence_plot, frame_plot, image_plot
from gaborscope.plots.terms import contributions_plot

SIMULATED = "Figures from simulated shots may not hold for real ones."

_PREVIEW_SIDE = 300


@dataclass(frozen=True)
class Subject:
    """A shot to draw. One that failed before it had an image keeps small copies of its frames."""

    reading: Reading
    explanation: Explanation
    excitation: int = 0
    frames: tuple[Array, ...] = ()

    @classmethod
    def of(cls, model: Model, shot: Shot, name: str = "", excitation: int = 0) -> Self:
        reading = model.read(shot)
        explanation = model.explanation(reading, excitation)
        explanation.shot = name
        step = math.ceil(max(shot.shape) / _PREVIEW_SIDE)
        failed = shot.frames[: 1 if shot.colour else None] if reading.image is None else ()
        frames = [frame[::step, ::step] for frame in failed]
        return cls(reading, explanation, excitation, tuple(frames))

    @classmethod
    def unmeasured(cls, model: Model, reading: Reading, name: str = "") -> Self:
        """Stand in for a shot of which only the status is known."""
        explanation = model.explanation(reading)
        explanation.shot = name
        return cls(reading, explanation)

    @property
    def label(self) -> str:
        """The class that the reasons are about. Empty if the shot has none."""
        found = self.explanation.excitations
        return found[self.excitation].label if found else self.explanation.label

    @property
    def verdict(self) -> str:
        answer = self.explanation
        if not answer.excitations:
            return answer.label or spoken(answer.status).capitalize()
        variant = answer.excitations[self.excitation].variant
        return f"{self.label} ({variant})" if variant else self.label

    @property
    def certainty(self) -> str:
        answer = self.explanation
        if answer.excitations:
            return percent(answer.excitations[self.excitation].probability)
        return percent(answer.probabilities[answer.label]) if answer.label else ""

    def heading(self) -> str:
        count = self.explanation.count
        which = f"Excitation {self.excitation + 1} of {count}: " if count > 1 else ""
        return f"{which}{self.verdict}, {self.certainty}" if self.label else self.verdict


def provenance(model: Model) -> str:
    trained = f"{model.name}:{model.version} was trained on {model.card.trained_on}."
    return f"{trained} {SIMULATED}" if model.card.simulated else trained


def plots_of(model: Model, subject: Subject) -> list[Plot]:
    reading, answer, label = subject.reading, subject.explanation, subject.label
    if reading.image is None:
        names = FRAME_NAMES if len(subject.frames) > 1 else ("uploaded",)
        return [frame_plot(*f, reading.shape) for f in zip(names, subject.frames, strict=False)]
    bars = [contributions_plot(label, answer.explanations[label])] if label else []
    return _PANELS[model.recipe.drawn_as](model.recipe, subject, reading.image, bars)


def _evidence_panels(
    recipe: BankRecipe, subject: Subject, image: Plane, bars: list[Plot]
) -> list[Plot]:
    shape = subject.reading.shape
    evidence = [
        evidence_plot(
            f"Where reason {number} comes from ({term.contribution:+.1f})",
            *(term, image, recipe, shape),
        )
        for number, term in enumerate(subject.explanation.deciding_terms, 1)
    ]
    return [image_plot(image, shape), *bars, *evidence]


def _stripe_panels(_: Recipe, subject: Subject, image: Plane, bars: list[Plot]) -> list[Plot]:
    excitations = subject.reading.excitations
    assert subject.reading.crop is not None
    image = subject.reading.crop.pixels
    cloud = cloud_plot(image, excitations, subject.excitation)
    if not excitations:
        return [cloud, profile_plot(Profiles.of(image), None)]
    found = excitations[subject.excitation]
    return [cloud, filter_plot(found), profile_plot(found.profiles, found.hats), *bars]


_PANELS: dict[str, Callable[..., list[Plot]]] = {
    "evidence": _evidence_panels,
    "stripes": _stripe_panels,
}


def picture(model: Model, subject: Subject) -> bytes:
    """Return the verdict, its first reason and the plots as one PNG."""
    answer = subject.explanation
    heading = subject.heading() + (f"  ·  {answer.shot}" if answer.shot else "")
    lines = [*(answer.reasons[:1] or [answer.message]), provenance(model)]
    return sheet(heading, lines, plots_of(model, subject))
