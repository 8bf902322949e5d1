"""Turn what `evaluate` is given into a list of splits, and refuse those that would mislead."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_array, column_or_1d

from ..faces import Faces
from ..models.validation import check_labels, check_several_people
from ..models.wrappers import Labelled
from ..parameters import check_counts

TOLERATED_OVERLAP = 0.01  # published sets hold a few duplicates by accident
SPLITS_HELP = (
    "splits must be (train, test) pairs, in a list or by name, such as "
    '{"scarves": (train, test)}; train and test are Faces, or (X, y) of features and labels'
)


@dataclass(frozen=True)
class Samples:
    """Labelled rows of a pool. Selecting copies no pixels, so memory does not grow with repeats."""

    pool: np.ndarray  # images (N, h, w) or feature vectors (N, d)
    rows: np.ndarray
    labels: np.ndarray
    names: np.ndarray
    hashes: np.ndarray  # equal for equal samples, whatever their precision

    @classmethod
    def of(cls, given: Any) -> "Samples":
        if isinstance(given, Faces):
            pool, labels, names = given.images, given.labels, given.names
        elif _is_samples(given):
            pool = check_array(given[0], allow_nd=True, ensure_min_samples=0, input_name="X")
            check_labels(labels := column_or_1d(given[1]), len(pool))
            names = np.char.add("row ", np.arange(len(pool)).astype(str))
        else:
            raise ValueError(f"expected Faces or a pair (X, y), not {type(given).__name__}")
        hashes = np.array([hash(sample.astype(np.float32).tobytes()) for sample in pool])
        return cls(pool, np.arange(len(pool)), labels, names, hashes)

    @property
    def size(self) -> tuple[int, ...]:
        return self.pool.shape[1:]

    def arrays(self) -> Labelled:
        return self.pool[self.rows], self.labels

    def __getitem__(self, i: np.ndarray) -> "Samples":
        return Samples(self.pool, self.rows[i], self.labels[i], self.names[i], self.hashes[i])


class Split(NamedTuple):
    train: Samples
    test: Samples
    columns: dict[str, Any]  # those that tell it from other splits in the table


def random_splits(
    faces: Any, per_person: Any, repeats: int, seed: int, generic: Samples | None
) -> list[Split]:
    """`repeats` random splits for each number of training images."""
    sizes = [] if per_person is None else list(dict.fromkeys(np.atleast_1d(per_person).tolist()))
    if not isinstance(faces, Faces) or not sizes:
        raise ValueError("give Faces and per_person, such as per_person=[2, 4]; or give splits")
    check_counts(repeats=repeats)
    # Faces without pixels are split in the same way, and their names are their positions.
    positions, everything = Faces(np.zeros((len(faces), 1, 1)), faces.labels), Samples.of(faces)
    splits = []
    for size, repeat in product(sizes, range(repeats)):
        parts = positions.split(size, seed + repeat)
        train, test = (everything[part.names.astype(int)] for part in parts)
        splits.append(Split(train, test, {"repeat": repeat, "seed": seed + repeat}))
    _check_splits(splits, generic, "the random splits")
    return splits


def fixed_splits(given: Any, generic: Samples | None) -> list[Split]:
    """The caller's own splits: a pair, a list of pairs, or either of those for each protocol."""
    if isinstance(given, Mapping) and given:
        protocols = {name: _read_pairs(pairs) for name, pairs in given.items()}
    else:
        protocols = _separate_conditions(_read_pairs(given))
    splits = []
    for name, pairs in protocols.items():
        protocol = {} if name is None else {"protocol": name}
        for repeat, (train, test) in enumerate(pairs):
            splits.append(Split(train, test, protocol | {"repeat": repeat}))
            _check_splits(splits[-1:], generic, f"split {repeat}" if name is None else name)
    return splits


def _is_samples(given: Any) -> bool:
    if not (isinstance(given, tuple | list) and len(given) == 2):
        return isinstance(given, Faces)
    labels = given[1]
    if isinstance(labels, tuple | list):
        return all(np.isscalar(label) or label is None for label in labels)
    return hasattr(labels, "shape")


def _is_pair(given: Any) -> bool:
    return isinstance(given, tuple | list) and len(given) == 2 and all(map(_is_samples, given))


def _read_pairs(given: Any) -> list[tuple]:
    pairs = [given] if _is_pair(given) or not np.iterable(given) else list(given)
    if not pairs or not all(map(_is_pair, pairs)):
        raise ValueError(SPLITS_HELP)
    return [(Samples.of(train), Samples.of(test)) for train, test in pairs]


def _separate_conditions(pairs: list[tuple]) -> dict[Any, list[tuple]]:
    """Other queries for the same training faces are another condition, not a repeat."""
    asked: dict[bytes, dict[bytes, int]] = {}
    conditions: dict[Any, list[tuple]] = {}
    for train, test in pairs:
        numbers = asked.setdefault(train.hashes.tobytes(), {})
        number = numbers.setdefault(test.hashes.tobytes(), len(numbers) + 1)
        conditions.setdefault(f"queries {number}", []).append((train, test))
    return conditions if len(conditions) > 1 else {None: pairs}


def _check_splits(splits: list[Split], generic: Samples | None, where: str) -> None:
    """Check each split. Refuse many queries that are also training images, and name a few."""
    seen, n_queries = [], 0
    for train, test, _ in splits:
        _check_sizes_and_people(train, test, generic)
        known = train.hashes if generic is None else np.r_[train.hashes, generic.hashes]
        seen += test.names[np.isin(test.hashes, known)].tolist()
        n_queries += len(test.rows)
    names = list(dict.fromkeys(seen))
    count = f"in {where}, {len(seen)} of {n_queries} queries are also training images"
    if len(seen) > TOLERATED_OVERLAP * n_queries:
        raise ValueError(
            f"{count}, which inflates the accuracy; remove them, starting with {names[:5]}"
        )
    if seen:
        warnings.warn(f"{count}, and are kept: {names}", stacklevel=4)


def _check_sizes_and_people(train: Samples, test: Samples, generic: Samples | None) -> None:
    enrolled, asked = set(train.labels.tolist()), set(test.labels.tolist())
    if not enrolled or not asked:
        raise ValueError("a split has no training faces or no queries")
    check_several_people(np.array([*enrolled]))
    for what, other in {"queries": test, "generic faces": generic}.items():
        if other is not None and other.size != train.size:
            raise ValueError(
                f"training faces are {train.size} but {what} {other.size}; use one size"
            )
    if strangers := asked - enrolled:
        raise ValueError(
            f"no model can name {min(strangers, key=str)!r}, who has queries but no training "
            "face; enrol everyone, or drop their queries"
        )
    if generic is not None and (leaked := asked & set(generic.labels.tolist())):
        raise ValueError(
            f"generic faces must show other people than the queries, but {len(leaked)} are in "
            f"both, such as {min(leaked, key=str)!r}; drop them from generic, or relabel them if "
            "they only share a name"
        )
