"""`gaborscope reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

from gaborscope_cli.data_options import Data, Folds, Jobs, Mirror, Repeats, Scheduler
from gaborscope_cli.options import Seed

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus

_NETWORKS_HELP = "Cross-validations of the networks; 0 skips them. 1 if torch is installed."


def reproduce(
    apparatus: "Apparatus",
    data: Data,
    out: Annotated[Path, Option(metavar="DIR", file_okay=False, help="The folder to write to.")],
    download: Annotated[
        bool, Option("--download", help="First download NIST's data set into the folder DATA.")
    ] = False,
    mirror: Mirror = None,
    folds: Folds = 6,
    repeats: Repeats = 5,
    network_repeats: Annotated[int | None, Option(min=0, max=100, help=_NETWORKS_HELP)] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure the paper's Table 1 on these images, and set it beside the published one."""
    from gaborscope_training.datasets.downloading import download_nist
    from gaborscope_training.datasets.opening import open_data
    from gaborscope_training.reproduction import running
    from gaborscope_training.workers import workers

    if network_repeats is None:
        network_repeats = int(running.has_torch())
        if not network_repeats:
            echo(f"Running the EBMs alone. {running.NEEDS_TORCH}", err=True)
    if download or mirror:
        download_nist(data, mirror)
    effort = running.Effort(folds, repeats, network_repeats, seed)
    with workers(jobs, scheduler):
        print(running.reproduce(open_data(data, apparatus), out, effort))
    echo(f"The tables, the figures and the names of the images left out are in {out}.", err=True)
