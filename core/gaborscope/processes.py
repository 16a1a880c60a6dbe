"""What a child process needs in order not to outlive a parent that is killed."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable


def exit_after(wait: Callable[[], object]) -> None:
    """End this process as soon as `wait` returns, whatever else it is doing then."""

    def watch() -> None:
        try:
            wait()
        finally:
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def follow_parent() -> None:
    """In a child of `multiprocessing`: leave Ctrl+C to the parent, and end when it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if parent := multiprocessing.parent_process():
        exit_after(parent.join)
