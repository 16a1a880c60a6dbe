"""Everything that there is to show about one shot."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from gaborscope.arrays import Array, Plane
from gaborscope.features.bank.measure import evidence_maps
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.features.cores.recipe import CoreRecipe
from gaborscope.features.reading import Reading
from gaborscope.features.solitons.catalogue import GROUPS
from gaborscope.features.solitons.hat import Profiles
from gaborscope.features.solitons.recipe import SolitonRecipe
from gaborscope.features.status import Status
from gaborscope.images.shot import Shot, named, previews_of
from gaborscope.model.answers import Explanation, WeighedCandidate
from gaborscope.model.card import ApparatusValues
from gaborscope.model.model import Model
from gaborscope.model.wording import percent
from gaborscope.plots.candidates import (
    MarkedCandidate,
    Marks,
    candidates_plot,
    close_up_plot,
    cores_plot,
    hole_plot,
    listed,
    marks_of,
)
from gaborscope.plots.canvas import Plot, Sheet, spoken
from gaborscope.plots.clouds import filter_plot, profile_plot, quadrants_plot, rims_plot
from gaborscope.plots.images import Window, evidence_plot, frame_plot, image_plot
from gaborscope.plots.terms import contributions_plot

SIMULATED = "Figures from simulated shots may not hold for real ones."
NO_CANDIDATE = "Nothing in the cloud stood out enough from its noise and lumps to be a candidate."

# In pixels.
_PREVIEW_SIDE = 300
# The most candidates that a picture has a line for: those taken, and the others.
_MOST_LINES = 16, 3


@dataclass(frozen=True)
class ExplainedShot:
    """A shot to draw, with the apparatus's `values` that it was measured with.

    `frames` are small copies, kept if the shot failed or has a region's `window` to show.
    """

    reading: Reading
    explanation: Explanation
    excitation: int = 0
    frames: tuple[Array, ...] = ()
    window: Window | None = None
    values: ApparatusValues = field(default_factory=ApparatusValues)

    @classmethod
    def of(cls, model: Model, shot: Shot, name: str = "", excitation: int = 0) -> Self:
        reading = model.read(shot)
        explanation = model.explanation(reading, excitation)
        explanation.shot = name
        window = shot.window if shot.apparatus.region else None
        frames = previews_of(shot, _PREVIEW_SIDE) if window or reading.image is None else ()
        values = ApparatusValues.used(shot.apparatus)
        return cls(reading, explanation, excitation, frames, window, values)

    @classmethod
    def unmeasured(cls, model: Model, reading: Reading, name: str = "") -> Self:
        """Stand in for a shot of which only the status is known."""
        explanation = model.explanation(reading)
        explanation.shot = name
        return cls(reading, explanation)

    @cached_property
    def marks(self) -> Marks:
        return marks_of(self.reading.candidates, self.explanation)

    def weighed(self, mark: MarkedCandidate) -> WeighedCandidate:
        return self.explanation.candidates[self.reading.candidates.explained.index(mark.index)]

    @property
    def chosen(self) -> MarkedCandidate | None:
        """The excitation that is explained, or without one the best candidate."""
        place = self.excitation if self.reading.candidates.taken else 0
        return self.marks[place] if self.marks else None

    def grounds(self, mark: MarkedCandidate) -> list[str]:
        """Return the chosen candidate's reasons. Of any other, the first is enough to read."""
        return self.weighed(mark).reasons[: None if mark is self.chosen else 1]

    @property
    def lacks_candidates(self) -> bool:
        return self.explanation.status is Status.NO_EXCITATION and not self.marks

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
        if len(answer.probabilities) == 1:
            return ""
        if answer.excitations:
            return percent(answer.excitations[self.excitation].probability)
        return percent(answer.probabilities[answer.label]) if answer.label else ""

    @property
    def confidence(self) -> str:
        found = self.explanation.excitations
        return f"confidence {percent(found[self.excitation].confidence)}" if found else ""

    def heading(self) -> str:
        count = self.explanation.count
        which = f"Excitation {self.excitation + 1} of {count}: " if count > 1 else ""
        return which + ", ".join(filter(None, [self.verdict, self.certainty, self.confidence]))


def provenance(model: Model) -> str:
    trained = f"{model.name}:{model.version} was trained on {model.card.trained_on}."
    return f"{trained} {SIMULATED}" if model.card.simulated else trained


