"""Each model's time on ORL; DDR-DL beside chapter 02's literal code; FDDL beside dictol's."""

from functools import partial

import numpy as np
from dictol.LRSDL import LRSDL

import facelib as fl
from benchmarks.common import TUNING_SEED, face_sets, print_table, seconds
from benchmarks.scale import MODELS


def every_model() -> None:
    train, test = fl.load_orl().split(4)
    mirrored = fl.FaceRecognizer(fl.SCDL(), features="pixels")
    rows = []
    for name, model in ({"SRC": fl.SRC()} | MODELS | {"SCDL with mirrors": mirrored}).items():
        form = "images" if model is mirrored else "vectors"
        fit, _ = seconds(partial(model.fit, getattr(train, form), train.labels))
        predict, _ = seconds(partial(model.predict, getattr(test, form)))
        rows.append({"model": name, "fit (s)": fit, "240 queries (s)": predict})
    print("ORL at four images per person.\n")
    print_table(rows)


def with_dictol(train: fl.Faces, lambda1: float) -> LRSDL:
    """With no shared atoms, dictol's LRSDL is FDDL."""
    model = LRSDL(lambd=lambda1 / 2, lambd2=fl.FDDL().lambda2, k=4, k0=0)
    np.random.seed(0)  # noqa: NPY002
    model.fit(train.columns, 1 + np.arange(len(train)) // 4, iterations=fl.FDDL().max_iter)
    return model


def dictol_accuracy(model: LRSDL, train: fl.Faces, test: fl.Faces) -> float:
    return 100 * np.mean(train.people[model.predict(test.columns) - 1] == test.labels)


def fddl_beside_dictol() -> None:
    rows = []
    for name, faces in face_sets().items():
        train, test = faces.split(4, TUNING_SEED)
        tried = {x: dictol_accuracy(with_dictol(train, x), train, test) for x in (0.005, 0.02, 0.1)}
        results = []
        for seed in range(3):
            train, test = faces.split(4, seed)
            ours, model = seconds(partial(fl.FDDL(tol=0).fit, train.vectors, train.labels))
            theirs, peer = seconds(partial(with_dictol, train, max(tried, key=tried.get)))
            borrowed = fl.SRC(model.penalty).fit(peer.D.T, train.labels)
            results.append(
                {
                    "dictol's time over facelib's": theirs / ours,
                    "facelib's accuracy": 100 * model.score(test.vectors, test.labels),
                    "dictol's": dictol_accuracy(peer, train, test),
                    "dictol's atoms in SRC": 100 * borrowed.score(test.vectors, test.labels),
                }
            )
        rows.append({"set": name} | {key: np.mean([r[key] for r in results]) for key in results[0]})
    print("FDDL at four images per person, with equal iterations, over three splits.\n")
    print_table(rows)
