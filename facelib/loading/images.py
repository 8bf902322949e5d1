"""One image file to grey levels, and those to a size. Levels are float32, from 0 to 255."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

Size = tuple[int, int]  # height, width
AUTO_HEIGHT = 56
MAX_PIXELS = 250_000_000


class UnreadableImage(ValueError):
    """A file that cannot be decoded; the message names it and the cause."""


@cache
def _register_heic() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener()


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Read a file's header, with Pillow's size guard lifted: it refuses some phone photos."""
    _register_heic()
    guard, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        # Given a path instead, Pillow maps a plain TIFF into memory and garbles a rotated one.
        with path.open("rb") as file, Image.open(file) as image:
            yield image
    except UnidentifiedImageError as error:
        raise UnreadableImage(f"{path}: empty, damaged or not an image") from error
    except Exception as error:  # each decoder fails in its own way
        raise UnreadableImage(f"{path}: {error}") from error
    finally:
        Image.MAX_IMAGE_PIXELS = guard


def read_grey(path: Path, side: float = np.inf) -> np.ndarray:
    """(h, w) upright pixels; large photos are reduced, keeping at least `side` pixels each way."""
    with open_image(path) as image:
        if image.width * image.height > MAX_PIXELS:
            raise ValueError(f"{image.height} x {image.width} is over 250 megapixels; reduce it")
        if image.format == "TIFF" and getattr(image, "is_animated", False):
            raise ValueError("it has several pages; save each as a file")
        if image.format in ("JPEG", "MPO") and side < min(image.size):
            image.draft("L", (int(side), int(side)))  # decodes straight to a fraction of the size
        ImageOps.exif_transpose(image, in_place=True)
        factor = max(1, int(min(image.size) / side))
        if image.mode[0] in "IF":  # more than 8 bits, which convert("L") would clip
            sixteen_bits = "16" in image.mode or (image.format, image.mode) == ("PPM", "I")
            pixels = to_levels(np.asarray(image), white=65535 if sixteen_bits else None)
            return np.asarray(Image.fromarray(pixels).reduce(factor))
        if image.has_transparency_data:  # what lies under a clear pixel is arbitrary
            image = Image.alpha_composite(
                Image.new("RGBA", image.size, "white"), image.convert("RGBA")
            )
        return np.asarray(image.convert("L").reduce(factor), dtype=np.float32)


def to_levels(pixels: np.ndarray, white: int | None = None) -> np.ndarray:
    """Scale to 0-255. Unless given, white is the first of 1, 255 and 65535 that fits."""
    if white is None:
        # Earlier resampling may have overshot black and white a little.
        low, high = float(pixels.min()), float(pixels.max())
        white = next((level for level in (1, 255, 65535) if high <= 1.25 * level), None)
        if white is None or low < -0.25 * high:
            raise ValueError(
                f"values from {low:g} to {high:g} are not grey levels; undo any centring, "
                "remove any NaN, and scale them to run from 0 to 1 or 255"
            )
    return (pixels.astype(np.float32) / (white / 255)).clip(0, 255)


def choose_size(size: Size | Literal["auto"] | None, shapes: Sequence[Sequence[float]]) -> Size:
    """The (height, width) that `size` stands for, given the images' own `shapes`."""
    if size is None:
        return round(shapes[0][0]), round(shapes[0][1])
    if isinstance(size, str) and size == "auto":
        # Medians, so that a stray thumbnail or panorama does not decide for everyone.
        height = min(AUTO_HEIGHT, round(np.median([h for h, _ in shapes])))
        return height, max(1, round(height * np.median([w / h for h, w in shapes])))
    return check_size(size, "size")


def check_size(size: Size | str, name: str) -> Size:
    """`size` as two positive integers, or an error that names the parameter."""
    pair = np.asarray(size)
    if pair.shape != (2,) or pair.dtype.kind not in "iu" or pair.min() < 1:
        raise ValueError(f"{name} must be (height, width) in pixels, like (56, 46), not {size!r}")
    return int(pair[0]), int(pair[1])


def resize(pixels: np.ndarray, size: Size) -> np.ndarray:
    """Stretch (h, w) levels to `size` by area averaging, and scale them to [0, 1]."""
    resized = Image.fromarray(pixels).resize(size[::-1], Image.Resampling.BOX)
    return (np.asarray(resized, dtype=float) / 255).clip(0, 1)
