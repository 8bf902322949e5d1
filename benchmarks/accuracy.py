"""The DDR-DL paper's protocol, and what the shared dictionaries gain over tuned baselines."""

import time
from collections.abc import Callable

import pandas as pd

import facelib as fl
from benchmarks.common import TUNING_SEED, face_sets, print_table

BASELINES = {f"SRC {x}": fl.SRC(x) for x in (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1)} | {
    f"CRC {x}": fl.CRC(x) for x in (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
}
Split = tuple[fl.Faces, fl.Faces]


def print_summary(title: str, table: pd.DataFrame) -> None:
    print(f"{title}\n")
    print_table(fl.summarize(table).reset_index().to_dict("records"))


def paper_protocol(name: str, faces: fl.Faces) -> None:
    start = time.perf_counter()
    table = fl.evaluate(fl.paper_methods(), faces, per_person=range(2, 8), repeats=50)
    took = time.perf_counter() - start
    print_summary(f"{name}: accuracy by images per person, 50 splits ({took:.0f} s).", table)


def dimensions(name: str, faces: fl.Faces) -> None:
    tables = [
        fl.evaluate(fl.paper_methods(size), faces, per_person=4, repeats=10).assign(per_person=size)
        for size in (30, 60, 90, 120, 150)
    ]
    print_summary(f"{name}: accuracy by dimension, four per person, 10 splits.", pd.concat(tables))


def covered(faces: fl.Faces, per_person: int, seed: int) -> Split:
    """Sunglasses or a scarf on one training face of each person, and on every query."""
    train, test = faces.split(per_person, seed)
    return fl.disguise(train, per_person, 4 * seed), fl.disguise(test, 1, 4 * seed + 2)


def gains(draw: Callable[[int], Split]) -> dict[str, str]:
    """Accuracy over 10 splits, beside the baseline that does best on three other splits."""
    tuning = fl.evaluate(BASELINES, splits=[draw(TUNING_SEED + r) for r in range(3)])
    best = tuning.groupby("model")["accuracy"].mean().idxmax()
    models = {
        "best of SRC and CRC": BASELINES[best],
        "Extended SRC": fl.ExtendedSRC(),
        "perturbation": fl.PerturbationDictionary(),
        "hybrid Fisher": fl.HybridFisherDictionary(),
        "low-rank": fl.LowRankDictionary(),
        "SCDL": fl.SCDL(),
        "that baseline, mirrored": fl.FaceRecognizer(BASELINES[best], features="pixels"),
        "Extended SRC, mirrored": fl.FaceRecognizer(fl.ExtendedSRC(), features="pixels"),
        "SCDL, mirrored": fl.FaceRecognizer(fl.SCDL(), features="pixels"),
    }
    table = fl.evaluate(models, splits=[draw(repeat) for repeat in range(10)])
    return {"baseline and λ": best} | fl.summarize(table).iloc[:, 0].to_dict()


def dictionaries() -> None:
    columns = {}
    for name, faces in face_sets().items():
        for n in 2, 4:
            columns[f"{name}, {n}"] = gains(lambda seed, f=faces, n=n: f.split(n, seed))
    for n in 3, 5:
        columns[f"covered ORL, {n}"] = gains(lambda seed, n=n: covered(fl.load_orl(), n, seed))
    print("Accuracy on pixels, by set and images per person, 10 splits.\n")
    print_table(pd.DataFrame(columns).reset_index(names="model").to_dict("records"))


def main() -> None:
    dictionaries()
    for name, faces in face_sets().items():
        paper_protocol(name, faces)
        dimensions(name, faces)


if __name__ == "__main__":
    main()
