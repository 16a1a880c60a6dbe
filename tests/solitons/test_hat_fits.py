import numpy as np
import pytest
from scipy import stats

from gaborscope.features.solitons.hat import SKEW_BOUND, Hat, Hats, Profiles, quality
from gaborscope_training.simulation.labelled import nist_class


def fit_hat(profile, start):
    return Hats.fit(Profiles(profile, profile, profile), start).whole


@pytest.fixture(scope="module")
def soldet(reference_data):
    return dict(np.load(reference_data / "nist" / "soldet_crops.npz"))


def misfit(hat, profile):
    residuals = profile - hat.curve()
    return residuals.var()


@pytest.mark.parametrize("part", ["whole", "top", "bottom"])
def test_the_fits_match_soldets_wherever_its_skew_is_within_our_bound(soldet, part):
    for image, start, theirs in zip(soldet["images"], soldet["start"], soldet[part], strict=True):
        profile = getattr(Profiles.of(image), part)
        ours = fit_hat(profile, start)
        if abs(theirs[1] - start) < 1e-3:
            # SolDet's optimiser never moved the centre, and stopped short of the minimum.
            assert misfit(ours, profile) < misfit(Hat(*theirs, 0.0), profile)
        elif abs(theirs[4]) <= SKEW_BOUND:
            assert ours[:5] == pytest.approx(theirs, abs=0.01)


def test_the_rule_gives_soldets_classes(soldet):
    for image, start, label in zip(
        soldet["images"], soldet["start"], soldet["labels"], strict=True
    ):
        assert label.endswith(nist_class(Hats.fit(Profiles.of(image), start)))


def test_a_hat_is_recovered_from_its_own_curve():
    truth = Hat(2.1, 96.5, 4.6, 0.1, -0.7, 0.3)
    assert fit_hat(truth.curve(), 95.0) == pytest.approx(truth, abs=1e-3)


def test_the_centre_and_the_skew_stay_within_their_bounds():
    hat = fit_hat(Hat(1.0, 90.0, 4.0, 0.0, 6.0, 0.0).curve(), 90.0)
    assert hat.skew == SKEW_BOUND
    assert fit_hat(Hat(2.0, 90.0, 4.0, 0.0, 0.0, 0.0).curve(), 85.5).centre == 88.5


def test_quality_follows_nists_definition_on_the_real_solitons(reference_data):
    table = np.loadtxt(reference_data / "nist" / "hat_fits.csv", delimiter=",", skiprows=1)
    hats = table[table[:, 5] == 1, :5]
    normal = np.column_stack([stats.yeojohnson(column)[0] for column in hats.T])
    normal -= normal.mean(axis=0)
    distances = (normal @ np.linalg.inv(np.cov(normal.T)) * normal).sum(axis=1)
    ours = [quality(Hat(*hat, 0.0)) for hat in hats]
    assert ours == pytest.approx(stats.chi2.sf(distances, 5), abs=0.002)
