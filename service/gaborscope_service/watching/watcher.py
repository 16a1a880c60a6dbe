"""The thread that looks at the folder, and answers and logs what has arrived."""

import logging
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import apsw

from gaborscope.apparatus import NO_APPARATUS, Apparatus
from gaborscope.conditions import LONGEST_TEXT, Conditions
from gaborscope.errors import GaborscopeError, NotRunError
from gaborscope.features.reading import Reading
from gaborscope.images.files import printable
from gaborscope.images.shot import Shot
from gaborscope.model.batches import is_our_output
from gaborscope.model.store import Resolved
from gaborscope_service.answering import Service, read_for_log
from gaborscope_service.log.database import FAULTS, log_path, opened
from gaborscope_service.log.files import LOCK_NAME, locked
from gaborscope_service.log.watched import Stamp, seen_files
from gaborscope_service.uploads import ShotQuery
from gaborscope_service.watching.arrivals import Arrival, Arrivals
from gaborscope_service.watching.entries import Decoded, Entry, Found
from gaborscope_service.watching.patience import Patience
from gaborscope_service.watching.tree import Tree

_LOOK_SECONDS = 0.25
# A share that has hung blocks a call without end. Starting and stopping wait only this long for it.
_STALLED_SECONDS = 20.0
# The wait before a file that cannot be opened is tried again doubles, up to this.
_REOPEN_SECONDS = 30.0

_DEFAULTS = ShotQuery.model_validate({})
_STALLED = "The watched folder does not answer. Check its share."
_BROKEN = "A watched file was passed over because of a fault. The service's output has the details."


