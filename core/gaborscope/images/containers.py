"""Finding the shot among the arrays of a file that holds several."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

from gaborscope.arrays import Array
from gaborscope.errors import AmbiguousImageError, UnreadableImageError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.frames import FRAME_NAMES, NamedFrames, paired_frames, role_of, stack_frames
from gaborscope.images.shot import SMALLEST_SIDE

DEEPEST_GROUP = 16
MOST_NAMES_LISTED = 20
LONGEST_NAME_LISTED = 100


@dataclass(frozen=True)
class StoredArray:
    """An array of numbers that a file declares, not yet decoded."""

    shape: tuple[int, ...]
    load: Callable[[], Array]

    @classmethod
    def of(cls, values: Array) -> Self:
        return cls(values.shape, lambda: values)

    def is_image(self, smallest_side: int = 2) -> bool:
        return sum(side >= smallest_side for side in self.shape) >= 2


# Keyed by path, with "/" between a group and its members.
Contents = Mapping[str, StoredArray]


def read_contents(contents: Contents, select: str | None, budget: PixelBudget) -> Array:
    """Decode the array or the frames that `select` names, or else the file's only shot."""
    paths = _selected(contents, select) if select else _only_shot(contents)
    budget.spend(sum(math.prod(contents[path].shape) for path in paths))
    arrays = [contents[path].load() for path in paths]
    if len(arrays) == 1:
        return arrays[0]
    return stack_frames(dict(zip(FRAME_NAMES, arrays, strict=False)), budget).view(NamedFrames)


def _selected(contents: Contents, select: str) -> list[str]:
    if members := _members(contents, select):
        return list(members) if _is_one_array(members, select) else _only_shot(members)
    frames = [_members(contents, name) for name in select.split(",", len(FRAME_NAMES))]
    if len(frames) > len(FRAME_NAMES) or any(len(found) != 1 for found in frames):
        raise AmbiguousImageError(f"`select` matches no single array. {_choices(contents)}")
    return [path for found in frames for path in found]


def _is_one_array(members: Contents, name: str) -> bool:
    return len(members) == 1 and _bounded(next(iter(members))).endswith(_bounded(name))


def _members(contents: Contents, name: str) -> Contents:
    """Return the array of that name or those in that group. Outer groups may be left out."""
    exact = name.strip().strip("/")
    if exact in contents:
        return {exact: contents[exact]}
    wanted = _bounded(name)
    from_root = {
        path: array for path, array in contents.items() if _bounded(path).startswith(wanted)
    }
    return from_root or {
        path: array for path, array in contents.items() if wanted in _bounded(path)
    }


def _bounded(path: str) -> str:
    return f"/{path.strip().strip('/').lower()}/"


def _only_shot(contents: Contents) -> list[str]:
    roles = _frame_roles(contents)
    groups = _shot_groups(roles)
    if len(groups) == 1:
        frames = [path for path in roles if path.startswith(groups[0])]
        if len({roles[path] for path in frames}) == len(frames):
            return sorted(frames, key=lambda path: FRAME_NAMES.index(roles[path]))
    images = _images(contents)
    if not groups and "atoms" in roles.values():
        raise AmbiguousImageError(
            "The light frame is missing: the file has no frame named light or probe. "
            f"{_choices(contents)}"
        )
    if not images:
        raise UnreadableImageError("The file holds no array of numbers with rows and columns.")
    if len(images) > 1:
        raise AmbiguousImageError(f"The file holds several images. {_choices(contents)}")
    return images


def _images(contents: Contents) -> list[str]:
    """Return the images' paths. Small tables of settings count only if there is nothing else."""
    large = [path for path, array in contents.items() if array.is_image(SMALLEST_SIDE)]
    return large or [path for path, array in contents.items() if array.is_image()]


def _frame_roles(contents: Contents) -> dict[str, str]:
    """Map paths to atoms, light or dark. An empty array counts, as a frame that was lost."""
    paths = [path for path, array in contents.items() if array.is_image() or 0 in array.shape]
    roles = {path: role for path in paths if (role := frame_role(path))}
    if not {"atoms", "light"} <= {*roles.values()}:
        roles |= {paths[i]: role for shot in paired_frames(paths) for role, i in shot.items()}
    return roles


def frame_role(path: str) -> str | None:
    """The last name on a path tells, or the last two: labscript writes `side/atoms/frame`."""
    *_, group, name = f"/{path}".split("/")
    return role_of(name) or role_of(group + name)


def _shot_groups(roles: Mapping[str, str]) -> list[str]:
    """Return, for the atoms frames, the innermost groups that also hold a light frame."""
    lit = {group for path, role in roles.items() if role == "light" for group in _groups_of(path)}
    if not lit:
        return []
    return sorted(
        {
            max(lit.intersection(_groups_of(path)), key=len)
            for path, role in roles.items()
            if role == "atoms"
        }
    )


def _groups_of(path: str) -> list[str]:
    """Return "", "a/" and "a/b/" for "a/b/c"."""
    groups = path.split("/", DEEPEST_GROUP)[:-1]
    return list(accumulate((f"{group}/" for group in groups), initial=""))


def _choices(contents: Contents) -> str:
    groups = [group.rstrip("/") for group in _shot_groups(_frame_roles(contents)) if group]
    return (
        "Set `select` to an array, a group, or the frames atoms, light and dark with commas "
        f"between them. It can name: {_listed([*groups, *_images(contents)]) or 'nothing here'}."
    )


def _listed(names: Iterable[str]) -> str:
    shown = ["".join(filter(str.isprintable, name[:LONGEST_NAME_LISTED])) for name in names]
    more = len(shown) - MOST_NAMES_LISTED
    return ", ".join(shown[:MOST_NAMES_LISTED]) + (f" and {more} more" if more > 0 else "")
