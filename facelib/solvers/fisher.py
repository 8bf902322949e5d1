"""Codes under the Fisher penalty, for people who are each coded by their own atoms alone.

X is a stack (k, atoms, n) of k people's codes, and `share` = n / N is one person's part of all
the samples. With η = 1 and M repeating a person's mean code, tr S_W − tr S_B + η‖X‖² is the sum
over people of 2‖X − M‖² + share·‖M‖².
"""

import numpy as np

MAX_STEPS = 2000


def fisher_codes(
    D: np.ndarray, R: np.ndarray, X: np.ndarray, lambda1: float, lambda2: float, share: float
) -> np.ndarray:
    """Improve X to minimise ‖R − DX‖² + λ1‖X‖₁ + λ2·Fisher(X), by FISTA with restarts.

    D is (k, d, atoms) and R is (k, d, n).
    """
    G, C, n = D.mT @ D, D.mT @ R, X.shape[-1]
    fisher = lambda2 * (2 * np.eye(n) - (2 - share) / n)  # λ2·Fisher(X) = ⟨X, X·fisher⟩
    step = 1 / (np.linalg.eigvalsh(G)[:, -1, None, None] + 2 * lambda2 + 1e-12)
    limit = step * lambda1 / 2

    def cost(X: np.ndarray) -> np.ndarray:
        return (X * (G @ X + X @ fisher - 2 * C) + lambda1 * np.abs(X)).sum((1, 2), keepdims=True)

    start, ahead, run = X, X, np.zeros_like(step)
    for _ in range(MAX_STEPS):
        moved = ahead - step * (G @ ahead + ahead @ fisher - C)
        new = moved - moved.clip(-limit, limit)
        descent, momentum = new - ahead, new - X
        run = np.where((descent * momentum).sum((1, 2), keepdims=True) < 0, 0, run + 1)
        ahead, X = new + run / (run + 3) * momentum, new
        if np.abs(descent).max() < 1e-8:
            break
    return np.where(cost(X) <= cost(start), X, start)  # momentum can overshoot


def fisher_term(X: np.ndarray, share: float) -> float:
    """tr S_W − tr S_B + ‖X‖², as far as these people contribute to it."""
    M = np.broadcast_to(X.mean(axis=-1, keepdims=True), X.shape)
    return float(np.sum(2 * (X - M) ** 2 + share * M**2))
