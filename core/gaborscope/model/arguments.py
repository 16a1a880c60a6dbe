"""What the Python calls take: an image in any form, and keywords that describe the apparatus."""

from os import PathLike
from typing import Any

from numpy.typing import ArrayLike

from gaborscope.apparatus import Apparatus
from gaborscope.apparatus_files import ApparatusFolder, Choice
from gaborscope.images.reading import stored_values
from gaborscope.images.shot import Shot, only_shot

Image = ArrayLike | str | PathLike[str] | bytes


def apparatus_of(
    folder: ApparatusFolder, apparatus: Apparatus | Choice = None, **keys: Any
) -> Apparatus:
    """`apparatus` is a name, a file or one that is already read, and `keys` override it."""
    chosen = apparatus if isinstance(apparatus, Apparatus) else folder.chosen(apparatus)
    return chosen.under(Apparatus.of(**keys))


def shot_of(image: Image, apparatus: Apparatus) -> Shot:
    if isinstance(image, str | PathLike | bytes):
        image = stored_values(image, apparatus.select)
    return only_shot(image, apparatus)
