"""The faces that ship with the package."""

from importlib.resources import files

import numpy as np
from PIL import Image

from ..faces import Faces


def load_orl(size: tuple[int, int] | None = (56, 46)) -> Faces:
    """The ORL faces: 40 people, "s1" to "s40", with 10 images each.

    `size` is (height, width); None gives the full 112 x 92.
    Credit: Olivetti Research Laboratory; Samaria and Harter (1994).
    """
    with (files("facelib") / "data/orl.npz").open("rb") as file:
        images = np.load(file)["images"].reshape(400, 112, 92)
    if size is not None:
        grey = (Image.fromarray(image).convert("F") for image in images)
        images = np.array([image.resize(size[::-1], Image.Resampling.BOX) for image in grey]) / 255
    names = [f"s{person}/{shot}.pgm" for person in range(1, 41) for shot in range(1, 11)]
    return Faces(images, [name.split("/")[0] for name in names], names)
