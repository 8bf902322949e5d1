"""Measure every speed target in one run, on an otherwise idle machine: `make benchmark`."""

import subprocess
import sys
import time

from benchmarks import lasso, models, recognizer, robust_pca, scale, sliders
from benchmarks.common import face_sets, print_table

TARGETS = {
    "lasso": ("the fastest of SPAMS, SPORCO, celer, scikit-learn", "2 times; no batch under 0.7"),
    "DDR-DL": ("the literal algorithm", "20 times"),
    "robust PCA": ("the faster of pyrpca and SPORCO, tuned", "3 times"),
    "default recogniser": ("OpenCV's LBPH", "2 times"),
    "a slider's move": ("", "median 0.25 s; slowest 1 s"),
    "7,000 faces": ("", "4 GB and 300 s; over 20,000 refused at once"),
    "make test": ("", "300 s"),
}


def recogniser_beside_lbph() -> dict[str, str]:
    ratios = recognizer.speed().values()
    return {"default recogniser": f"{min(ratios):.1f} to {max(ratios):.1f} times"}


def slider_moves() -> dict[str, str]:
    moves = sliders.measure()["seconds"]
    return {"a slider's move": f"median {moves.median():.2f} s; slowest {moves.max():.2f} s"}


def make_test() -> dict[str, str]:
    start = time.perf_counter()
    failed = subprocess.run(["make", "test"], stdout=subprocess.DEVNULL).returncode
    return {"make test": f"{time.perf_counter() - start:.0f} s" + (", failing" if failed else "")}


def main() -> None:
    if "Yale B" not in face_sets():
        print("FACELIB_DATA is not set, so the problems on Yale B are left out.\n", file=sys.stderr)
    measured: dict[str, str] = {}
    for part in (
        scale.main,
        lasso.main,
        models.main,
        robust_pca.main,
        recogniser_beside_lbph,
        slider_moves,
        make_test,
    ):
        measured |= part()
    print_table(
        {"work": work, "beside": peer, "target": target, "measured": measured[work]}
        for work, (peer, target) in TARGETS.items()
    )


if __name__ == "__main__":
    main()
