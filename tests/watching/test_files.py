import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile


def as_text(values):
    return "".join(",".join(f"{value:.4f}" for value in row) + "\n" for row in values).encode()


def test_a_shot_gets_the_answer_of_its_file_under_its_path_and_its_folders_run(lab):
    lab.describe("pixel_um = 0.5")
    path = lab.save("first.npy")
    assert lab.after(1) == ["first.npy"]
    lab.save("2027-01-02/scan1/a.npy", [lab.frames(), lab.frames()])
    assert lab.after(1)[1:] == ["2027-01-02/scan1/a.npy[0]", "2027-01-02/scan1/a.npy[1]"]
    assert [shot.run for shot in lab.shots()] == ["shots", *["2027-01-02_scan1"] * 2]
    expected = lab.service.store.get("solitons").predict(path)
    assert lab.shots()[0].excitations == expected.excitations
    assert expected.excitations[0].position_um


def test_a_file_that_still_changes_or_has_a_temporary_name_is_left_alone(lab):
    text, draft = as_text(lab.image()), lab.save("b.npy.part")
    for rows in range(20, 120, 20):
        lab.write("a.csv", b"".join(text.splitlines(keepends=True)[:rows]))
        assert lab.after(0.3) == []
    lab.write("a.csv", text)
    draft.rename(draft.with_suffix(""))
    assert sorted(lab.after(1)) == ["a.csv", "b.npy"]


@pytest.mark.parametrize("name", ["a.csv", "a.tif", "a.npy"])
def test_a_part_that_reads_as_a_shot_is_replaced_by_the_whole_and_then_waited_for(lab, name):
    def write_in_two_goes(name, pause):
        frames, text, path = lab.frames(), as_text(lab.image()), lab.folder / name
        if name.endswith(".csv"):
            path.write_bytes(b"".join(text.splitlines(keepends=True)[:100])[:-3])
            lab.after(pause)
            path.write_bytes(text)
        elif name.endswith(".tif"):
            tifffile.imwrite(path, frames[0], metadata=None)
            lab.after(pause)
            tifffile.imwrite(path, frames[1:], metadata=None, append=True)
        else:  # as a copy to a share does, it takes its whole size first
            lab.save(name, frames * np.uint16([1, 1, 0])[:, None, None])
            lab.after(pause)
            lab.save(name, frames)
        return lab.service.store.get("solitons").predict(path)

    whole = write_in_two_goes(name, 60)
    assert lab.after(1) == [name] and lab.replaced() == 1
    assert lab.shots()[0].excitations == whole.excitations != []
    if name != "a.npy":
        write_in_two_goes(f"next_{name}", 4)
        assert lab.after(1) == [name, f"next_{name}"] and lab.replaced() == 1


def test_a_stack_that_grows_adds_only_its_new_shots(lab):
    stack = [lab.frames() for _ in range(3)]
    lab.save("a.npy", stack[:2])
    lab.after(1)
    lab.save("a.npy", stack)
    assert lab.after(1) == ["a.npy[0]", "a.npy[1]", "a.npy[2]"] and not lab.replaced()


def test_a_damaged_image_is_reported_once_and_litter_never(lab, monkeypatch):
    whole = lab.save("a.npy").read_bytes()
    path = lab.write("a.npy", whole[:5000])
    for name in "notes.txt", "a.json", "run.log", "Thumbs.db", ".a.npy", "film.avi":
        lab.write(name, b'{"exposure": 3}')
    os.mkfifo(lab.folder / "pipe.npy")
    (lab.folder / "loop").symlink_to(lab.folder)
    assert lab.after(9) == []
    assert lab.after(2) == ["a.npy"] and lab.statuses() == {"unreadable": 1}
    with monkeypatch.context() as patch:
        lab.restart()
        patch.delattr(Path, "read_bytes")
        assert lab.after(600) == ["a.npy"] and not lab.watcher.warnings()
    path.touch()
    assert lab.after(60) == ["a.npy"] and not lab.replaced()
    path.write_bytes(whole)
    assert lab.after(1) == ["a.npy"] and lab.statuses() == {"ok": 1}


