import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gaborscope.arrays import ColourImage
from gaborscope.errors import AmbiguousImageError, UnreadableImageError
from gaborscope.images.frames import stack_frames
from gaborscope.images.reading import read_image


@pytest.fixture
def hdf5_with(writers):
    """Return the bytes of an HDF5 file that a function has filled."""

    def build(fill):
        def write(stream):
            with h5py.File(stream, "w") as file:
                fill(file)

        return writers["by"](write)

    return build


def test_named_frames_are_put_in_order(write_container, frames):
    atoms, light, dark = frames
    data = write_container({"Background": dark, "Probe_frame": light, "ATOMS": atoms})
    assert_array_equal(read_image(data), frames)


def test_without_a_dark_frame_there_are_two(write_container, frames):
    data = write_container({"light": frames[1], "atoms": frames[0]})
    assert_array_equal(read_image(data), frames[:2])


def test_an_empty_frame_is_named(write_container, frames):
    data = write_container({"atoms": frames[0], "light": frames[1], "dark": np.empty(0)})
    with pytest.raises(UnreadableImageError, match="dark frame is empty"):
        read_image(data)


def test_a_missing_light_frame_is_named(write_container, frames):
    data = write_container({"atoms": frames[0], "dark": frames[2]})
    with pytest.raises(AmbiguousImageError, match="light frame is missing"):
        read_image(data)
    assert_array_equal(read_image(data, "atoms"), frames[0])


def test_frames_that_are_stacks_give_a_stack_of_shots(write_container, frames):
    shots = np.stack([frames + shot for shot in range(4)])
    data = write_container({"atoms": shots[:, 0], "light": shots[:, 1], "dark": shots[:, 2]})
    assert_array_equal(read_image(data), shots)


def test_axes_and_small_tables_do_not_compete_with_the_image(write_container, image):
    data = write_container({"x": np.arange(27.0), "roi": np.eye(2), "od": image})
    assert_array_equal(read_image(data), image)


def test_several_images_are_listed_and_can_be_selected(write_container, frames):
    data = write_container({"A": frames[2], "B": frames[0], "C": frames[1]})
    for select in (None, "D", "A,D", "A,B,C,A"):
        with pytest.raises(AmbiguousImageError, match=r"can name: A, B, C\."):
            read_image(data, select)
    assert_array_equal(read_image(data, "B"), frames[0])
    assert_array_equal(read_image(data, "b, c, a"), frames)


def test_one_frame_in_each_of_three_groups_is_one_shot(containers, frames):
    paths = [f"images/xy/{end}" for end in ("shot1/atoms", "shot2/probe", "shot3/background")]
    assert_array_equal(
        read_image(containers["hdf5"](dict(zip(paths, frames, strict=True)))), frames
    )


def test_two_cameras_are_listed_by_group(containers, frames):
    data = containers["hdf5"](
        {
            f"images/{camera}/{name}": frame + offset
            for camera, offset in (("side", 0), ("top", 1))
            for name, frame in zip(("atoms", "probe", "dark"), frames, strict=True)
        }
    )
    with pytest.raises(AmbiguousImageError, match="can name: images/side, images/top, "):
        read_image(data)
    assert_array_equal(read_image(data, "/images/top"), frames + 1)
    assert_array_equal(read_image(data, "side"), frames)


def test_two_frames_of_one_role_are_not_guessed_at(containers, frames):
    names = ("atoms", "light", "dark", "background")
    with pytest.raises(AmbiguousImageError, match="background"):
        read_image(containers["npz"](dict.fromkeys(names, frames[0])))


def test_a_failed_labscript_shot_names_its_frame_and_the_next_is_read(hdf5_with, frames):
    def shot(dark):
        def fill(file):
            file["script"] = b"from labscript import *"
            group = file.create_group("images/side/absorption")
            group.parent.attrs.update(failed_shot=dark.size == 0, camera=np.bytes_("side"))
            group.update(atoms=frames[0], probe=frames[1], dark=dark)

        return hdf5_with(fill)

    with pytest.raises(UnreadableImageError, match="dark frame is empty"):
        read_image(shot(np.empty(0, np.uint16)))
    assert_array_equal(read_image(shot(frames[2])), frames)


