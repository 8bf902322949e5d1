"""Metaface learning: a small dictionary for each person."""

from dataclasses import dataclass

import numpy as np

from ..models.base import ResidualClassifier
from ..models.hybrid_fisher import learn_hybrid
from ..models.validation import Count, Positive, Weight
from ..solvers.people import blocks, owners_of


@dataclass(eq=False, repr=False)
class MetafaceSRC(ResidualClassifier):
    """SRC over metafaces (Yang, Zhang, Yang and Zhang, 2010).

    Each person's atoms minimise ‖A_k − D_kX_k‖² + λ1‖X_k‖₁, starting from the leading singular
    vectors of A_k. `dictionary_` (n, d) holds at most `atoms_per_person` of them for each person,
    and `penalty` is the lasso weight that codes a query.
    """

    lambda1: Weight = 0.1
    atoms_per_person: Count = 10
    penalty: Positive = 0.005
    max_iter: Count = 5
    tol: Weight = 1e-4

    def _learn(self, A: np.ndarray, people: np.ndarray) -> None:
        faces = (A[:, own] for own in blocks(people))
        D = [
            np.linalg.svd(A_k, full_matrices=False)[0][:, : self.atoms_per_person] for A_k in faces
        ]
        # This is the hybrid dictionary with no shared atoms and no Fisher term.
        D, *_ = self._alternate(learn_hybrid(A, people, D, A[:, :0], self.lambda1, 0))
        self._set_atoms(np.hstack(D), owners_of(D))
