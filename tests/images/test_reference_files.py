import json

import numpy as np
import pytest

from gaborscope.errors import UnreadableImageError
from gaborscope.images.reading import read_image


def expectations(folder):
    return json.loads((folder / "expected.json").read_text())


def test_every_file_of_the_format_corpus_gives_its_stored_values(reference_data, subtests):
    folder = reference_data / "formats"
    for name, expected in expectations(folder).items():
        with subtests.test(name):
            values = read_image(folder / name)
            summary = np.nansum(values, dtype=float), np.nanmin(values), np.nanmax(values)
            assert type(values) is np.ndarray
            assert values.dtype.isnative
            assert list(values.shape) == expected["shape"]
            assert summary == pytest.approx([expected[key] for key in ("sum", "min", "max")])
            assert np.isnan(values).sum() == expected["nan_count"]
            for *index, value in expected["probe"]:
                assert values[tuple(index)] == pytest.approx(value)
            if "select" in expected:
                selected = read_image(folder / name, ",".join(expected["select"]))
                np.testing.assert_array_equal(selected, values)


def test_real_camera_files_keep_their_shape_type_and_sum(reference_data, subtests):
    folder = reference_data / "labs"
    for name, expected in expectations(folder).items():
        if expected["reader"] != "json":
            with subtests.test(name):
                values = read_image(folder / name)
                assert (list(values.shape), values.dtype) == (expected["shape"], expected["dtype"])
                assert values.sum(dtype=float) == pytest.approx(expected["sum"], rel=1e-12)


def test_a_job_record_is_told_what_json_to_send(reference_data):
    with pytest.raises(UnreadableImageError, match="list of rows"):
        read_image(reference_data / "labs" / "Oqtant_tof.txt")
