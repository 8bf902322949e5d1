"""Finding a face in a photo, and cutting it out.

A box is (left, top, right, bottom) in fractions of the image's width and height, so it
holds at any resolution.
"""

from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from .images import Size

WHOLE = np.array([0.0, 0.0, 1.0, 1.0])
# Where the face sits in a cut-out: the sides of its square box, mostly background, fall outside.
CUT_OUT = np.array([-5 / 46, 0, 51 / 46, 1])


def find_face(pixels: np.ndarray) -> np.ndarray | None:
    """The box of the largest face in (h, w) grey levels, or None."""
    # Look a little past the edges: the detector needs room around a face that fills the frame.
    shape = np.array(pixels.shape)
    view = WHOLE + np.tile(0.2 * shape.min() / shape[::-1], 2) * [-1, -1, 1, 1]
    for side in (320, 640):
        boxes = _detect(pixels, view, min(side, 2 * max(64, *shape)), minNeighbors=3)
        for box in sorted(boxes, key=area, reverse=True):
            if (refined := _refine(pixels, box)) is not None:
                return refined
    return None


def _refine(pixels: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """Look again, closely and at a fixed scale, and take the median of the windows with a face.

    This steadies the crop, which recognition depends on, and weeds out false alarms.
    """
    view = within(box, np.array([-0.3, -0.3, 1.3, 1.3]))
    windows = _detect(pixels, view, 96, scaleFactor=1.04, minNeighbors=0, minSize=(34, 34))
    return np.median(windows, axis=0) if len(windows) >= 12 else None


def _detect(pixels: np.ndarray, view: np.ndarray, side: int, **options: Any) -> np.ndarray:
    """(n, 4) boxes of faces in `view`, searched at `side` pixels along its longer edge."""
    shape = box_shape(view, pixels)
    height, width = np.ceil(shape * side / shape.max()).astype(int)
    grey = cut(pixels, view, (height, width)).round().astype(np.uint8)
    found = np.reshape(_cascade().detectMultiScale(grey, **options), (-1, 4))
    corners = np.hstack([found[:, :2], found[:, :2] + found[:, 2:]])
    return within(view, corners / [width, height, width, height])


@cache
def _cascade() -> Any:
    import cv2.data

    return cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")


def cut(pixels: np.ndarray, box: np.ndarray, size: Size) -> np.ndarray:
    """The contents of `box` at `size`; where the box leaves the image, the edge is repeated."""
    corners = box * np.tile(pixels.shape[::-1], 2)
    margin = int(max(0, *-corners[:2], *(corners[2:] - pixels.shape[::-1]))) + 1
    padded = Image.fromarray(np.pad(pixels, margin, mode="edge"))
    # Unlike averaging whole pixels, bilinear weights follow a box to a fraction of a pixel.
    return np.asarray(padded.resize(size[::-1], Image.Resampling.BILINEAR, tuple(corners + margin)))


def within(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The box `inner`, given in fractions of the box `outer`, in fractions of the image."""
    return np.tile(outer[:2], 2) + inner * np.tile(outer[2:] - outer[:2], 2)


def frame_like(face: np.ndarray, model: np.ndarray) -> np.ndarray:
    """The box in which `face` sits as the face `model` sits in its own image."""
    return within(face, (WHOLE - np.tile(model[:2], 2)) / np.tile(model[2:] - model[:2], 2))


def box_shape(box: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The (height, width) of a box in pixels."""
    return (box[2:] - box[:2])[::-1] * pixels.shape


def area(box: np.ndarray) -> float:
    """The share of the image that a box fills."""
    return float(np.prod(box[2:] - box[:2]))
