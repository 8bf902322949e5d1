"""Face recognition from very few images by dictionary learning."""

from .faces import Faces
from .loading import load_orl

__all__ = ["Faces", "load_orl"]
