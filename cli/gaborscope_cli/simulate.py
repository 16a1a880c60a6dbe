"""`gaborscope simulate`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gaborscope.errors import InvalidInputError
from gaborscope_cli.options import Seed

_EXAMPLE = "longitudinal=2229,partial=796,vortex=66"


def simulate(
    out: Annotated[Path, Argument(help="An .npz file, or a new folder for class folders.")],
    count: Annotated[int | None, Option(min=1, help="How many shots.")] = None,
    classes: Annotated[
        str | None,
        Option(help=f"Class sizes, or their proportions with --count, such as {_EXAMPLE}."),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Write simulated shots, labelled by NIST's rule and by default in its proportions."""
    from gaborscope_training.progress import tracked
    from gaborscope_training.simulation import labelled, saving
    from gaborscope_training.simulation.dips import KINDS

    if classes is None and count is None:
        raise InvalidInputError("Say how many shots with --count.")
    shares = KINDS if classes is None else _class_sizes(classes, [*KINDS])
    count = count or round(sum(shares.values()))
    drawn = labelled.simulate(labelled.class_sizes(count, shares), seed)
    shots = tracked(((image, label) for image, label, _ in drawn), "Simulating", count)
    if out.suffix.lower() == ".npz" and not out.is_dir():
        saving.save_npz(out, shots, count)
    else:
        saving.save_folders(out, shots)
    print(f"Wrote {count:,} simulated shots to {out}.")


def _class_sizes(text: str, known: list[str]) -> dict[str, float]:
    pattern = rf"\s*({'|'.join(known)})\s*=\s*([1-9][0-9]*)\s*"
    matches = [re.fullmatch(pattern, item) for item in text.lower().split(",")]
    if not all(matches):
        raise InvalidInputError(f"Write --classes as {_EXAMPLE}, with any of {', '.join(known)}.")
    return {match[1]: float(match[2]) for match in matches if match}
