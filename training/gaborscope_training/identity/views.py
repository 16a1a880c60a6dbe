"""A view is one way in which recipes process a shot: into an upright cloud, or a working image.

The log keeps only that processed image, so a file is compared with it in the same view.
The first release logged NIST's masked crop instead of the upright cloud. That skips pixels of a
large cloud, and other pixels at each angle. So its view names the angle too, as in "cloud@43.0",
or in "cloud@" for the angle that is found.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.errors import GaborscopeError
from gaborscope.features.bank.measure import working_image
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.features.geometry import COLUMNS, ROWS
from gaborscope.features.recipe import RECIPES, Recipe
from gaborscope.images.shot import Shot
from gaborscope_training.candidates import taking
from gaborscope_training.identity import grain, sketch

CLOUD, CORES = "cloud", "cores"


def view_of(recipe: Recipe) -> str:
    if recipe.reads_clouds:
        return CLOUD if recipe.finds_stripes else CORES
    return recipe.model_dump_json(include={"size", "colour", "white_level"})


def view_of_logged(image: Array, recipe: Recipe | None, may_be_cloud: bool) -> str:
    """Without the recipe that processed it, whose version may be deleted, go by the reply."""
    if recipe:
        return view_of(recipe)
    if (may_be_cloud and image.ndim == 2) or image.shape == (ROWS, COLUMNS):
        return CLOUD
    return view_of(BankRecipe(size=image.shape[:2], colour=image.ndim == 3))


def as_first_logged(view: str, angle: float | None) -> str:
    return f"{CLOUD}@{'' if angle is None else angle}" if view == CLOUD else view


def kind_of(view: str) -> str:
    """Return the view without its angle."""
    return view.partition("@")[0]


def with_kinds(views: Iterable[str]) -> list[str]:
    return sorted({name for view in views if view for name in (view, kind_of(view))})


def processed(shot: Shot, view: str) -> Plane | None:
    """Return what the log would keep of the shot, if anything."""
    kind, has_angle, angle = view.partition("@")
    if kind == CORES:
        return RECIPES["cores"].read(shot, taking([])).image
    if kind != CLOUD:
        return working_image(shot, BankRecipe.model_validate_json(view))
    if has_angle:
        shot = replace(shot, angle=float(angle) if angle else None)
    with suppress(GaborscopeError):
        reading = RECIPES["paper"].read(shot, taking([]))
        return reading.crop.pixels if has_angle and reading.crop else reading.image
    return None


def is_readable(view: str, signatures: Array) -> bool:
    """A stored model may come from another release, whose views this one does not know."""
    try:
        if kind_of(view) == CLOUD:
            float(view.partition("@")[2] or 0)
        elif view != CORES:
            BankRecipe.model_validate_json(view)
    except ValueError:
        return False
    return bool(signatures.shape[1] == signature_width(view))


def signature_width(view: str) -> int:
    return sketch.WIDTH + (grain.WIDTH if kind_of(view) in (CLOUD, CORES) else 0)


def signature_of(image: Plane | None, view: str) -> Array:
    """Return the bytes of a processed image's sketch and then of its grain. Zeros mean none."""
    signature = np.zeros(signature_width(view), np.uint8)
    if image is not None:
        signature[: sketch.WIDTH] = sketch.sketch_of(image)
        if len(signature) > sketch.WIDTH and (phases := grain.grain_of(image)) is not None:
            signature[sketch.WIDTH :] = phases
    return signature
