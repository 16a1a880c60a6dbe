"""The apparatus for which a data set was simulated."""

from pydantic import ValidationError

from gaborscope.apparatus import NO_APPARATUS, Apparatus
from gaborscope.errors import InvalidInputError, first_fault

# Its file in a folder of shots. The dot keeps it from being taken for one.
MADE_FOR = ".apparatus.json"


def made_for(record: str | bytes) -> Apparatus:
    try:
        return Apparatus.model_validate_json(record) if record else NO_APPARATUS
    except ValidationError as error:
        raise InvalidInputError(
            f"The data set's record of its apparatus is damaged. {first_fault(error.errors())}"
        ) from error
