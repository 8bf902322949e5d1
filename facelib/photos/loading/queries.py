"""Queries from image files, sized and framed like a set of faces."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from ...faces import Faces
from . import photos
from .batch import read_each
from .detection import CUT_OUT, area, find_average_face
from .files import AnyPath, list_images
from .images import choose_size


def load_images(
    paths: AnyPath | Iterable[AnyPath], like: Faces, detect: bool | Literal["auto"] = "auto"
) -> np.ndarray:
    """Load one query from each file, sized and framed as the faces in `like` are.

    A photo with no face is an error. For group photos and albums, use `find_faces`.

    Parameters
    ----------
    paths : str, Path or a list of them
        Files or folders. Row i is the file ``list_images(paths)[i]``.
    like : Faces
        The faces to match.
    detect : bool or "auto"
        Whether to cut out the largest face; "auto" does if `like` was cut out of photos.

    Returns
    -------
    ndarray of shape (n, h, w)
        Floats in [0, 1].
    """
    photos.check_detect(detect=detect)
    _check_like(like)
    files = list_images(paths)
    if like.cropped if detect == "auto" else detect:
        framing = _framing(like)
        images, faceless = read_each(files, lambda f: photos.read_face(f, like.size, framing))
        if faceless:
            raise ValueError(f"no face found in these; remove them, or use find_faces:{faceless}")
    else:
        usual = like.size if detect == "auto" else None
        images, scenes = read_each(files, lambda f: photos.read_whole(f, like.size, usual))
        if scenes:
            _object_to_scenes(scenes, like, files)
            return load_images(files, like, detect=False)
    return np.array([images[file] for file in files])


def find_faces(paths: AnyPath | Iterable[AnyPath], like: Faces) -> tuple[np.ndarray, pd.DataFrame]:
    """Cut every face out of every photo, sized and framed as the faces in `like` are.

    Photos with no face, and unreadable ones, are named in a warning and give no row.

    Parameters
    ----------
    paths : str, Path or a list of them
        Files or folders.
    like : Faces
        The faces to match. Results are best if these were cut out of photos too.

    Returns
    -------
    images : ndarray of shape (n, h, w)
        Floats in [0, 1], photo by photo and from left to right.
    found : DataFrame
        A row for each image: ``file``, and ``box``, the face's (left, top, right, bottom) in
        the pixels of the upright photo.
    """
    _check_like(like)
    files, framing = list_images(paths), _framing(like)
    found, left_out = read_each(
        files, lambda f: photos.read_every_face(f, like.size, framing), skip_unreadable=True
    )
    if left_out:
        warnings.warn(f"these photos gave no face:{left_out}", stacklevel=2)
    images = [image for file in files for image, _ in found.get(file, [])]
    rows = [(str(file), box) for file in files for _, box in found.get(file, [])]
    return np.reshape(images, (-1, *like.size)), pd.DataFrame(rows, columns=["file", "box"])


def _framing(like: Faces) -> np.ndarray:
    """The box that the face fills in the images of `like`."""
    framing = CUT_OUT if like.cropped else find_average_face(like.images)[0]
    if framing is None:
        raise ValueError("`like` shows no face whose framing to match; load it with detect=True")
    return framing


def _object_to_scenes(scenes: str, like: Faces, queries: list[Path]) -> None:
    """An error; or a warning if `like` is itself whole scenes, in the queries' proportions."""
    message = (
        f"these images are not close-ups of a face, and `like` was not cut out:{scenes}\n"
        "Load `like` with detect=True, so that all are cut alike. Or, here, detect=True "
        "imitates its framing (less accurate), and detect=False keeps the images whole"
    )
    face = find_average_face(like.images)[0]
    close_ups = face is not None and area(face) >= photos.SCENE
    shapes, _ = photos.survey(queries, search=False)
    if close_ups or not photos.same_proportions(choose_size("auto", shapes), like.size):
        raise ValueError(message)
    warnings.warn(message, stacklevel=3)


def _check_like(like: object) -> None:
    if not isinstance(like, Faces):
        raise TypeError(f"like must be the Faces to match, not {type(like).__name__}")
