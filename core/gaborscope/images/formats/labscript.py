"""The run and the variables that labscript's runmanager writes into a shot file."""

from contextlib import suppress
from itertools import islice

import h5py
import numpy as np
from h5py import h5a, h5t

from gaborscope.conditions import (
    LONGEST_TEXT,
    MOST_VARIABLES,
    Conditions,
    Value,
    fits,
    rounded,
    value_of,
)
from gaborscope.errors import NotRunError
from gaborscope.images.containers import Contents
from gaborscope.images.shot import SMALLEST_SIDE

# h5py stores a truth as an enumeration.
_NUMBERS = h5t.FLOAT, h5t.INTEGER, h5t.ENUM


def check_has_run(file: h5py.File, contents: Contents) -> None:
    """runmanager writes the files of a whole sequence first. Each gets its images when it runs."""
    if "globals" in file and not any(array.is_image(SMALLEST_SIDE) for array in contents.values()):
        images = file.get("images")
        if not (isinstance(images, h5py.Group) and len(images)):
            raise NotRunError("The labscript file holds no images. Send it once its shot has run.")


def conditions_in(file: h5py.File) -> Conditions:
    """The file must have no link to another."""
    group = file.get("globals")
    names = islice(group.attrs, MOST_VARIABLES) if isinstance(group, h5py.Group) else ()
    values = {name: _value(group, name) for name in names if isinstance(name, str)}
    # Text is read as a query's is, or no filter could match it.
    values |= {name: value_of(one) for name, one in values.items() if isinstance(one, str)}
    variables = {name: one for name, one in values.items() if one != "" and fits(name, one)}
    return Conditions(_run(file)[:LONGEST_TEXT], variables)


def _run(file: h5py.File) -> str:
    """The index alone would not do: it starts anew each day, and for each script."""
    if sequence := _value(file, "sequence_id"):
        return str(sequence)
    date, index = _value(file, "sequence_date"), _value(file, "sequence_index")
    return f"{date}_{index:04.0f}" if date and isinstance(index, float) else ""


def _value(group: h5py.Group, name: str) -> Value:
    """Return one number or text, or "" for anything else, such as a list or None."""
    # No odd attribute is a reason to refuse the images.
    with suppress(KeyError, OSError, TypeError, ValueError):
        attribute = h5a.open(group.id, name.encode())
        kind = attribute.get_type()
        family, size = kind.get_class(), kind.get_size()
        # Through `attrs`, 300 globals would take 21 ms in place of 15.
        if family in _NUMBERS and attribute.get_storage_size() == size:
            attribute.read(number := np.empty(()), h5t.NATIVE_DOUBLE)
            is_single = family == h5t.FLOAT and size == np.float32().itemsize
            # As text, 0.12 in 32 bits is still 0.12.
            return rounded(float(str(np.float32(number)) if is_single else number))
        if family == h5t.STRING and attribute.shape == ():
            text = group.attrs[name]
            encoded = text.encode(errors="replace") if isinstance(text, str) else bytes(text)
            return encoded.decode(errors="replace")
    return ""
