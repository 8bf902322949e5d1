"""What the dictionaries of shared variation have in common."""

import warnings

import numpy as np

from ..solvers.linalg import unit_columns
from ..solvers.people import deviations
from .base import ResidualClassifier


class VariationClassifier(ResidualClassifier):
    """F is the training faces; S is learned from how they, and other people's, vary."""

    takes_generic = True

    def _learn(self, A: np.ndarray, people: np.ndarray) -> None:
        varies = np.isin(people, people[varying(deviations(A, people))])
        if varies.any():
            S = self._learn_shared(A[:, varies], np.unique(people[varies], return_inverse=True)[1])
        else:
            warn_no_variation(self)
            S, self.objective_, self.n_iter_ = None, np.zeros(1), 1
        self._set_atoms(*self._enrolled(A, people), S)

    def _learn_shared(self, G: np.ndarray, people: np.ndarray) -> np.ndarray:
        """S (d, m) from the unit columns G (d, N) of people who each have different images."""
        raise NotImplementedError


def unit_deviations(G: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A′, the deviations from each person's mean that are not zero, at unit length; and whose."""
    changes = deviations(G, people)
    kept = varying(changes)
    return unit_columns(changes[:, kept]), people[kept]


def varying(differences: np.ndarray) -> np.ndarray:
    """(N,) which columns are more than rounding error."""
    return np.linalg.norm(differences, axis=0) > 1e-6


def warn_no_variation(model: ResidualClassifier) -> None:
    warnings.warn(
        f"{type(model).__name__} leaves out its shared atoms: with one image per person there is "
        "no variation to learn; add images, or pass other people's faces as generic=",
        stacklevel=3,
    )
