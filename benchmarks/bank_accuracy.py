"""Score the bank, and `cluster`, beside the same work on plain pixels.

    python benchmarks/bank_accuracy.py classify DATA... [--part train] [--jobs N]
    python benchmarks/bank_accuracy.py reasons DATA... [--jobs N]
    python benchmarks/bank_accuracy.py cluster DATA... [--recipe R] [--jobs N]

DATA needs labels. The scores of the recipe come from the commands themselves. Each ± is a standard
deviation over bootstrap resamples of the images that were scored. `reasons` measures how much of
each answer its five strongest terms explain, on six folds of the train part.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.features.bank.resizing import resized
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.evaluation import chosen_part
from gaborscope_training.fitting import fit_tables
from gaborscope_training.folds import cross_validation, fit_each, hold_out
from gaborscope_training.scoring import Predictions
from gaborscope_training.table import labelled_table
from gaborscope_training.workers import workers

# Pixel tables are reduced to this side, which gives them more columns than the bank has.
PIXEL_SIDE = 64


def gaborscope(*arguments):
    command = [sys.executable, "-m", "gaborscope_cli", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def pixels(samples):
    size = tuple(min(side, PIXEL_SIDE) for side in samples[0].shot().shape)
    planes = (resized(np.mean(sample.shot().frames, axis=0), size) for sample in samples)
    return np.array([plane.ravel() * peak for plane, peak in planes], float)


def planned(table, part):
    """Return the table and the folds that `evaluate --repeats 1` scores this part with."""
    if part in ("val", "test"):
        return table, hold_out(table, part).folds
    table = table.only(lambda sample: sample.part not in ("val", "test"))
    return table, cross_validation(table, folds=6, repeats=1, seed=0).folds


def on_pixels(path, part):
    """The same rows, folds, selection and boosting, with pixels in place of the features."""
    data = open_data(path)
    table = labelled_table(data, BankRecipe(size=(24, 24), colour=False, kept=("bright_mean",)))
    table, folds = planned(table, chosen_part(table, part))
    values = pixels(data.samples)[table.positions]
    classes, truth = np.unique(table.labels, return_inverse=True)
    given = [
        fit_tables(values[fitted], table.labels[fitted]).probabilities(values[held_out])
        for fitted, held_out, _ in folds
    ]
    scored = np.concatenate([fold.held_out for fold in folds])
    return Predictions(tuple(classes), truth[scored], np.concatenate(given)[np.newaxis])


def classify(path, options):
    part = ["--part", options.part] if options.part else []
    bank = gaborscope(
        "evaluate", path, "--recipe=bank", "--repeats=1", *part, "--jobs", options.jobs
    )
    predictions = on_pixels(path, options.part)
    plain = dict(predictions.scores("")) | {"spread": dict(predictions.spread())}

    print(f"{path.name}: {bank['count']} images, {bank['method']}")
    for name, scores in (("bank", bank), ("pixels", plain)):
        keys = ("accuracy", "balanced_accuracy", "auc")
        print(f"  {name:7}", *(f" {k} {scores[k]:.4f} ± {scores['spread'][k]:.4f}" for k in keys))


def reasons(path, _):
    table, folds = planned(labelled_table(open_data(path), BankRecipe()), "train")
    models = fit_each(table, [fold.fitted for fold in folds], seed=0)
    figures = []
    for fold, tables in zip(folds, models, strict=True):
        rows = table.values[fold.held_out]
        for row, logits in zip(tables.contributions(rows), tables.logits(rows), strict=True):
            terms = tables.by_class(row)[logits.argmax()]
            five = terms[np.argsort(-abs(terms))[:5]]
            shares = abs(five).sum() / abs(terms).sum(), five.sum() / terms.sum()
            figures.append((len(terms), *shares, logits.max(), logits.min()))
    counts, of_sizes, of_net, highest, lowest = np.transpose(figures)

    print(f"{path.name}: {len(table)} images, {np.median(counts):.0f} terms in the median answer")
    for name, shares in (("summed sizes", of_sizes), ("net log-odds", of_net)):
        median, most = np.median(shares), np.mean(shares >= 0.5)
        print(f"  five terms' share of the {name}: median {median:.0%}, half or more in {most:.0%}")
    print(f"  log-odds of any class: {lowest.min():+.1f} to {highest.max():+.1f}")


def cluster(path, options):
    with tempfile.TemporaryDirectory() as out:
        found = gaborscope(
            "cluster", path, "--recipe", options.recipe, "--out", out, "--jobs", options.jobs
        )
    samples = open_data(path).samples
    labels = np.array([sample.label for sample in samples])
    classes = np.unique(labels)
    by_pixels = KMeans(len(classes), n_init=10, random_state=0).fit_predict(pixels(samples))

    print(f"{path.name}: {len(labels)} images, {found['count']} groups by {options.recipe}")
    print(f"  adjusted Rand index {adjusted_rand_score(labels, found['assignments']):.3f}")
    print(f"  k-means on pixels, told the count: {adjusted_rand_score(labels, by_pixels):.3f}")
    print("  groups", np.unique(found["assignments"]))
    for name, row in zip(classes, contingency_matrix(labels, found["assignments"]), strict=True):
        print(f"  {name:16}", row)


def main():
    tasks = {"classify": classify, "reasons": reasons, "cluster": cluster}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--part", help="of data that come split; by default the test part")
    parser.add_argument("--recipe", default="bank", help="for cluster")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    with workers(options.jobs):
        for path in options.data:
            tasks[options.task](path, options)


if __name__ == "__main__":
    main()
