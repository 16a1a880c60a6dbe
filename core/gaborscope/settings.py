"""Settings that the commands, the service and the Python calls share."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    """Each field is read from the environment: `home` from GABORSCOPE_HOME."""

    model_config = SettingsConfigDict(env_prefix="GABORSCOPE_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("gaborscope", appauthor=False))
    max_pixels: PositiveInt = 100_000_000
