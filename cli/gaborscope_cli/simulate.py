"""`gaborscope simulate`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from gaborscope.errors import InvalidInputError
from gaborscope_cli.options import Jobs, Seed, apparatus_chosen

if TYPE_CHECKING:
    from gaborscope_training.simulation.own_trap import OwnTrap

_APPARATUS_HELP = "Simulate its trap. By default that of the one named default, if it has a [trap]."
_EXAMPLE = "longitudinal=2229,partial=796,vortex=66"
_PHYSICS_HELP = "Solve the Gross-Pitaevskii equation in many traps, and label by the phase."
_CORES_HELP = "As --physics, but pancakes, boxes and rings, with vortex cores seen end on."
_SCAN_HELP = "A folder of labscript files that scan the hold time of an oscillating soliton."


def simulate(
    out: Annotated[Path, Argument(help="An .npz file, or a new folder for class folders.")],
    count: Annotated[int | None, Option(min=1, help="How many shots.")] = None,
    classes: Annotated[
        str | None,
        Option(help=f"Class sizes, or their proportions with --count, such as {_EXAMPLE}."),
    ] = None,
    physics: Annotated[bool, Option("--physics", help=_PHYSICS_HELP)] = False,
    apparatus: Annotated[str | None, Option(metavar="NAME_OR_FILE", help=_APPARATUS_HELP)] = None,
    cores: Annotated[bool, Option("--cores", help=_CORES_HELP)] = False,
    scan: Annotated[bool, Option("--scan", help=_SCAN_HELP)] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Write simulated shots: a formula's dips labelled by NIST's rule, or with --physics."""
    is_npz = out.suffix.lower() == ".npz" and not out.is_dir()
    if scan:
        if is_npz or physics or cores or classes or apparatus:
            raise InvalidInputError("--scan writes a folder, and takes only --count and --seed.")
        print(f"Wrote {_write_scan(out, count, seed):,} simulated shots to {out}.")
        return
    if cores and apparatus:
        raise InvalidInputError("--cores draws its own flat traps. Leave out --apparatus.")
    physics |= cores
    if physics and classes:
        raise InvalidInputError("--physics draws its own excitations. Give --count alone.")
    if apparatus and not physics:
        raise InvalidInputError("A formula's dips know no trap. Give --physics with --apparatus.")
    own = _own_trap(apparatus) if physics and not cores else None
    count = count or (own.usual_count if own else None)
    shares = _class_sizes(classes) if classes is not None else None
    if not (count := count or round(sum(shares.values()) if shares else 0)):
        raise InvalidInputError("Say how many shots with --count.")
    if physics:
        _write_physics(out, is_npz, count, seed, jobs, own, cores)
    else:
        _write_dips(out, is_npz, count, seed, shares)
    print(f"Wrote {count:,} simulated shots to {out}.")


def _own_trap(choice: str | None) -> "OwnTrap | None":
    from gaborscope_training.simulation.own_trap import OwnTrap

    apparatus = apparatus_chosen(choice)
    if not (apparatus.trap or (choice and apparatus.name)):
        return None
    own = OwnTrap.of(apparatus)
    echo(f"Simulating the trap of {apparatus.name}.toml.", err=True)
    return own


def _write_physics(
    out: Path,
    is_npz: bool,
    count: int,
    seed: int,
    jobs: int | None,
    own: "OwnTrap | None",
    cores: bool,
) -> None:
    from gaborscope_training.simulation import physics, saving
    from gaborscope_training.workers import tracked, workers

    save = saving.save_photographs_npz if is_npz else saving.save_photographs_folders
    shots_of = own.shots if own else physics.flat_shots if cores else physics.shots_of_any_trap
    with workers(jobs):
        shots = tracked(physics.photographs(count, seed, shots_of), "Simulating", count)
        save(out, shots, own.made_for if own else "")


def _write_scan(out: Path, count: int | None, seed: int) -> int:
    """Every hold time gets as many shots as the others."""
    from gaborscope_training.simulation.runs import HoldScan
    from gaborscope_training.simulation.saving import check_empty

    check_empty(out)
    repeats = max(round(count / HoldScan.values), 1) if count else HoldScan.repeats
    return len(HoldScan(repeats=repeats).save(out, seed))


def _write_dips(
    out: Path, is_npz: bool, count: int, seed: int, shares: dict[str, float] | None
) -> None:
    from gaborscope_training.simulation import labelled, saving
    from gaborscope_training.simulation.dips import KINDS
    from gaborscope_training.workers import tracked

    drawn = labelled.simulate(labelled.class_sizes(count, shares or KINDS), seed)
    shots = tracked(((image, label) for image, label, _ in drawn), "Simulating", count)
    if is_npz:
        saving.save_npz(out, shots, count)
    else:
        saving.save_folders(out, shots)


def _class_sizes(text: str) -> dict[str, float]:
    from gaborscope_training.simulation.dips import KINDS

    known = [*KINDS]
    pattern = rf"\s*({'|'.join(known)})\s*=\s*([1-9][0-9]*)\s*"
    matches = [re.fullmatch(pattern, item) for item in text.lower().split(",")]
    if not all(matches):
        raise InvalidInputError(f"Write --classes as {_EXAMPLE}, with any of {', '.join(known)}.")
    return {match[1]: float(match[2]) for match in matches if match}
