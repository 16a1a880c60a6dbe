"""The service's own settings, each read from a GABORSCOPE_ variable."""

from pydantic import ByteSize, Field, PositiveFloat, PositiveInt, SecretStr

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
