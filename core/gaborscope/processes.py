"""What a child process needs in order not to outlive a parent that is killed."""

import os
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