class Watcher:
    """Every worker has one. The one that holds the lock does the work, and the others stand by."""

    def __init__(self, service: Service, folder: Path) -> None:
        self._service, self._log = service, log_path(service.settings.home)
        self._tree = Tree(folder)
        self._arrivals = Arrivals(self._tree, service.settings.max_body_bytes)
        self._patience = Patience()
        self._changed: set[Path] = set()
        self._folder_fault = self._fault = self._lasting_fault = ""
        self._last_look = time.monotonic()
        self._has_looked, self._stopping = threading.Event(), threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Enter after the first look, so that any later shot goes before the files found there."""
        thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        thread.start()
        self._has_looked.wait(_STALLED_SECONDS)
        try:
            yield
        finally:
            self._stopping.set()
            thread.join(_STALLED_SECONDS)

    def warnings(self) -> list[str]:
        stalled = _STALLED if time.monotonic() - self._last_look > _STALLED_SECONDS else ""
        return [*filter(None, [stalled, self._folder_fault, self._fault, self._lasting_fault])]

    def work(self, now: float) -> bool:
        """Look once, and answer until the next look is due. Return whether any shots are left."""
        self._folder_fault = self._tree.fault()
        self._changed |= self._tree.look(now)
        try:
            is_busy, self._fault = self._answer_due(now), ""
        except GaborscopeError as error:
            # The log, the apparatus or the model is at fault, so the files keep waiting.
            is_busy, self._fault = False, str(error)
        return is_busy

    def _run(self) -> None:
        lock = self._log.with_name(f"{LOCK_NAME}-{zlib.crc32(bytes(self._tree.root)):08x}")
        with ExitStack() as held:
            is_ours = False
            while not self._stopping.is_set():
                self._last_look = time.monotonic()
                if not is_ours:
                    self._folder_fault = self._tree.fault()
                    with suppress(*FAULTS):
                        held.enter_context(locked(lock, 0))
                        is_ours = True
                is_busy = is_ours and self.work(self._last_look)
                self._has_looked.set()
                self._stopping.wait(0 if is_busy else _LOOK_SECONDS)

    def _answer_due(self, now: float) -> bool:
        if not (self._changed or any(self._arrivals.due(now))):
            return False
        with opened(self._log) as database:
            _, apparatus = self._service.chosen(_DEFAULTS, NO_APPARATUS)
            self._arrivals.add(self._changed, database, apparatus, now)
            self._changed, end = set(), time.monotonic() + _LOOK_SECONDS
            for arrival in self._arrivals.due(now):
                try:
                    self._take(arrival, database, now)
                except (GaborscopeError, apsw.Error):
                    raise
                except Exception:
                    # One odd file must not end the watch. It is tried again at the next start.
                    logging.getLogger(__name__).exception("Cannot answer %s", arrival.path)
                    self._lasting_fault = _BROKEN
                    self._arrivals.remove(arrival)
                if time.monotonic() > end:
                    return True
        return False

    def _take(self, arrival: Arrival, database: apsw.Connection, now: float) -> None:
        """Log the arrival, or leave it waiting."""
        resolved, apparatus = self._service.chosen(_DEFAULTS, NO_APPARATUS)
        if self._has_changed(arrival, now):
            return
        found = self._read(arrival, apparatus)
        if self._has_changed(arrival, now):
            return
        entry = Entry(arrival, seen_files(database, arrival.stamps))
        waited = now - arrival.since
        wait = self._patience.seconds(arrival, found, entry.before, apparatus)
        # A file that cannot be opened may become readable without changing.
        is_shut = isinstance(found, GaborscopeError) and isinstance(found.__cause__, OSError)
        arrival.wait_seconds = waited + min(waited, _REOPEN_SECONDS) if is_shut else wait
        if waited < wait:
            return
        readings = {}
        if isinstance(found, Decoded):
            for index in entry.accept(found, database):
                ending = f"[{index}]" if len(found.shots) > 1 else ""
                readings[ending] = self._reading(resolved, found.shots[index], arrival.path)
            self._patience.note(arrival.path, found)
            self._tree.awaited.discard(arrival.path)
        elif self._patience.misses_shot(arrival.path, found) and entry.refuse():
            readings[""] = Reading.refused(found)
        if self._patience.is_lone_numbered_frame(arrival, found, apparatus):
            entry.amend(named_by="")
        if is_shut:
            entry.amend(stamp=Stamp())
        self._commit(entry, readings, resolved)
        if not is_shut:
            self._arrivals.remove(arrival)

    def _has_changed(self, arrival: Arrival, now: float) -> bool:
        self._tree.refresh(arrival.stamps, now)
        stamps = arrival.stamps.items()
        self._changed |= {path for path, stamp in stamps if self._tree.stamps.get(path) != stamp}
        return not self._changed.isdisjoint(arrival.stamps)

    def _read(self, arrival: Arrival, apparatus: Apparatus) -> Found:
        with suppress(OSError):
            if arrival.path.suffix == ".csv" and is_our_output(arrival.path):
                return NotRunError()  # a table of ours, or still empty
        try:
            return Decoded.of(arrival, apparatus, self._service.settings)
        except GaborscopeError as error:
            return error.with_traceback(None)

    def _reading(self, resolved: Resolved, shot: Shot, path: Path) -> Reading:
        # With the folders above it, since two days may each have a `scan1`.
        folder = "_".join(path.parent.relative_to(self._tree.root).parts) or self._tree.root.name
        conditions = Conditions(printable(folder)[-LONGEST_TEXT:]).under(shot.conditions)
        try:
            return read_for_log(resolved.model, shot.under(conditions))
        except GaborscopeError as error:
            return Reading.refused(error, conditions)

    def _commit(self, entry: Entry, readings: dict[str, Reading], resolved: Resolved) -> None:
        path = entry.arrival.path.relative_to(self._tree.root)
        shots = []
        for ending, reading in readings.items():
            prediction = resolved.model.prediction(reading)
            prediction.shot = printable(path.as_posix()) + ending
            prediction.warnings.extend(resolved.warnings)
            shots.append((prediction, reading))
        self._service.writer.add_all(shots, entry.write)
        for prediction, _ in shots:
            self._service.metrics.count_shot(prediction)
