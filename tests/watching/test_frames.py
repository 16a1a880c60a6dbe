import numpy as np
import pytest


def answer_for(lab, frames):
    return lab.service.store.get("solitons").predict(np.array(frames)).excitations


def save_slowly(lab, names, frames, pause):
    for name, frame in zip(names, frames, strict=False):
        lab.after(pause)
        lab.save(f"{name}.npy", frame)


@pytest.mark.parametrize(("pause", "replaced"), [(3, 0), (60, 4)])
def test_named_frames_are_one_shot_however_late_they_come(lab, pause, replaced):
    for number in 1, 2:
        frames = lab.frames()
        save_slowly(lab, [f"{number}_{role}" for role in ("atoms", "light", "dark")], frames, pause)
        lab.after(1)
        assert lab.shots()[-1].excitations == answer_for(lab, frames)
    assert lab.after(60) == ["1_atoms.npy", "2_atoms.npy"] and lab.replaced() == replaced


def test_only_the_first_shot_waits_for_a_dark_frame_that_never_comes(lab):
    save_slowly(lab, ["atoms_1", "light_1"], lab.frames(), 1)
    assert lab.after(4) == [] and lab.after(1) == ["atoms_1.npy"]
    save_slowly(lab, ["atoms_2", "light_2"], lab.frames(), 1)
    assert lab.after(1) == ["atoms_1.npy", "atoms_2.npy"]


@pytest.mark.parametrize("names", [("light", "atoms", "dark"), ("1", "2", "3")])
def test_frames_that_are_overwritten_are_not_mixed_with_those_of_the_last_shot(lab, names):
    lab.describe('frames = ["light", "atoms", "dark"]')
    for count in 1, 2, 3:
        frames = lab.frames()
        save_slowly(lab, names, frames[[1, 0, 2]], 2)
        assert len(lab.after(1)) == count and not lab.replaced()
        assert lab.shots()[-1].excitations == answer_for(lab, frames[[1, 0, 2]])
    (lab.folder / f"{names[0]}.npy").touch()
    assert len(lab.after(60)) == 3


def test_numbered_frames_stay_in_step_through_a_restart_and_the_deletion_of_old_ones(lab):
    lab.describe('frames = ["skip", "atoms", "light"]')
    shots = [lab.frames()[[2, 0, 1]] for _ in range(4)]
    names, frames = [f"img_{number}" for number in range(1, 13)], np.concatenate(shots)
    save_slowly(lab, names[:5], frames[:5], 1)
    assert lab.after(60) == ["img_2.npy", "img_4.npy", "img_5.npy"]
    (lab.folder / "img_1.npy").unlink()
    lab.restart()
    save_slowly(lab, names[5:], frames[5:], 1)
    assert lab.after(1) == ["img_2.npy", "img_5.npy", "img_8.npy", "img_11.npy"]
    assert [shot.excitations for shot in lab.shots()] == [answer_for(lab, s) for s in shots]


def test_numbered_frames_that_are_copied_in_any_order_are_grouped_by_number(lab, monkeypatch):
    monkeypatch.setattr("gaborscope_service.watching.arrivals._MOST_LIVE_FILES", 2)
    lab.describe('frames = ["atoms", "light", "dark"]')
    frames = np.concatenate([lab.frames() for _ in range(4)])
    for numbers in np.random.default_rng(0).permutation(12).reshape(4, 3):
        for number in numbers:
            lab.save(f"{number}.npy", frames[number])
        lab.after(0.25)
    assert sorted(lab.after(60)) == ["0.npy", "3.npy", "6.npy", "9.npy"] and not lab.replaced()