def plots_of(model: Model, explained: ExplainedShot) -> list[Plot]:
    reading, answer, label = explained.reading, explained.explanation, explained.label
    frames = [
        frame_plot(*one, reading.shape, explained.window) for one in named(explained.frames).items()
    ]
    if reading.image is None:
        return frames
    has_rivals = label and model.tables.has_rivals
    bars = [contributions_plot(label, answer.explanations[label])] if has_rivals else []
    if chosen := explained.chosen:
        bars.append(contributions_plot(f"taking {chosen.title}", explained.weighed(chosen)))
    panels = _PANELS[model.recipe.drawn_as](model.recipe, explained, reading.image, bars)
    panels[1:1] = frames[:1]
    return [*panels, rims_plot(reading.rims, reading.shape)] if reading.rims[1:] else panels


def _evidence_panels(
    recipe: BankRecipe, explained: ExplainedShot, image: Plane, bars: list[Plot]
) -> list[Plot]:
    shape = explained.reading.shape
    panels = [image_plot(image, shape), *bars]
    for number, term in enumerate(explained.explanation.deciding_terms, 1):
        title = f"Where reason {number} comes from ({term.contribution:+.1f})"
        maps = evidence_maps(image, recipe, [box.feature for box in term.boxes])
        panels.append(evidence_plot(title, image, maps, term.boxes, shape))
    return panels


def _stripe_panels(
    recipe: SolitonRecipe, explained: ExplainedShot, image: Plane, bars: list[Plot]
) -> list[Plot]:
    cloud = candidates_plot(image, explained.marks, explained.chosen)
    return [cloud, *_measurements(recipe, explained), *bars]


def _flow_panels(
    recipe: SolitonRecipe, explained: ExplainedShot, image: Plane, bars: list[Plot]
) -> list[Plot]:
    marks, chosen = explained.marks, explained.chosen
    cloud = candidates_plot(image, marks, chosen, with_flows=True)
    close_up = [close_up_plot(image, chosen)] if chosen else []
    return [cloud, *close_up, *_measurements(recipe, explained), *bars]


def _core_panels(
    _: CoreRecipe, explained: ExplainedShot, image: Plane, bars: list[Plot]
) -> list[Plot]:
    chosen = explained.chosen
    close_up = [hole_plot(image, chosen)] if chosen else []
    return [cores_plot(image, explained.marks, chosen), *close_up, *bars]


def _measurements(recipe: SolitonRecipe, explained: ExplainedShot) -> list[Plot]:
    """Return the panels of what is measured in NIST's crop, if the recipe has such features."""

    def uses(*groups: str) -> bool:
        return any(feature.name in recipe.kept for group in groups for feature in GROUPS[group])

    excitations, crop = explained.reading.excitations, explained.reading.crop
    fits_hats = uses("PF", "half_fits")
    if not excitations:
        return [profile_plot(Profiles.of(crop.pixels), None)] if crop and fits_hats else []
    found = excitations[explained.excitation]
    filters = [quadrants_plot(found), filter_plot(found)] if uses("EGF") else []
    return filters + ([profile_plot(found.profiles, found.hats)] if fits_hats else [])


_PANELS: dict[str, Callable[..., list[Plot]]] = {
    "evidence": _evidence_panels,
    "stripes": _stripe_panels,
    "flow": _flow_panels,
    "cores": _core_panels,
}


def picture(model: Model, explained: ExplainedShot) -> Sheet:
    """Return the verdict, the first reason for it and each candidate, and the plots."""
    answer = explained.explanation
    heading = explained.heading() + (f"  ·  {answer.shot}" if answer.shot else "")
    marks, rest = listed(explained.marks, *_MOST_LINES)
    lines = [
        *(answer.reasons[:1] or [answer.message]),
        *(f"Warning: {warning}" for warning in answer.warnings),
        *([NO_CANDIDATE] if explained.lacks_candidates else []),
    ]
    notes = []
    for mark in marks:
        reasons = explained.grounds(mark)
        notes.append(" ".join([f"{mark.heading()}.", *reasons[:1]]))
        notes += [f"    {reason}" for reason in reasons[1:]]
    return Sheet(heading, lines, plots_of(model, explained), [*notes, rest, provenance(model)])