def test_names_stored_as_bytes_are_listed_as_text(hdf5_with, frames):
    data = hdf5_with(lambda file: file.update({b"od\xb5": frames[0], b"raw": frames[1]}))
    with pytest.raises(AmbiguousImageError, match=r"can name: od., raw\."):
        read_image(data)


def test_a_frame_that_was_never_written_is_empty(hdf5_with, frames):
    def fill(file):
        file.update(atoms=frames[0], light=frames[1])
        file.create_dataset("dark", frames[2].shape, np.uint16)

    with pytest.raises(UnreadableImageError, match="dark frame is empty"):
        read_image(hdf5_with(fill))


def test_soft_links_can_name_the_frames(hdf5_with, frames):
    def fill(file):
        file.update({"raw/0": frames[0], "raw/1": frames[1], "loop": h5py.SoftLink("/loop")})
        file.update(atoms=h5py.SoftLink("/raw/0"), light=h5py.SoftLink("/raw/1"))

    assert_array_equal(read_image(hdf5_with(fill)), frames[:2])


@pytest.mark.parametrize("feature", ["external link", "external storage", "virtual data set"])
def test_hdf5_cannot_lead_to_another_file(hdf5_with, containers, image, tmp_path, feature):
    other = tmp_path / "other.h5"
    other.write_bytes(containers["hdf5"]({"image": image}))

    def fill(file):
        if feature == "external link":
            file["image"] = h5py.ExternalLink(other, "image")
        elif feature == "external storage":
            file.create_dataset("image", (20, 20), "u1", external=[(other, 0, 400)])
        else:
            layout = h5py.VirtualLayout(image.shape, image.dtype)
            layout[:] = h5py.VirtualSource(other, "image", image.shape)
            file.create_virtual_dataset("image", layout)

    with pytest.raises(UnreadableImageError, match=feature) as caught:
        read_image(hdf5_with(fill))
    assert other.name not in str(caught.value)


def test_hdf5_filter_plugins_are_refused(hdf5_with):
    blosc = 32001
    data = hdf5_with(
        lambda file: file.create_dataset(
            "image", (20, 20), "u1", compression=blosc, allow_unknown_filter=True
        )
    )
    with pytest.raises(UnreadableImageError, match="filter plugin"):
        read_image(data)


def test_hdf5_is_read_as_stored_but_matlab_s_is_transposed(containers, image):
    matlab = containers["matlab_73"]({"od": image})
    assert_array_equal(read_image(matlab), image)
    assert_array_equal(read_image(bytes(512) + matlab[512:]), image.T)


def test_frames_in_a_matlab_struct_are_found(containers, frames):
    shot = {"note": "run 7", "camera": {"probe": frames[1], "atoms": frames[0]}}
    assert_array_equal(read_image(containers["matlab_deflated"]({"shot": shot})), frames[:2])


def test_stacking_makes_a_colour_part_grey_and_drops_a_stack_of_one():
    colour = np.full((4, 5, 3), [10, 20, 240], np.uint8).view(ColourImage)
    stack = stack_frames({"light": np.ones((1, 4, 5)), "atoms": colour})
    assert type(stack) is np.ndarray
    assert_array_equal(stack, [np.full((4, 5), 90), np.ones((4, 5))])


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        ({"atoms": (4, 5), "dark": (4, 5)}, "light frame is missing"),
        ({"atoms": (4, 5), "light": (5, 4)}, r"atoms \(4, 5\), light \(5, 4\)"),
        ({"atoms": (4, 5), "light": (20,)}, "light frame has the shape"),
    ],
)
def test_stacking_names_the_frame_at_fault(shapes, cause):
    with pytest.raises(UnreadableImageError, match=cause):
        stack_frames({name: np.ones(shape) for name, shape in shapes.items()})
