import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaborscope import load_model
from gaborscope.errors import InvalidInputError, UnreadableImageError
from gaborscope.spreadsheet import csv_lines, escaped, unescaped
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.simulation.scene import Scene


@pytest.fixture
def read(tmp_path):
    folder = tmp_path / "data"
    (folder / "run").mkdir(parents=True)
    for value, name in enumerate(["a.npy", "run/b.npy", "../private.npy"]):
        np.save(folder / name, np.full((20, 20), value))

    def read(text, encoding="utf-8"):
        (folder / "labels.csv").write_bytes(text.encode(encoding))
        return open_data(folder / "labels.csv").samples

    return read


@pytest.mark.parametrize(
    "text",
    [
        "file,label\na.npy,é\nrun/b.npy,-1\n",
        "\ufeffFile Name;Class;\r\na.npy;é;\r\nrun\\b.npy;'-1;\r\n;;\r\n",
        'Shots of May\n\nnotes\tlabel\tpath\n"two\nlines"\té\ta.npy\n\t-1\trun/b.npy',
        'sep=,\n"file", "label"\n a.npy , é \n\nfile,label\n"run/b.npy", "-1"\n',
    ],
)
def test_a_spreadsheets_ways_of_saving_all_read_the_same(read, text):
    assert [(s.label, s.load()[0, 0]) for s in read(text)] == [("é", 0), ("-1", 1)]


def test_the_optional_columns_are_read(read):
    (sample,) = read("light;atoms;label;group;split;angle\na.npy;run/b.npy;x;may;Test;43,5\n")
    assert (sample.group, sample.part, sample.apparatus.angle) == ("may", "test", 43.5)
    assert sample.load()[:, 0, 0].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("a.npy,x\n", "needs a header row"),
        ("file,label\na.npy,x,y\n", "line 2 has more cells"),
        ('file,label\na.npy,"x\nrun/b.npy,y\n', "close every quote"),
        ("file,label,angle\na.npy,x,steep\n", "line 2: `angle`"),
        ("file,label\n", "holds no images"),
    ],
)
def test_a_faulty_file_is_refused_with_advice(read, text, advice):
    with pytest.raises(InvalidInputError, match=advice):
        read(text)


def test_another_encoding_is_refused(read):
    with pytest.raises(InvalidInputError, match="CSV UTF-8"):
        read("file,label\na.npy,é\n", "cp1252")


def test_no_row_reads_outside_the_folder(read, tmp_path):
    names = ["../private.npy", "run\\..\\..\\private.npy", tmp_path / "private.npy"]
    samples = read("file,label\n" + "".join(f"{name},x\n" for name in names))
    assert len(samples) == 3
    for sample in samples:
        with pytest.raises(UnreadableImageError, match="outside"):
            sample.load()


def test_the_feature_table_is_itself_a_label_file(gaborscope, save_npz, shots, tmp_path):
    images = np.concatenate([shots[0][:2], np.zeros_like(shots[0][:1])])
    path = save_npz(images=images, labels=["=1+1", "b", "c"], simulated=True)
    gaborscope("tabularize", path, "--out", tmp_path / "table.csv", "--recipe", "paper")
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert [(row["label"], row["status"]) for row in rows] == [
        ("'=1+1", "ok"),
        ("b", "ok"),
        ("c", "no_atoms"),
    ]
    assert float(rows[0]["width"]) > 0
    data = open_data(tmp_path / "table.csv")
    assert data.simulated
    assert data.samples[0].label == "=1+1"
    assert np.array_equal(data.samples[1].load(), images[1])


def test_text_stays_text_and_numbers_stay_numbers():
    assert list(csv_lines([["-1", -1, "@a", " =b", "c"]])) == ["'-1,-1,'@a,' =b,c\r\n"]


@given(st.text("'=+-@\t a"))
def test_escaping_can_be_undone(text):
    assert unescaped(escaped(text)) == text


def test_saturation_counts_give_the_features_that_are_served(gaborscope, tmp_path):
    frames = Scene.draw(["partial"], 0).frames((260, 280))
    np.save(tmp_path / "a.npy", frames)
    (tmp_path / "labels.csv").write_text("file,Saturation counts\na.npy,1500\na.npy,\n")
    out = tmp_path / "table.csv"
    gaborscope("tabularize", tmp_path / "labels.csv", "--out", out, "--saturation-counts", 4000)
    rows = csv.DictReader(out.read_text("utf-8-sig").splitlines())
    for row, counts in zip(rows, (1500, 4000), strict=True):
        served = load_model("solitons").tabularize(frames, saturation_counts=counts).features
        assert {name: float(row[name]) for name in served} == pytest.approx(served)


@pytest.mark.parametrize("counts", ["0", "nan", "many", "3,000", "3.000"])
def test_doubtful_saturation_counts_are_refused_with_their_line(tmp_path, counts):
    (tmp_path / "labels.csv").write_text(f"file;saturation_counts\na.npy;{counts}\n")
    with pytest.raises(InvalidInputError, match="line 2: `saturation_counts`"):
        open_data(tmp_path / "labels.csv")
