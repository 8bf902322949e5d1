"""Preparing image files: whole, or with faces cut out."""

from pathlib import Path

import numpy as np

from ...parameters import rule
from . import detection
from .batch import NoSubject, read_each
from .detection import area, box_shape, cut, frame_like, steady
from .images import Size, read_grey, resize

SAMPLE = 15  # images that settle "auto" for the whole set
THUMBNAIL = 128  # an image no longer than this is too small to be a scene
CLOSE_UP = 224  # nor is a single one up to this, if it has the proportions of the other faces
PHOTO = 320  # an image longer than this should show a face that can be found
SCENE = 0.35  # in a scene, the face fills less of the frame than this
LIKE_SIZE = 0.75  # a face this wide, against the largest, may as well be the person meant
WORKING_SIDE = 480  # photos are decoded at no less than this

check_detect = rule(
    '"auto", True or False', bool | str, lambda value: value in ("auto", True, False)
)


def survey(files: list[Path], search: bool) -> tuple[list[Size], bool]:
    """The shapes of a sample of the files, and whether a `search` finds mostly scenes."""

    def look(file: Path) -> tuple[Size, bool]:
        pixels, shape = read_grey(file, WORKING_SIDE)
        return shape, search and _is_scene(pixels, THUMBNAIL)

    rows = np.unique(np.linspace(0, len(files) - 1, SAMPLE).astype(int))
    seen = read_each([files[row] for row in rows], look, skip_unreadable=True)[0].values()
    return [shape for shape, _ in seen] or [(1, 1)], sum(scene for _, scene in seen) > len(seen) / 2


def read_whole(file: Path, size: Size | None, usual: Size | None = None) -> np.ndarray:
    """The whole image in [0, 1], at `size` or, for None, as it is.

    Given the `usual` size of the close-ups, a scene is refused.
    """
    pixels, _ = read_grey(file, np.inf if size is None else max(WORKING_SIDE, 2 * max(size)))
    # Deep shadows in a close-up can pass for a small face, so a likely close-up is not searched.
    if usual and _is_scene(
        pixels, CLOSE_UP if same_proportions(pixels.shape, usual) else THUMBNAIL
    ):
        raise NoSubject(str(file))
    return pixels.astype(float) / 255 if size is None else resize(pixels, size)


def _is_scene(pixels: np.ndarray, least_side: int) -> bool:
    if max(pixels.shape) <= least_side:
        return False
    face = detection.find_face(pixels)
    return max(pixels.shape) > PHOTO if face is None else area(face) < SCENE


def same_proportions(shape: tuple[int, ...], size: Size) -> bool:
    """Whether the two differ by no more than rounding to a small size would explain."""
    return bool(np.isclose(shape[0] / shape[1], size[0] / size[1], rtol=0.03))


def read_face(file: Path, size: Size, framing: np.ndarray, alone: bool = False) -> np.ndarray:
    """The largest face in [0, 1], placed in the box `framing` of the result.

    With `alone`, a photo is refused if another face in it may be the one meant.
    """
    pixels, _ = read_grey(file, WORKING_SIDE)
    if not (windows := detection.find_largest(pixels)):
        raise NoSubject(f"{file}: no face found")
    # The windows come in steps of a fifth, so the sizes are compared after steadying.
    rivals = [window for window in windows if area(window) > area(windows[0]) / 4]
    faces = sorted((steady(pixels, window) for window in rivals), key=area, reverse=True)
    if alone and (count := sum(area(f) >= LIKE_SIZE**2 * area(faces[0]) for f in faces)) > 1:
        raise NoSubject(f"{file}: {count} faces of like size")
    if alone and detection.hides_larger_face(pixels, faces[0]):
        raise NoSubject(f"{file}: its largest face leans too far")
    return _cut_out(file, pixels, faces[:1], size, framing)[0]


def read_every_face(
    file: Path, size: Size, framing: np.ndarray
) -> list[tuple[np.ndarray, tuple[int, ...]]]:
    """Each face from left to right, with its box in the pixels of the upright photo."""
    pixels, shape = read_grey(file, detection.FINEST / 2)
    if not (faces := [steady(pixels, window) for window in detection.find_all(pixels)]):
        raise NoSubject(f"{file}: no face found")
    boxes = [detection.in_pixels(face, shape) for face in faces]
    return list(zip(_cut_out(file, pixels, faces, size, framing), boxes, strict=True))


def _cut_out(
    file: Path, pixels: np.ndarray, faces: list[np.ndarray], size: Size, framing: np.ndarray
) -> list[np.ndarray]:
    boxes = [frame_like(face, framing) for face in faces]
    zoom = 1.5 * max(max(size / box_shape(box, pixels.shape)) for box in boxes)
    if zoom > 1:  # a small face needs more detail than the search did
        pixels, _ = read_grey(file, zoom * min(pixels.shape))
    return [resize(cut(pixels, box, size), size) for box in boxes]
