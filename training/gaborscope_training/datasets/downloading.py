"""Fetching NIST's zips. A download that breaks off carries on where it stopped."""

from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen
from zipfile import is_zipfile

from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from gaborscope.errors import GaborscopeError, InvalidInputError
from gaborscope_training.datasets.nist import URLS, has_part
from gaborscope_training.workers import console

_CHUNK_BYTES = 1 << 20
_TIMEOUT_SECONDS = 60


class DownloadError(GaborscopeError):
    code = "download_failed"


def download_nist(folder: Path, mirror: str | None = None) -> None:
    """Fetch what the folder lacks. `mirror` is the URL of a folder that holds both zips."""
    if mirror and not mirror.startswith(("http://", "https://")):
        raise InvalidInputError("The mirror's address must start with http:// or https://.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, url in URLS.items():
        if not has_part(folder, name.removesuffix(".zip")):
            _download(f"{mirror.rstrip('/')}/{name}" if mirror else url, folder / name)


def _download(url: str, path: Path) -> None:
    partial = path.with_name(f"{path.name}.part")
    console.print(f"Downloading {url}")
    try:
        _append(url, partial)
    except (OSError, HTTPException, ValueError) as error:
        raise DownloadError(
            f"The download of {url} stopped ({error}). Run the command again to carry on, "
            f"or put {path.name} into {path.parent} yourself."
        ) from error
    if not is_zipfile(partial):
        partial.unlink()
        raise DownloadError(f"{url} did not send a zip file. Check it in a browser.")
    partial.replace(path)


def _append(url: str, partial: Path) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"User-Agent": "gaborscope"} | ({"Range": f"bytes={have}-"} if have else {})
    try:
        response = urlopen(Request(url, headers=headers), timeout=_TIMEOUT_SECONDS)
    except HTTPError as error:
        if have and error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # every byte is here already
        raise
    if response.status != HTTPStatus.PARTIAL_CONTENT:
        have = 0
    total = None if response.length is None else have + response.length
    columns = *Progress.get_default_columns(), DownloadColumn(), TransferSpeedColumn()
    bar = Progress(*columns, console=console)
    with response, partial.open("ab" if have else "wb") as file, bar:
        task = bar.add_task(partial.stem, total=total, completed=have)
        while chunk := response.read(_CHUNK_BYTES):
            bar.advance(task, file.write(chunk))
    if response.length:
        raise ConnectionError(f"{response.length:,} bytes are still to come")
