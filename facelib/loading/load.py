"""The two entry points: labelled faces, and queries prepared like them."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
from tqdm import tqdm

from ..faces import Faces
from .arrays import read_arrays
from .detection import area, box_shape, cut, find_face, frame_like
from .files import LAYOUTS, AnyPath, list_images, locate
from .images import Size, UnreadableImage, choose_size, read_grey, resize
from .people import infer_labels

SAMPLE = 15  # images that settle "auto" for the whole set
THUMBNAIL = 128  # an image no longer than this is too small to be a scene
PHOTO = 320  # an image longer than this should show a face that can be found
WORKING_SIDE = 480  # photos are decoded at no less than this


def load_faces(
    path: AnyPath,
    size: Size | Literal["auto"] | None = "auto",
    detect: bool | Literal["auto"] = "auto",
    label: Callable[[Path], Any] | None = None,
    shape: Size | None = None,
    arrays: tuple[str, str] | None = None,
) -> Faces:
    """Load labelled faces from a folder of images, or from a .mat or .npz file.

    Parameters
    ----------
    path : a folder with a sub-folder per person, or with files such as ada_1.jpg; or an array file
    size : (height, width) to stretch every image to. "auto" keeps the usual proportions and
        reduces to 56 pixels high; None keeps the images as they are, if they are all alike
    detect : whether to cut the largest face out of each photo; "auto" does if most are scenes.
        Photos with no face are then left out, with a warning
    label : a function from a file's Path to its person, for other layouts
    shape : (height, width) of flattened images in an array file, unless they are square
    arrays : the names of the images and the labels in an array file that holds several
    """
    path = locate(path)
    _check_detect(detect)
    if path.is_file() and path.suffix.lower() in (".mat", ".npz"):
        if label is not None or detect is True:
            raise ValueError(f"label= and detect=True are for folders of images, not for {path}")
        images, labels = read_arrays(path, shape, arrays)
        size = choose_size(size, [images.shape[1:]])
        names = [f"{path.name}[{row}]" for row in range(len(images))]
        return Faces([resize(image, size) for image in images], labels, names)
    if not path.is_dir():
        raise ValueError(
            f"{path} is not a folder, a .mat or an .npz file; unpack an archive first, and read "
            f"a single image with load_images. {LAYOUTS}"
        )
    if shape is not None or arrays is not None:
        raise ValueError("shape= and arrays= are for .mat and .npz files; size= resizes images")
    return _load_folder(path, size, detect, label)


def _load_folder(
    folder: Path,
    size: Size | Literal["auto"] | None,
    detect: bool | Literal["auto"],
    label: Callable[[Path], Any] | None,
) -> Faces:
    files = list_images(folder)
    labels = infer_labels(files) if label is None else [label(file) for file in files]
    if None in labels:
        raise ValueError(f"label= returned None for {files[labels.index(None)]}")
    crop, shapes = _survey(files, detect)
    if crop and size is None:
        raise ValueError("faces cut out of photos differ in size; give a size, or detect=False")
    target = None if size is None else choose_size(size, shapes)
    images = _read_all(files, lambda file: (_face if crop else _whole)(file, target))
    if len({image.shape for image in images if image is not None}) > 1:
        examples = {image.shape: str(file) for file, image in zip(files, images, strict=True)}
        raise ValueError(f"size=None needs images of one size, not {examples}; give a size")
    kept = [row for row, image in enumerate(images) if image is not None]
    if not kept:
        raise ValueError(f"no face found in {folder}; detect=False keeps the images whole")
    if faceless := _faceless(files, images):
        warnings.warn(f"left out, because no face was found in:\n{faceless}", stacklevel=3)
    names = [files[row].relative_to(folder).as_posix() for row in kept]
    return Faces([images[row] for row in kept], [labels[row] for row in kept], names, crop)


def load_images(
    paths: AnyPath | Iterable[AnyPath], like: Faces, detect: bool | Literal["auto"] = "auto"
) -> np.ndarray:
    """Load queries as (n, h, w) floats in [0, 1], sized and framed as the faces in `like` are.

    `paths` is a file, a folder or a list of them; row i is the file `list_images(paths)[i]`.
    If `like` was cut out of photos, so is every query. If not, only scenes are cut, to the
    framing of `like`. `detect=True` cuts every query and `detect=False` none.
    A photo in which no face is found is an error, since the rows must match the files.
    """
    _check_detect(detect)
    if not isinstance(like, Faces):
        raise TypeError(f"like must be the Faces to match, not {type(like).__name__}")
    files = list_images(paths)
    if detect is False:
        images = _read_all(files, lambda file: _whole(file, like.size))
    elif like.cropped:
        images = _read_all(files, lambda file: _face(file, like.size))
    else:
        model = find_face(like.images.mean(axis=0, dtype=np.float32))
        images = _read_all(files, lambda file: _framed(file, like.size, model, detect is True))
    if faceless := _faceless(files, images):
        raise ValueError(
            f"no face found in:\n{faceless}\nRemove these, or crop them and pass detect=False"
        )
    return np.array(images, dtype=float)


def _survey(files: list[Path], detect: bool | Literal["auto"]) -> tuple[bool, list[Any]]:
    """From a sample: whether to cut faces out, and the shapes that would result."""
    wholes, faces, scenes, doubtful = [], [], 0, []
    for row in np.unique(np.linspace(0, len(files) - 1, SAMPLE).astype(int)):
        with suppress(UnreadableImage):  # reported later, together with any others
            pixels = read_grey(files[row], WORKING_SIDE)
            wholes.append(pixels.shape)
            if detect is False or (detect == "auto" and max(pixels.shape) <= THUMBNAIL):
                continue
            if (face := find_face(pixels)) is not None:
                faces.append([box_shape(face, pixels)[0]] * 2)
                scenes += area(face) < 0.4
            if max(pixels.shape) > PHOTO and (face is None or area(face) < 0.2):
                doubtful.append(files[row])
    crop = scenes > len(wholes) / 2 if detect == "auto" else detect
    if doubtful and not crop:
        warnings.warn(
            f"the images are kept whole, but some, such as {doubtful[0]}, may be more than a "
            "face; pass detect=True to cut faces out, or detect=False if this is right",
            stacklevel=4,
        )
    return crop, (faces if crop else wholes) or [(56, 56)]


def _whole(file: Path, size: Size | None) -> np.ndarray:
    if size is None:
        return read_grey(file)
    return resize(read_grey(file, max(WORKING_SIDE, 2 * max(size))), size)


def _face(file: Path, size: Size) -> np.ndarray | None:
    pixels = read_grey(file, WORKING_SIDE)
    face = find_face(pixels)
    return None if face is None else _cut_out(file, pixels, face, size)


def _framed(file: Path, size: Size, model: np.ndarray | None, always: bool) -> np.ndarray | None:
    """A query for images that were not cut out, and whose average face has the box `model`."""
    pixels = read_grey(file, WORKING_SIDE)
    if always or max(pixels.shape) > THUMBNAIL:
        face = find_face(pixels)
        if face is None:
            if always or (model is not None and max(pixels.shape) > PHOTO):
                return None
        elif model is None:
            if always or area(face) < 0.4:
                warnings.warn(f"{file} is kept whole: `like` shows no face to match", stacklevel=5)
        elif always or area(face) < 0.6 * area(model):
            return _cut_out(file, pixels, frame_like(face, model), size)
    return _whole(file, size)


def _cut_out(file: Path, pixels: np.ndarray, box: np.ndarray, size: Size) -> np.ndarray:
    zoom = 1.5 * max(size / box_shape(box, pixels))
    if zoom > 1:  # a small face needs more detail than the search did
        pixels = read_grey(file, zoom * min(pixels.shape))
    return cut(pixels, box, size).clip(0, 1)


def _read_all(files: list[Path], read: Callable[[Path], np.ndarray | None]) -> list[Any]:
    """Read one file at a time, so that memory follows the final size; report all failures."""
    images, failures = [], []
    for file in tqdm(files, "Loading", unit="image", delay=3, leave=False):
        try:
            images.append(read(file))
        except UnreadableImage as error:
            failures.append(f"  {error}")
    if failures:
        raise ValueError("\n".join(["cannot read these images; repair or remove them:", *failures]))
    return images


def _faceless(files: list[Path], images: list[Any]) -> str:
    return "\n".join(f"  {f}" for f, image in zip(files, images, strict=True) if image is None)


def _check_detect(detect: object) -> None:
    if not isinstance(detect, bool) and detect != "auto":
        raise ValueError(f'detect must be "auto", True or False, not {detect!r}')
