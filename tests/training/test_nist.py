import io
import pickle
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from gaborscope import load_model
from gaborscope.errors import InvalidInputError, UnreadableImageError
from gaborscope_training.datasets.downloading import DownloadError, download_nist
from gaborscope_training.datasets.nist_pickles import unpickle_image
from gaborscope_training.datasets.opening import open_data


@pytest.fixture
def mirror(nist_zips):
    """Serves the zips on loopback. It breaks off after `cut` bytes, and may ignore ranges."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked = self.headers.get("Range", "bytes=0-")
            start = int(asked.removeprefix("bytes=").rstrip("-")) if server.resumes else 0
            server.starts.append(start)
            body = (nist_zips / self.path.lstrip("/")).read_bytes()[start:]
            self.send_response(416 if not body else 206 if start else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: server.cut])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.cut, server.resumes, server.starts = None, True, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def pickled(record):
    file = io.BytesIO()
    np.save(file, record)
    return file.getvalue()


def test_the_zips_and_their_unpacked_folders_give_the_same_images(nist_zips, shots, tmp_path):
    for path in nist_zips.iterdir():
        shutil.unpack_archive(path, tmp_path / "unpacked")
    for source in (nist_zips, nist_zips / "data_files.zip", tmp_path / "unpacked"):
        samples = open_data(source).samples
        assert [sample.label for sample in samples] == shots[1].tolist()
        assert np.array_equal(samples[5].load(), shots[0][5])


def test_the_real_roster_is_understood(reference_data, nist_zips):
    with zipfile.ZipFile(nist_zips / "data_info.zip", "w") as archive:
        archive.write(reference_data / "nist/data_roster_sample.csv", "data_info/data_roster.csv")
    samples = open_data(nist_zips).samples
    names, counts = np.unique([sample.label for sample in samples], return_counts=True)
    assert dict(zip(names, counts, strict=True)) == {
        "longitudinal": 28,
        "partial": 13,
        "vortex": 2,
        "canted": 3,
    }
    with pytest.raises(UnreadableImageError, match="missing"):
        samples[0].load()


def test_a_missing_zip_is_named(nist_zips):
    (nist_zips / "data_info.zip").unlink()
    with pytest.raises(InvalidInputError, match=r"lacks data_info\.zip"):
        open_data(nist_zips)


@pytest.mark.parametrize("module", [b"numpy.core.multiarray", b"numpy._core.multiarray"])
def test_pickles_of_old_and_new_numpy_load(module):
    image = np.asfortranarray(np.arange(12, dtype=">f8").reshape(3, 4))
    record = np.array({"masked_data": image})
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(record))
    file.write(pickle.dumps(record, 3).replace(b"numpy._core.multiarray", module))
    assert np.array_equal(unpickle_image(file.getvalue(), "masked_data"), image)


def test_a_pickle_runs_nothing(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    with pytest.raises(UnreadableImageError, match="refused"):
        unpickle_image(pickled({"masked_data": np.ones((2, 2)), "x": Touch()}), "masked_data")
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("image", [np.array([[1, None]]), "text", None])
def test_a_pickle_without_an_image_is_unreadable(image):
    with pytest.raises(UnreadableImageError, match="not a dictionary with the image"):
        unpickle_image(pickled({"masked_data": image}), "masked_data")


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_carries_on(mirror, nist_zips, tmp_path, resumes):
    folder, mirror.cut, mirror.resumes = tmp_path / "saved", 1_000_000, resumes
    with pytest.raises(DownloadError, match="Run the command again"):
        download_nist(folder, mirror.url)
    assert not (folder / "data_files.zip").exists()
    mirror.cut = None
    download_nist(folder, mirror.url)
    assert mirror.starts == [0, 0, 1_000_000 if resumes else 0]
    assert (folder / "data_files.zip").read_bytes() == (nist_zips / "data_files.zip").read_bytes()


def test_a_download_that_lacked_only_its_renaming_is_finished(mirror, nist_zips, tmp_path):
    folder = shutil.copytree(nist_zips, tmp_path / "saved")
    (folder / "data_files.zip").rename(folder / "data_files.zip.part")
    download_nist(folder, mirror.url)
    assert zipfile.is_zipfile(folder / "data_files.zip")


def test_a_page_sent_in_place_of_a_zip_is_not_kept(mirror, nist_zips, tmp_path):
    (nist_zips / "data_info.zip").write_text("<p>Please log in</p>")
    with pytest.raises(DownloadError, match="did not send a zip"):
        download_nist(tmp_path / "saved", mirror.url)
    assert not list((tmp_path / "saved").iterdir())


def test_one_command_downloads_and_trains(gaborscope, mirror, tmp_path, no_report):
    gaborscope("nist", tmp_path / "saved", "--mirror", mirror.url)
    card = load_model("nist").card
    assert card.classes == {"longitudinal": 32, "partial": 24, "vortex": 16}
    assert card.trained_on == "NIST's data set"
