import numpy as np
import pytest


def every_win(model, row, rival):
    """Try both sides of every cut, and yield the distance of each change that makes `rival` win."""
    spreads = np.subtract(*model.artifact.percentiles[[95, 5]])
    for term in model.tables.terms:
        for column, cuts in zip(term.columns, term.cuts, strict=True):
            changed = np.tile(row, (2 * len(cuts), 1))
            changed[:, column] = [*cuts, *np.nextafter(cuts, -np.inf)]
            wins = model.tables.logits(changed).argmax(axis=1) == model.tables.names.index(rival)
            yield from abs(changed[wins, column] - row[column]) / spreads[column]


def test_applying_the_change_makes_the_runner_up_win(model, table, explain_row):
    applied = 0
    for row in table.values:
        answer = explain_row(row)
        change = answer.what_would_change
        ranked = sorted(answer.explanations, key=lambda name: -answer.explanations[name].logit)
        assert [answer.label, change.runner_up] == ranked[:2]
        if not change.possible:
            continue
        changed, column = row.copy(), model.feature_names.index(change.feature)
        assert change.value == row[column]
        changed[column] = change.needed
        assert explain_row(changed).label == change.runner_up
        changed[column] = np.nextafter(change.needed, change.value)
        assert explain_row(changed).label != change.runner_up
        assert change.runner_up in change.sentence and f"{change.needed:.3g}" in change.sentence
        way = "rises" if change.needed > change.value else "falls"
        assert f"It wins if {change.feature.replace('_', ' ')} {way} from" in change.sentence
        applied += 1
    assert applied > len(table) / 2


def test_no_smaller_change_would_do(model, table, explain_row):
    spreads = np.subtract(*model.artifact.percentiles[[95, 5]])
    for row in table.values[::4]:
        change = explain_row(row).what_would_change
        nearest = min(every_win(model, row, change.runner_up), default=None)
        if change.possible:
            spread = spreads[model.feature_names.index(change.feature)]
            assert abs(change.needed - change.value) / spread == pytest.approx(nearest)
        else:
            assert nearest is None
            assert "No change of one feature" in change.sentence


def test_a_tiny_change_is_not_worded_as_none(model, table, explain_row):
    answers = (explain_row(row) for row in table.values)
    answer = next(one for one in answers if one.what_would_change.possible)
    change = answer.what_would_change
    nearly = answer.features | {change.feature: np.nextafter(change.needed, change.value)}
    assert " to just " in explain_row([*nearly.values()]).what_would_change.sentence
