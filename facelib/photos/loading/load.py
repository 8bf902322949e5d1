"""Labelled faces from a folder or a file."""

import warnings
from pathlib import Path
from typing import Literal

import numpy as np

from ...faces import Faces
from . import photos
from .arrays import load_arrays
from .batch import read_each
from .detection import CUT_OUT
from .files import LAYOUTS, AnyPath, list_images, locate
from .images import Size, SizeOption, choose_size
from .people import Label, label_files, refuse_copied_folders


def load_faces(
    path: AnyPath,
    size: SizeOption = "auto",
    detect: bool | Literal["auto"] = "auto",
    label: Label | None = None,
    shape: Size | None = None,
    arrays: tuple[str, str] | None = None,
) -> Faces:
    """Load labelled faces from a folder of images, or from a .mat or .npz file.

    Parameters
    ----------
    path : str or Path
        A folder of images, a file of arrays, or a file from `Faces.save`.
    size : (height, width), "auto" or None
        What to stretch every image to: "auto" is at most 56 pixels high; None changes nothing.
    detect : bool or "auto"
        Whether to cut the face out of each photo; "auto" does if any is a scene.
    label : callable or regular expression, optional
        A function from a file's Path to its person, or a pattern whose first group is the
        person. It is sought in the file's name or, if it holds a slash, in the path from `path`.
    shape : (height, width), optional
        Of the flattened images in an array file, unless they are square.
    arrays : (str, str), optional
        The names of the images and the labels in an array file that holds several.
    """
    path = locate(path)
    photos.check_detect(detect=detect)
    if path.is_dir():
        if shape is not None or arrays is not None:
            raise ValueError("shape= and arrays= are for .mat and .npz files; size= resizes images")
        return _load_folder(path, size, detect, label)
    if path.suffix.lower() not in (".mat", ".npz"):
        raise ValueError(
            f"{path} is not a folder, a .mat or an .npz file; unpack an archive first, and read "
            f"a single image with load_images. {LAYOUTS}"
        )
    if label is not None or detect is True:
        raise ValueError(f"label= and detect=True are for folders of images, not for {path}")
    return load_arrays(path, size, shape, arrays)


def _load_folder(
    folder: Path, size: SizeOption, detect: bool | Literal["auto"], label: Label | None
) -> Faces:
    files = list_images(folder)
    labels = dict(zip(files, label_files(files, folder, label), strict=True))
    shapes, mostly_scenes = photos.survey(files, search=detect == "auto")
    if not (crop := detect is True or mostly_scenes):
        target = None if size is None else choose_size(size, shapes)
        usual = choose_size("auto", shapes) if detect == "auto" else None
        images, scenes = read_each(files, lambda file: photos.read_whole(file, target, usual))
        crop = bool(scenes)  # faces must be framed alike, so one scene decides for all
    if crop:
        images = _cut_out_faces(files, size)
    if len(examples := {image.shape: str(file) for file, image in images.items()}) > 1:
        raise ValueError(f"size=None needs images of one size, not {examples}; give a size")
    names = [file.relative_to(folder).as_posix() for file in images]
    faces = Faces(list(images.values()), [labels[file] for file in images], names, crop)
    if label is None and len({file.parent for file in files}) > 1:
        refuse_copied_folders(faces)
    return faces


def _cut_out_faces(files: list[Path], size: SizeOption) -> dict[Path, np.ndarray]:
    if size is None:
        raise ValueError("faces cut out of photos differ in size; give a size, or detect=False")
    target = choose_size(size, [(56, 46)])
    images, left_out = read_each(files, lambda f: photos.read_face(f, target, CUT_OUT, alone=True))
    if not images:
        raise ValueError(f"no face to enrol; detect=False keeps the images whole:{left_out}")
    if left_out:
        warnings.warn(f"left out these photos; crop each to its person:{left_out}", stacklevel=4)
    return images
