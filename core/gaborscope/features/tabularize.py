"""The one way from a shot to its features. Training, the service and the commands all take it."""

from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.features.reading import Reading
from gaborscope.features.recipe import Recipe
from gaborscope.features.solitons.pipeline import read_excitations
from gaborscope.features.status import Status
from gaborscope.images.shot import Shot


def tabularize(shot: Shot, recipe: Recipe) -> Reading:
    """A failed shot is no error: its reading has a status that says why, and no rows."""
    if not isinstance(recipe, BankRecipe):
        return read_excitations(shot, recipe)
    # The bank needs scipy's FFT, which a service for solitons should not wait for.
    from gaborscope.features.bank.measure import bank_values, working_image

    image = working_image(shot, recipe)
    return Reading(shot.shape, Status.OK, rows=(bank_values(image, recipe),), image=image)
