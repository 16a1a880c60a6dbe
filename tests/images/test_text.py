import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gaborscope.errors import AmbiguousImageError, GaborscopeError
from gaborscope.images.reading import read_image

DEPTHS = np.random.default_rng(1).normal(0.2, 0.5, (34, 21)).round(3)
COUNTS = np.random.default_rng(2).integers(1000, 4000, (34, 21))
SETTINGS = "Date: 2024-03-01 12:00\nExposure Time (secs):\t0,01\nSize, binned: 34 x 21; 2.5 µm\n"


def table(values=DEPTHS, separator=",", spell=str):
    return "".join(separator.join(map(spell, row)) + "\n" for row in values)


def with_comma(value):
    return str(value).replace(".", ",")


def header(first=0, separator=","):
    return separator.join(map(str, range(first, first + 21))) + "\n"


def indexed(text, first=0, separator=","):
    lines = text.splitlines(keepends=True)
    return "".join(f"{number}{separator}{line}" for number, line in enumerate(lines, first))


def with_line(text, index, line):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[:index], line, *lines[index:]])


SAME_IMAGE = {
    "tabs": table(separator="\t"),
    "aligned": table(separator=" ", spell="{:12.4e}".format),
    "comma and space": table(separator=", "),
    "tabs and decimal commas": table(separator="\t", spell=with_comma),
    "semicolons and decimal commas": table(separator=";", spell=with_comma),
    "spaces and decimal commas": table(separator=" ", spell=with_comma),
    "quoted": table(spell='"{}"'.format),
    "quoted decimal commas": table(spell=lambda value: f'"{with_comma(value)}"'),
    "typeset minus": table().replace("-", "−"),
    "wide digits": table().replace("1", "１"),
    "byte order mark": "\ufeff" + table(),
    "windows, trailing commas": table().replace("\n", ",\r\n"),
    "old mac": table().replace("\n", "\r"),
    "double spaced": table().replace("\n", "\n\n"),
    "settings above": SETTINGS + "\n" + table(),
    "settings below": table(separator="\t") + "\n\n" + SETTINGS,
    "padded title": "Run 7" + "," * 20 + "\n" + "," * 20 + "\n" + table(),
    "commented header": "# " + header() + table(),
    "named columns": table([range(21)], spell="x{}".format) + table(),
    "header": header() + table(),
    "header from one": header(1) + table(),
    "index": indexed(table(), 1),
    "pandas": "," + header() + indexed(table()),
    "pandas, printed": header(separator=" ") + indexed(table(separator=" "), separator=" "),
    "r": table([range(21)], spell='"V{}"'.format) + indexed(table(), 1),
    "coordinates": "," + table([np.linspace(-1, 1, 21).round(2)]) + indexed(table(), 40),
    "empty margin": table().replace("\n", ",,\n,").rstrip(",").join([",", ""]),
}
REFUSED = {
    "cut in a row": (table()[:-60], "Line 34 has 12 cells"),
    "word in the first row": ("oops" + table()[5:], "Line 1, column 1"),
    "unit in the last row": (table().rstrip() + " V", "Line 34, column 21"),
    "symbol among counts": (table(COUNTS).replace(",", "\U0010ffff,", 1), "Line 1, column 1"),
    "column of notes": (table().replace("\n", ",looks fine\n"), "Line 1, column 22"),
    "text between rows": (with_line(table(), 5, "frame 2\n"), "Line 6 has 1 cells"),
    "sizes above": ("34,21\n" + table(), "Line 1 has 2 cells"),
    "padded sizes above": ("34,21" + "," * 19 + "\n" + table(), "Line 1 is mostly empty"),
    "two blocks": (with_line(table(), 17, "\n"), "above line 19"),
    "bare decimal commas": (table(abs(DEPTHS), spell=with_comma), "decimal comma"),
    "bare thousands commas": (table(COUNTS, spell="{:,}".format), "thousands"),
    "bare thousands spaces": (table(COUNTS, " ", "{:,}".format).replace(",", " "), "thousands"),
    "thousands spaces": (table(COUNTS, ",", "{:_}".format).replace("_", " "), "thousands"),
    "thousands commas": (table(COUNTS, "\t", "{:,}".format), "thousands"),
    "thousands points": (table(COUNTS - 200, "\t", "{:,}".format).replace(",", "."), "thousands"),
    "both marks": (table(COUNTS, ";", "{:,.1f}".format), "thousands"),
}


@pytest.mark.parametrize("form", SAME_IMAGE)
def test_a_matrix_is_the_same_however_it_was_saved(form):
    assert_array_equal(read_image(SAME_IMAGE[form].encode()), DEPTHS)


@pytest.mark.parametrize("form", REFUSED)
def test_a_doubtful_matrix_is_refused_with_the_cause(form):
    text, cause = REFUSED[form]
    with pytest.raises(GaborscopeError, match=cause):
        read_image(text.encode())


def test_a_title_in_another_encoding_is_skipped():
    assert_array_equal(read_image((SETTINGS + table()).encode("cp1252")), DEPTHS)


def test_select_says_which_mark_is_decimal():
    data = table(COUNTS, ";", "{:,}".format).encode()
    assert_array_equal(read_image(data, "decimal-point"), COUNTS)
    assert_array_equal(read_image(data, "decimal-comma"), COUNTS / 1000)
    grouped = table(COUNTS, ",", "{:_}".format).replace("_", ".").encode()
    assert_array_equal(read_image(grouped, "decimal-comma"), COUNTS)


@pytest.mark.parametrize("missing", ["", "NaN", "NA", "#N/A", "#NUM!"])
def test_missing_pixels_keep_their_place(missing):
    masked = DEPTHS.copy()
    masked[0, :3] = masked[9, 4] = masked[-1, -1] = np.nan
    assert_array_equal(read_image(table(masked).replace("nan", missing).encode()), masked)


def test_an_empty_row_among_empty_cells_may_be_pixels():
    masked = DEPTHS.copy()
    masked[0] = masked[9, 4] = np.nan
    with pytest.raises(AmbiguousImageError, match="as NaN"):
        read_image(table(masked).replace("nan", "").encode())


def test_the_edges_of_a_smooth_ramp_are_not_taken_for_labels():
    ramp = np.add.outer(np.arange(20), np.arange(30))
    assert_array_equal(read_image(table(ramp).encode()), ramp)


@pytest.mark.parametrize("odd", [0.75, 2**40])
def test_one_fraction_or_large_number_among_counts_is_kept(odd):
    rows = COUNTS.tolist()
    rows[20][5] = odd
    assert_array_equal(read_image(table(rows).encode()), rows)


def test_numbers_padded_with_zeros_are_read():
    assert_array_equal(read_image(table(COUNTS - 900, " ", "{:04}".format).encode()), COUNTS - 900)
