"""Settings that the commands, the service and the Python calls share."""

from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import Field, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from gaborscope.errors import InvalidInputError, first_fault


class Settings(BaseSettings):
    """Each field is read from the environment: `home` from GABORSCOPE_HOME."""

    model_config = SettingsConfigDict(env_prefix="GABORSCOPE_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("gaborscope", appauthor=False))
    max_pixels: PositiveInt = 100_000_000

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            # Not chained: pydantic's own message would show the value, which may be the token.
            fault = first_fault(error.errors())
            raise InvalidInputError(f"A GABORSCOPE_ variable is wrong. {fault}") from None
