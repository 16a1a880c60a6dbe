"""The service's own settings, each read from a GABORSCOPE_ variable."""

from pathlib import Path

from pydantic import (
    ByteSize,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    field_validator,
)

from gaborscope.settings import Settings


class ServiceSettings(Settings):
    """`published_on` is where a container's port is reached from outside it."""

    max_body_bytes: PositiveInt = 64 * 2**20
    max_decoding_bytes: ByteSize = Field(ByteSize(800 * 2**20), gt=0)
    max_batch: PositiveInt = 256
    max_requests: PositiveInt = 64
    upload_seconds: PositiveFloat = 30.0
    log: bool = True
    max_log_bytes: ByteSize = Field(ByteSize(5 * 10**9), ge=10**6)
    token: SecretStr | None = None
    published_on: str | None = None
    watch: Path | None = None

    @field_validator("watch")
    @classmethod
    def _apart_from_the_log(cls, folder: Path | None, known: ValidationInfo) -> Path | None:
        if folder is None:
            return None
        folder = folder.expanduser().resolve()
        if not known.data.get("log", True):
            raise ValueError("a watched folder's answers go only to the log. Unset GABORSCOPE_LOG")
        if known.data["home"].resolve().is_relative_to(folder):
            raise ValueError(
                "nothing may be written to a watched folder. Set GABORSCOPE_HOME to one outside it"
            )
        return folder