def test_a_file_that_another_program_holds_shut_is_read_when_it_opens(lab, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    lab.save("a.npy")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", refuse)
        lab.after(100)
        assert lab.after(100) == ["a.npy"] and lab.statuses() == {"unreadable": 1}
    assert lab.after(40) == ["a.npy"] and lab.statuses() == {"ok": 1}


def test_the_limits_of_a_request_hold(lab):
    lab.restart(max_body_bytes=600_000, max_batch=3, max_pixels=120_000)
    lab.save("bytes.npy", np.zeros((400, 400)))
    lab.save("pixels.npy", np.zeros((400, 400), "uint8"))
    lab.save("shots.npy", np.zeros((4, 20, 20)))
    lab.after(11)
    messages = {shot.shot: shot.message for shot in lab.shots()}
    for name, limit in ("bytes", "BODY_BYTES"), ("pixels", "PIXELS"), ("shots", "BATCH"):
        assert f"GABORSCOPE_MAX_{limit}" in messages[f"{name}.npy"]


def test_new_pixels_under_an_old_name_are_a_new_shot_and_nothing_else_is(lab):
    first, second = lab.image(), lab.image()
    for count, image in enumerate([first, second, first], 1):
        path = lab.save("day/latest.npy", image)
        assert len(lab.after(1)) == count
    os.utime(path, (4e9, 4e9))  # by a clock that is decades ahead
    assert len(lab.after(1)) == 3
    path.rename(path.with_name("kept.npy"))
    assert len(lab.after(1)) == 3
    path.parent.rename(lab.folder / "monday")
    assert len(lab.after(1)) == 3
    shutil.copy2(lab.folder / "monday/kept.npy", lab.folder / "copy.npy")
    assert lab.after(1) == [*["day/latest.npy"] * 3, "copy.npy"]


def test_a_labscript_shot_is_logged_when_it_has_run_and_not_again_for_lyse(lab):
    lab.describe('select = "images/side"')
    paths = [lab.folder / f"{number}.h5" for number in range(3)]
    for path in paths:
        with h5py.File(path, "w") as file:
            file.attrs["sequence_id"] = "20270102T120000_hold"
            file.create_group("globals").attrs["hold_time"] = 0.25
            file["devices/card/table"] = np.ones((500, 4))
    assert lab.after(600) == []
    lab.restart()
    lab.after(1)
    for path, is_failed in zip(paths, [False, True], strict=False):
        atoms, probe, dark = lab.frames()
        with h5py.File(path, "a") as file:
            group = file.create_group("images/side/absorption")
            group.update(atoms=atoms, probe=probe, dark=dark[:0] if is_failed else dark)
    assert lab.after(1) == ["0.h5"]
    assert lab.after(10) == ["0.h5", "1.h5"]
    for path in paths[:2]:
        with h5py.File(path, "a") as file:
            file["results/fit/od"] = lab.image()
    assert lab.after(60) == ["0.h5", "1.h5"] and not lab.replaced()
    good, failed = lab.shots()
    assert (good.status, good.run) == ("ok", "20270102T120000_hold")
    assert (failed.status, failed.run) == ("unreadable", "")


def test_a_shot_and_the_record_of_its_file_are_committed_together(lab, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    lab.save("a.npy")
    with monkeypatch.context() as patch:
        patch.setattr("gaborscope_service.watching.entries.remember", fail)
        assert lab.after(60) == []
        assert "No space left" in lab.watcher.warnings()[0]
    assert lab.after(1) == ["a.npy"] and not lab.watcher.warnings()


def test_old_files_are_logged_in_order_and_a_new_one_goes_first(lab, monkeypatch):
    monkeypatch.setattr("gaborscope_service.watching.arrivals._MOST_LIVE_FILES", 5)
    old = [f"{number}.npy" for number in range(12, 0, -1)]
    for time, name in enumerate(old):
        os.utime(lab.save(name), (time, time))
    lab.watcher.work(lab.now)
    lab.save("new.npy")
    assert lab.after(1) == ["new.npy", *old]
    for time, name in enumerate(old):
        os.utime(lab.save(name), (time, time))
    lab.save("newer.npy")
    assert lab.after(1)[13:] == ["newer.npy", *old]


def test_a_restart_adds_only_what_came_meanwhile_even_once_old_shots_are_dropped(lab):
    lab.save(os.fsdecode(b"\xb5.npy"))
    assert len(lab.after(1)) == 1
    with lab.service.writer._connection() as database:
        database.execute("DELETE FROM shots")
    lab.save("b.npy")
    lab.restart()
    assert lab.after(60) == ["b.npy"]


def test_a_folder_that_vanishes_is_reported_and_taken_up_again(lab, tmp_path):
    lab.save("a.npy")
    lab.after(1)
    lab.folder.rename(tmp_path / "away")
    lab.after(1)
    assert "cannot be read" in lab.watcher.warnings()[0]
    (tmp_path / "away").rename(lab.folder)
    lab.save("b.npy")
    assert lab.after(1) == ["a.npy", "b.npy"] and not lab.watcher.warnings()


def test_a_share_that_leaves_its_empty_mount_point_is_reported(lab, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "ismount", lambda _: True)
        lab.after(1)
        assert not lab.watcher.warnings()
    lab.after(1)
    assert "no longer mounted" in lab.watcher.warnings()[0]


def test_shots_wait_while_the_apparatus_file_is_wrong(lab, home):
    lab.describe("angel = 3")
    lab.save("a.npy")
    assert lab.after(60) == [] and "angel" in lab.watcher.warnings()[0]
    (home / "apparatus/default.toml").unlink()
    assert lab.after(1) == ["a.npy"]


def test_a_file_far_from_the_latest_ones_is_still_noticed(lab, monkeypatch):
    for name in "_RECENT", "_FOLDERS", "_OTHERS":
        monkeypatch.setattr(f"gaborscope_service.watching.tree.{name}", 1)
    lab.restart()
    for day in range(4):
        lab.save(f"{day}/a.npy")
    lab.after(1)
    lab.save("0/a.npy")
    lab.save("1/b.npy")
    lab.after(1)
    assert sorted(lab.after(1)[4:]) == ["0/a.npy", "1/b.npy"]


def test_a_fault_of_ours_in_one_file_is_reported_and_the_watch_goes_on(lab, monkeypatch):
    lab.save("a.npy")
    with monkeypatch.context() as patch:
        patch.setattr("gaborscope.model.model.Model.read", lambda *_: 1 / 0)
        lab.after(1)
    lab.save("b.npy")
    assert lab.after(1) == ["b.npy"] and "passed over" in lab.watcher.warnings()[0]
