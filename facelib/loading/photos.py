"""Preparing a list of image files: whole, or with the face cut out."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
from tqdm import tqdm

from .detection import CUT_OUT, area, box_shape, cut, find_face, frame_like
from .images import Size, UnreadableImage, read_grey, resize

SAMPLE = 15  # images that settle "auto" for the whole set
THUMBNAIL = 128  # an image no longer than this is too small to be a scene
CLOSE_UP = 224  # nor is one up to this, if it has the proportions of the known faces
PHOTO = 320  # an image longer than this should show a face that can be found
SCENE = 0.4  # a face that fills less of the frame than this is in a scene
WORKING_SIDE = 480  # photos are decoded at no less than this


def survey(files: list[Path], detect: bool | Literal["auto"]) -> tuple[bool, list[Any]]:
    """From a sample: whether to cut faces out, and the shapes that would result."""
    wholes, faces, scenes, doubtful = [], [], 0, []
    for row in np.unique(np.linspace(0, len(files) - 1, SAMPLE).astype(int)):
        with suppress(UnreadableImage):  # reported later, together with any others
            pixels = read_grey(files[row], WORKING_SIDE)
            wholes.append(pixels.shape)
            if detect is False or (detect == "auto" and max(pixels.shape) <= THUMBNAIL):
                continue
            if (face := find_face(pixels)) is not None:
                faces.append(box_shape(frame_like(face, CUT_OUT), pixels))
                scenes += area(face) < SCENE
            if _looks_wide(pixels, face):
                doubtful.append(files[row])
    crop = scenes > len(wholes) / 2 if detect == "auto" else detect
    if doubtful and not crop:
        warnings.warn(
            f"the images are kept whole, but some, such as {doubtful[0]}, may be more than a "
            "face; pass detect=True to cut faces out, or detect=False if this is right",
            stacklevel=4,
        )
    return crop, (faces if crop else wholes) or [(56, 46)]


def read_whole(file: Path, size: Size | None) -> np.ndarray:
    """The whole image in [0, 1], at `size` or, for None, as it is."""
    if size is None:
        return read_grey(file).astype(float) / 255
    return resize(read_grey(file, max(WORKING_SIDE, 2 * max(size))), size)


def read_face(file: Path, size: Size, framing: np.ndarray = CUT_OUT) -> np.ndarray | None:
    """The largest face in [0, 1], placed in the box `framing` of the result; None if none."""
    pixels = read_grey(file, WORKING_SIDE)
    if (face := find_face(pixels)) is None:
        return None
    box = frame_like(face, framing)
    zoom = 1.5 * max(size / box_shape(box, pixels))
    if zoom > 1:  # a small face needs more detail than the search did
        pixels = read_grey(file, zoom * min(pixels.shape))
    return resize(cut(pixels, box, size), size)


def read_all(files: list[Path], read: Callable[[Path], Any]) -> list[Any]:
    """Read one file at a time, so that memory follows the final size; report all failures."""
    images, failures = [], []
    for file in tqdm(files, "Loading", unit="image", delay=3):
        try:
            images.append(read(file))
        except UnreadableImage as error:
            failures.append(f"  {error}")
    if failures:
        raise ValueError("\n".join(["cannot read these images; repair or remove them:", *failures]))
    return images


def list_faceless(files: list[Path], images: list[Any]) -> str:
    """A line for each file that gave no image."""
    return "\n".join(f"  {f}" for f, image in zip(files, images, strict=True) if image is None)


def refuse_scenes(files: list[Path], size: Size, certain: bool) -> None:
    """Object to scenes as queries; only warn unless the known faces certainly fill their frames."""

    def is_scene(file: Path) -> bool:
        pixels = read_grey(file, WORKING_SIDE)
        alike = np.isclose(pixels.shape[0] / pixels.shape[1], size[0] / size[1], rtol=0.03)
        if max(pixels.shape) <= (CLOSE_UP if alike else THUMBNAIL):
            return False  # unsearched, because deep shadows in a close-up can pass for a small face
        return _looks_wide(pixels, find_face(pixels))

    if scenes := [f for f, scene in zip(files, read_all(files, is_scene), strict=True) if scene]:
        message = (
            "these images are not close-ups of a face, and `like` was not cut out of photos:\n"
            + "".join(f"  {file}\n" for file in scenes)
            + "Load `like` with detect=True, so that all are cut alike. Or, here, detect=True "
            "imitates its framing (less accurate), and detect=False keeps the images whole"
        )
        if certain:
            raise ValueError(message)
        warnings.warn(message, stacklevel=3)


def _looks_wide(pixels: np.ndarray, face: np.ndarray | None) -> bool:
    # Stricter than SCENE, because one image must decide alone, with no vote.
    return max(pixels.shape) > PHOTO if face is None else area(face) < 0.75 * SCENE
