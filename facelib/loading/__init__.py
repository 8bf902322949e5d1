"""Files to `Faces`."""

from .orl import load_orl

__all__ = ["load_orl"]
