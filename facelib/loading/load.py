"""The two entry points: labelled faces, and queries prepared like them."""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..faces import Faces
from .arrays import read_arrays
from .detection import CUT_OUT, area, find_face
from .files import LAYOUTS, AnyPath, list_images, locate
from .images import Size, choose_size, resize
from .people import infer_labels
from .photos import SCENE, list_faceless, read_all, read_face, read_whole, refuse_scenes, survey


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
    labels: list[Any] = infer_labels(files, folder) if label is None else list(map(label, files))
    if None in labels:
        raise ValueError(f"label= returned None for {files[labels.index(None)]}")
    crop, shapes = survey(files, detect)
    if size is None and crop:
        raise ValueError("faces cut out of photos differ in size; give a size, or detect=False")
    target = choose_size(size, shapes)
    if crop:
        images = read_all(files, lambda file: read_face(file, target))
    else:
        images = read_all(files, lambda file: read_whole(file, None if size is None else target))
    if len({image.shape for image in images if image is not None}) > 1:
        examples = {image.shape: str(file) for file, image in zip(files, images, strict=True)}
        raise ValueError(f"size=None needs images of one size, not {examples}; give a size")
    kept = [row for row, image in enumerate(images) if image is not None]
    if not kept:
        raise ValueError(f"no face found in {folder}; detect=False keeps the images whole")
    if faceless := list_faceless(files, images):
        warnings.warn(f"left out, because no face was found in:\n{faceless}", stacklevel=3)
    names = [files[row].relative_to(folder).as_posix() for row in kept]
    return Faces([images[row] for row in kept], [labels[row] for row in kept], names, crop)


def load_images(
    paths: AnyPath | Iterable[AnyPath], like: Faces, detect: bool | Literal["auto"] = "auto"
) -> np.ndarray:
    """Load queries as (n, h, w) floats in [0, 1], sized and framed as the faces in `like` are.

    `paths` is a file, a folder or a list of them; row i is the file `list_images(paths)[i]`.
    If `like` was cut out of photos, so is every query. If not, queries are kept whole and scenes
    are refused; `detect=True` cuts them to roughly the framing of `like`, and `detect=False`
    keeps anything whole. A photo with no face is an error, since the rows must match the files.
    """
    _check_detect(detect)
    if not isinstance(like, Faces):
        raise TypeError(f"like must be the Faces to match, not {type(like).__name__}")
    files = list_images(paths)
    framing = CUT_OUT if like.cropped else find_face(255 * like.images.mean(0, dtype=np.float32))
    if detect == "auto" and not like.cropped:
        refuse_scenes(files, like.size, certain=framing is not None and area(framing) >= SCENE)
    if not (like.cropped if detect == "auto" else detect):
        return np.array(read_all(files, lambda file: read_whole(file, like.size)))
    if framing is None:
        raise ValueError("`like` shows no face whose framing to match; load it with detect=True")
    images = read_all(files, lambda file: read_face(file, like.size, framing))
    if faceless := list_faceless(files, images):
        raise ValueError(f"no face found in these photos; remove them:\n{faceless}")
    return np.array(images)


def _check_detect(detect: object) -> None:
    if not isinstance(detect, bool) and detect != "auto":
        raise ValueError(f'detect must be "auto", True or False, not {detect!r}')
