"""Whatever happens to a file, the answer is an array or an error of ours."""

import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from gaborscope.errors import GaborscopeError, UnreadableImageError
from gaborscope.images import isolation
from gaborscope.images.budget import PixelBudget
from gaborscope.images.reading import read_image


def assert_array_or_refusal(data):
    try:
        values = read_image(data, budget=PixelBudget(1_000_000))
    except GaborscopeError as error:
        assert len(str(error)) < 3000
        assert sys.prefix not in str(error)
    else:
        assert values.ndim >= 2
        assert values.dtype.kind in "buif"


def damaged_copies(data, count):
    chance = random.Random(len(data))
    for _ in range(count):
        yield data[: chance.randrange(len(data))]
        for reach in (64, 512, len(data)):
            flipped = bytearray(data)
            flipped[chance.randrange(min(reach, len(data)))] ^= 1 << chance.randrange(8)
            yield bytes(flipped)


def test_damaged_copies_of_each_format(write_any, image):
    for data in damaged_copies(write_any(image), 12):
        assert_array_or_refusal(data)


def test_damaged_copies_of_the_format_corpus(reference_data):
    for path in sorted((reference_data / "formats").glob("*_*")):
        for data in damaged_copies(path.read_bytes(), 5):
            assert_array_or_refusal(data)


def test_a_cut_off_stack_is_never_read_as_other_pixels(write_stack, frames):
    data = write_stack(frames)
    for length in range(8, len(data), len(data) // 15):
        with suppress(GaborscopeError):
            assert_array_equal(read_image(data[:length]), frames)


@given(st.lists(st.sampled_from([*'0123 ,.;\t\n\n"-e#[]{}:', "nan", "1,000", "inf"])))
def test_text_made_of_number_like_pieces(pieces):
    assert_array_or_refusal("".join(pieces).encode())


def test_a_file_that_crashes_its_decoder_is_refused_and_the_next_is_read(writers, image):
    good = writers["matlab"](image)
    # scipy looks the element type up in a table, and does not check the index.
    type_of_pixels = len(good) - image.nbytes - 8
    bad = good[:type_of_pixels] + b"\0\0\0\0" + good[type_of_pixels + 4 :]
    with pytest.raises(UnreadableImageError, match="MATLAB file is damaged"):
        read_image(bad)
    assert_array_equal(read_image(good), image)


def test_a_decoder_that_runs_out_of_time_is_stopped(containers, monkeypatch):
    slow = containers["matlab"]({f"a{number}": np.ones(1) for number in range(4000)})
    monkeypatch.setattr(isolation, "PATIENCE_SECONDS", 1e-4)
    with pytest.raises(UnreadableImageError, match="damaged"):
        read_image(slow)


def test_a_decoder_that_died_while_idle_is_replaced(writers, image):
    data = writers["hdf5"](image)
    read_image(data)
    for child in isolation._idle:
        os.kill(child.process.pid, signal.SIGTERM)
        child.process.wait()
    assert_array_equal(read_image(data), image)


SCRIPT_WITHOUT_A_GUARD = """
import os, signal, sys
from gaborscope.images import isolation
from gaborscope.images.reading import read_image

print(read_image(sys.argv[1]).sum(), flush=True)
if not os.fork():
    print(len(isolation._idle), read_image(sys.argv[1]).sum(), flush=True)
    sys.exit()
os.wait()
print(read_image(sys.argv[1]).sum(), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
def test_decoders_serve_a_plain_script_and_its_fork_and_end_when_it_is_killed(
    writers, image, tmp_path
):
    script, shot = tmp_path / "script.py", tmp_path / "shot.h5"
    script.write_text(SCRIPT_WITHOUT_A_GUARD)
    shot.write_bytes(writers["hdf5"](image))
    # The decoders inherit stderr, so this returns only when they have ended too.
    ran = subprocess.run([sys.executable, script, shot], capture_output=True, timeout=60)
    assert [*map(int, ran.stdout.split())] == [image.sum(), 0, image.sum(), image.sum()]


def test_threads_each_get_their_own_image(writers, image):
    kinds = ("hdf5", "tiff_lzw", "npz", "fits") * 10
    files = [writers[kind](image + number) for number, kind in enumerate(kinds)]
    with ThreadPoolExecutor(3) as pool:
        for number, values in enumerate(pool.map(read_image, files)):
            assert_array_equal(values, image + number)
