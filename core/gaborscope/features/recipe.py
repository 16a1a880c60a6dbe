"""The named recipes, and those that users write in TOML."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from gaborscope.errors import InvalidInputError, first_fault
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.features.cores.recipe import CoreRecipe
from gaborscope.features.solitons.recipe import PhysicsRecipe, SolitonRecipe

Recipe = Annotated[
    SolitonRecipe | PhysicsRecipe | CoreRecipe | BankRecipe, Field(discriminator="kind")
]

RECIPES: dict[str, Recipe] = {
    "solitons": SolitonRecipe(name="solitons", kept=("EGF", "PF", "half_fits", "doubt")),
    "paper": SolitonRecipe(name="paper", kept=("EGF", "PF")),
    "gabor": SolitonRecipe(name="gabor", kept=("EGF", "half_filters")),
    "physics": PhysicsRecipe(name="physics", kept=("flow", "doubt")),
    "cores": CoreRecipe(),
    "bank": BankRecipe(),
}


def load_recipe(name_or_path: str) -> Recipe:
    if name_or_path in RECIPES:
        return RECIPES[name_or_path]
    path = Path(name_or_path)
    try:
        fields = tomllib.loads(path.read_text("utf-8-sig"))
        return TypeAdapter(Recipe).validate_python({"kind": "solitons", "name": path.stem} | fields)
    except OSError as error:
        raise InvalidInputError(
            f"There is no recipe {name_or_path}. Give one of {', '.join(RECIPES)}, or a TOML file."
        ) from error
    except ValidationError as error:
        raise InvalidInputError(f"In {path.name}, {first_fault(error.errors())}") from error
    except ValueError as error:
        raise InvalidInputError(f"{path.name} is not TOML in UTF-8: {error}.") from error
