"""The whole reproduction, written to one folder."""

from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from gaborscope.errors import InvalidInputError
from gaborscope.spreadsheet import write_csv
from gaborscope_training.datasets.samples import DataSet, LeftOut
from gaborscope_training.report import render_report
from gaborscope_training.reproduction import table_one
from gaborscope_training.reproduction.table_one import Result, paper_table, with_flips
from gaborscope_training.table import FeatureTable
from gaborscope_training.training import train_on

NEEDS_TORCH = "The networks need torch and captum: in a clone, pip install '.[networks]'."


class Effort(NamedTuple):
    """With no `network_repeats`, the networks and their explanations are skipped."""

    folds: int = 6
    repeats: int = 5
    network_repeats: int = 0
    seed: int = 0


def has_torch() -> bool:
    return all(find_spec(name) for name in ("torch", "captum"))


def reproduce(data: DataSet, folder: Path, effort: Effort) -> str:
    """Write the tables and the figures, and return the tables as Markdown."""
    if effort.network_repeats and not has_torch():
        raise InvalidInputError(NEEDS_TORCH)
    folder.mkdir(parents=True, exist_ok=True)
    folds, repeats, _, seed = effort
    plain = paper_table(data)
    tables = {False: plain, True: with_flips(plain)}
    left_out = dict.fromkeys(
        i for table in tables.values() for i in (*table.left_out, *table.failed)
    )
    write_csv(folder / "left_out.csv", [LeftOut._fields, *left_out])
    _write_figure_two(plain, folder / "figure2.html", seed)
    results = [
        result
        for flipped, table in tables.items()
        for result in table_one.ebm_results(table, flipped, folds, repeats, seed)
    ]
    # Written now, so that they are not lost if the networks are interrupted.
    text = _write_table_one(results, folder)
    if effort.network_repeats:
        from_networks, explanations = _run_networks(tables, folder, effort)
        text = f"{_write_table_one(results + from_networks, folder)}\n\n{explanations}"
    return text


def _write_figure_two(table: FeatureTable, path: Path, seed: int) -> None:
    artifact, evaluation = train_on(table_one.with_features(table, "EGF"), seed)
    path.write_text(render_report("EGF+EBM", artifact, evaluation, evaluation.mistakes()), "utf-8")


def _write_table_one(results: list[Result], folder: Path) -> str:
    text = table_one.as_markdown(results)
    (folder / "table1.md").write_text(text + "\n", "utf-8")
    write_csv(folder / "table1.csv", table_one.as_csv_rows(results))
    return text


def _run_networks(
    tables: dict[bool, FeatureTable], folder: Path, effort: Effort
) -> tuple[list[Result], str]:
    import torch

    from gaborscope_training.reproduction import explanations
    from gaborscope_training.reproduction.networks import network_results, pooled_crops

    # The folds already run side by side, and the explanations' times should be those of one core.
    torch.set_num_threads(1)
    folds, _, repeats, seed = effort
    crops = {flipped: pooled_crops(table) for flipped, table in tables.items()}
    results = [
        result
        for flipped, table in tables.items()
        for result in network_results(table, crops[flipped], flipped, folds, repeats, seed)
    ]
    explained = explanations.compare_explanations(tables[False], crops[False], seed)
    explanations.draw(explained, folder / "explanations.png")
    text = explanations.as_markdown(explained)
    (folder / "explanations.md").write_text(text + "\n", "utf-8")
    return results, text
