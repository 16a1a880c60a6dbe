"""The service's own settings, each read from a GABORSCOPE_ variable."""

from pydantic import PositiveInt

from gaborscope.settings import Settings


class ServiceSettings(Settings):
    max_body_bytes: PositiveInt = 64 * 2**20
    max_batch: PositiveInt = 256
