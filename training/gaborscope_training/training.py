"""From a labelled data set to an artifact, with the evidence for its card."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaborscope.features.recipe import Recipe
from gaborscope.model.artifact import PERCENTILES, Artifact
from gaborscope.model.card import Card
from gaborscope.model.tables import Tables
from gaborscope_training.answering import used_columns
from gaborscope_training.datasets.samples import DataSet
from gaborscope_training.evaluation import Evaluation, chosen_part, evaluation_of
from gaborscope_training.folds import cross_validation, fit_each, hold_out
from gaborscope_training.overruling import overruled
from gaborscope_training.table import FeatureTable, labelled_table, trainable

# Few, for speed. Each fold's model sees only two thirds of the images, so the card errs low.
CARD_FOLDS = 3


class Trained(NamedTuple):
    artifact: Artifact
    evaluation: Evaluation


def train(data: DataSet, recipe: Recipe, seed: int = 0, folds: int = CARD_FOLDS) -> Trained:
    """Fit a model and score it. Nothing is stored."""
    return train_on(labelled_table(data, recipe), seed, folds)


def train_on(table: FeatureTable, seed: int = 0, folds: int = CARD_FOLDS) -> Trained:
    """Where the data come split, the last part is held out and scores the very model returned."""
    table = trainable(table)
    if part := chosen_part(table):
        plan = hold_out(table, part)
        offered = [plan.folds[0].fitted]
    else:
        plan = cross_validation(table, folds, 1, seed)
        offered = [np.arange(len(table)), *(fold.fitted for fold in plan.folds)]
    # Each fold overrules with its own corrections, so that those held out have no say in it.
    fitted = [np.setdiff1d(rows, overruled(table, rows, seed)) for rows in offered]
    models = fit_each(table, fitted, seed)
    folds_fitted = zip(plan.folds, fitted[-len(plan.folds) :], strict=True)
    plan = plan._replace(folds=[fold._replace(fitted=rows) for fold, rows in folds_fitted])
    evaluation = evaluation_of(table, plan, models[-len(plan.folds) :]).without(
        table.positions[np.setdiff1d(offered[0], fitted[0])],
        "overruled",
        "The corrections give shots like it another label.",
    )
    return Trained(_artifact(table.rows(fitted[0]), models[0], evaluation, seed), evaluation)


def _artifact(table: FeatureTable, tables: Tables, evaluation: Evaluation, seed: int) -> Artifact:
    table, tables = _narrowed(table, tables)
    card = Card(
        trained_on=table.data.description,
        simulated=table.data.simulated,
        classes=table.class_sizes,
        left_out=len(evaluation.table.left_out),
        seed=seed,
        scores=evaluation.scores,
        unlearned=sorted({s.label for s in table.data.samples} - {"", *tables.names}),
    )
    percentiles = np.percentile(table.values, PERCENTILES, axis=0)
    # The copies of its shots are remembered too, since each was cropped in its own way.
    shots = table.identities.shots
    copies = table.identities.of(np.flatnonzero(np.isin(shots, shots[table.positions])))
    signatures = copies.of(np.unique(copies.fingerprints, return_index=True)[1]).signatures
    return Artifact(table.recipe, tables, card, percentiles, table.fingerprints, signatures)


def _narrowed(table: FeatureTable, tables: Tables) -> tuple[FeatureTable, Tables]:
    """Keep only the features that some term uses, so that serving measures no others."""
    used = used_columns(tables)
    classes = [
        replace(
            one,
            terms=tuple(
                replace(term, columns=tuple(map(used.index, term.columns))) for term in one.terms
            ),
        )
        for one in tables.classes
    ]
    features = table.recipe.features
    return table.keeping([features[column].name for column in used]), Tables(classes)
