"""From a labelled data set to an artifact, with the evidence for its card."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from gaborscope.arrays import Array, Floats, Indices
from gaborscope.errors import InvalidInputError
from gaborscope.features.recipe import Recipe
from gaborscope.model.artifact import PERCENTILES, Artifact
from gaborscope.model.card import ApparatusValues, Card
from gaborscope.model.detector import Detector
from gaborscope.model.model import Model
from gaborscope.model.store import bundled_model
from gaborscope.model.tables import Tables
from gaborscope_training.candidates import NOTHING
from gaborscope_training.datasets.samples import DataSet
from gaborscope_training.evaluation import Evaluation, chosen_part, evaluation_of
from gaborscope_training.fold_models import (
    Fitted,
    Start,
    base_detector,
    fit_models,
    lender_for,
    used_columns,
)
from gaborscope_training.folds import Fold, Plan, cross_validation, group_numbers, hold_out
from gaborscope_training.identity.seen import LoggedShots, remembered, seen_by
from gaborscope_training.table import FeatureTable, labelled_table

# Few, for speed. Each fold's model sees only two thirds of the images, so the card errs low.
CARD_FOLDS = 3

# The number of small trees that vote on each shot's label.
_TREES = 60
# Each tree sees so few other shots that the corrections win wherever they are common.
_OTHERS_A_CLASS = 25
# A shot is overruled only if the corrections cost its label this share of the votes.
_TELLING_FALL = 0.3


class Trained(NamedTuple):
    artifact: Artifact
    evaluation: Evaluation


def train(
    data: DataSet,
    recipe: Recipe,
    seed: int = 0,
    folds: int = CARD_FOLDS,
    base: Model | None = None,
    logged: LoggedShots = tuple,
) -> Trained:
    """Fit a model and score it. Nothing is stored. Its detector goes on from that of `base`."""
    table = labelled_table(data, recipe, base_detector(recipe, base))
    return train_on(table, seed, folds, base, logged)


def train_on(
    table: FeatureTable,
    seed: int = 0,
    folds: int = CARD_FOLDS,
    base: Model | None = None,
    logged: LoggedShots = tuple,
) -> Trained:
    """Where the data come split, the last part is held out and scores the very model returned."""
    if lender := lender_for(table, base):
        table = table.keeping(lender.feature_names)
    start = Start(base_detector(table.recipe, base), lender)
    # What the base has learned from a lab's shots is handed down, and so is its memory of them.
    has_taught_detector = differ(start.detector, base_detector(table.recipe))
    lends_own_classes = (
        bool(lender) and lender is base and differ(base, bundled_model(table.recipe.name))
    )
    forebear = base if has_taught_detector or lends_own_classes else None
    if forebear:
        seen = [one.samples for one in seen_by(forebear, table.data, table.identities, logged)]
        start = start._replace(known=np.flatnonzero(np.any(seen, axis=0)).tolist())

    plan = _plan(table, folds, seed, has_classes=not lender)
    offered, starts = [fold.fitted for fold in plan.folds], [start]
    if not plan.part:
        # A detector that was taught these shots before would know those held out.
        afresh = Start(base_detector(table.recipe), lender) if start.known else start
        offered, starts = [np.arange(len(table)), *offered], [start, *[afresh] * len(offered)]
    learnable = [rows[table.is_learnable[rows]] for rows in offered]
    # Each fold overrules with its own corrections, so that those held out have no say in it.
    fitted = [np.setdiff1d(rows, overruled(table, rows, seed)) for rows in learnable]
    models = fit_models(table, offered, starts, seed, fitted)

    evaluation = evaluation_of(table, plan, models[-len(plan.folds) :])
    if forebear and (plan.part or lends_own_classes):
        evaluation = _without_known(evaluation, start, forebear, every_label=bool(plan.part))
    message = "The corrections give shots like it another label."
    lost = table.named(np.setdiff1d(learnable[0], fitted[0]), "overruled", message)
    evaluation = replace(evaluation, untrained=(*table.tiny_classes(), *lost))
    artifact = _artifact(table, fitted[0], models[0], lender, evaluation, seed)
    shots = remembered(table.identities, table.positions[offered[0]], forebear)
    artifact = replace(artifact, fingerprints=shots.fingerprints, signatures=shots.signatures)
    return Trained(artifact, evaluation)


def differ(one: Model | Detector | None, other: Model | Detector | None) -> bool:
    """Tell whether their tables have other scores."""
    if not (one and other):
        return one is not other
    pairs = zip(one.tables.terms, other.tables.terms, strict=False)
    return not all(np.array_equal(own.scores, theirs.scores) for own, theirs in pairs)


def _plan(table: FeatureTable, folds: int, seed: int, has_classes: bool) -> Plan:
    if part := chosen_part(table):
        return hold_out(table, part)
    if not has_classes and not group_numbers(table).any():
        rows = np.arange(len(table))
        return Plan(
            "the detector before teaching, as no shot could be held out", [Fold(rows[:0], rows)]
        )
    return cross_validation(table, folds, 1, seed)


def _without_known(
    evaluation: Evaluation, start: Start, base: Model, every_label: bool
) -> Evaluation:
    """Leave out the shots that `base` has learned. Its classes never saw those with nothing."""
    table, reference = evaluation.table, f"{base.name}:{base.version}"
    is_known: Array = np.isin(table.positions, start.known)
    is_known &= every_label | (table.labels != NOTHING)
    if is_known.all():
        raise InvalidInputError(
            f"This would go on from {reference}, which was trained on every shot that could score "
            "it. Label new shots, or name another --base."
        )
    return evaluation.without(is_known, "trained_on", f"{reference} was trained on it.")


def _artifact(
    table: FeatureTable,
    rows: Indices,
    model: Fitted,
    lender: Model | None,
    evaluation: Evaluation,
    seed: int,
) -> Artifact:
    """Return the artifact, as yet without the signatures of its shots."""
    data, labels = table.data, {label for s in table.data.samples for label in s.labels.each}
    card = Card(
        trained_on=data.description,
        simulated=data.simulated,
        classes=table.rows(rows).class_sizes,
        left_out=len(evaluation.left_out) + len(evaluation.untrained) + len(table.failed),
        seed=seed,
        apparatus=ApparatusValues.used(data.apparatus),
        scores=evaluation.scores,
        unlearned=sorted(labels - {NOTHING if model.detector else "", *model.tables.names}),
    )
    if lender:
        card.trained_on += f", with the classes of {lender.name}:{lender.version}"
        card.simulated |= lender.card.simulated
        card.classes = lender.card.classes
        return replace(lender.artifact, card=card, detector=model.detector)
    table, tables = _narrowed(table.rows(rows), model.tables)
    percentiles = np.percentile(table.values, PERCENTILES, axis=0)
    return Artifact(table.recipe, tables, card, percentiles, np.empty(0), {}, model.detector)


def _narrowed(table: FeatureTable, tables: Tables) -> tuple[FeatureTable, Tables]:
    """Keep only the features that the model uses, so that serving measures no others."""
    used = used_columns(tables, table.values.shape[1])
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


def overruled(table: FeatureTable, rows: Indices, seed: int) -> Indices:
    """Return those of `rows` whose label loses its majority once the corrections have a vote.

    Where a lab draws the line between two classes elsewhere, thousands of other shots outvote its
    corrections, and copies of those would only be memorised. So the contradicted shots give way.
    """
    corrections, others = rows[table.corrected[rows]], rows[~table.corrected[rows]]
    if not len(corrections) or not len(others):
        return others[:0]
    before = _support(table, others, corrections[:0], seed)
    after = _support(table, others, corrections, seed)
    lost = (after < 0.5) & (before - after > _TELLING_FALL)
    # The best supported half of each class always stays, so that no class is given up.
    for name in np.unique(table.labels[others]):
        members = np.flatnonzero(table.labels[others] == name)
        lost[members[np.argsort(after[members], kind="stable")[len(members) // 2 :]]] = False
    return others[lost]


def _support(table: FeatureTable, others: Indices, corrections: Indices, seed: int) -> Floats:
    """Return the share of small trees that give each of `others` its own label."""
    random = np.random.default_rng(seed)
    size = _OTHERS_A_CLASS * len(table.learnable_classes)
    values, labels = table.values[others], table.labels[others]
    votes = np.zeros(len(others))
    for index in range(_TREES):
        rows = np.concatenate([corrections, random.choice(others, size)])
        tree = DecisionTreeClassifier(min_samples_leaf=3, max_features=0.5, random_state=index)
        votes += tree.fit(table.values[rows], table.labels[rows]).predict(values) == labels
    return votes / _TREES
