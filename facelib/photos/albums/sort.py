"""One call that names the faces in an album, and files its photos."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

from ...faces import Faces
from ...parameters import check_rates
from ..loading.files import AnyPath, list_images, locate
from ..loading.load import load_faces
from ..loading.people import Label, label_files
from ..network.cohort import StrangerTest, directions
from ..network.embedding import embed
from . import filing
from .enrol import SAME_PERSON, Filed, find_owners
from .photo import Face, Photo, digest_of, embeddings, read_photos

MAX_PHOTOS = 10_000


def sort_photos(
    album: AnyPath | Iterable[AnyPath],
    into: AnyPath | None = None,
    people: AnyPath | Faces | None = None,
    stranger_rate: float = 0.05,
    label: Label | None = None,
) -> pd.DataFrame:
    """Name every face in an album, group the unknown ones, and copy each photo to its people.

    Parameters
    ----------
    album : str, Path or a list of them
        Files or folders, with at most 10,000 photos. They are never changed.
    into : str or Path, optional
        The folder for the copies; without it, nothing is written. Nothing in it is overwritten.
    people : str, Path or Faces, optional
        Whom to know: a folder of photos for each person, a saved file, or `Faces`. To correct a
        sort, rename a group or move a photo in `into`, and give that folder here.
    stranger_rate : float
        The share of strangers who may be taken for known people.
    label : callable or regular expression, optional
        Who is who in the folder `people`, as in `load_faces`.

    Returns
    -------
    DataFrame
        A row for each face: its ``file``; its ``box`` (left, top, right, bottom) in the upright
        photo; its ``name``, which is a person's or a group's such as "unknown 1"; and ``known``.
    """
    check_rates(stranger_rate=stranger_rate)
    target = None if into is None else Path(into).expanduser().resolve()
    files = _album_files(album, target)
    labelled: dict[Path, str] = {}
    filed: Filed = {}
    if people is not None and not isinstance(people, Faces):
        if (folder := locate(people)).is_dir():
            filed = {(name, digest): n for (_, digest, name), n in filing.read_log(folder).items()}
            labelled = _labelled(folder, label, filed)
        else:
            people = load_faces(people)
    photos, unreadable = read_photos(list(dict.fromkeys([*labelled, *files])))
    if unreadable:
        warnings.warn(f"these files cannot be read:{unreadable}", stacklevel=2)
    readable = {file: photos[file] for file in files if file in photos}
    faces = list(dict.fromkeys(face for photo in readable.values() for face in photo.faces))

    known, test = _enrol(labelled, photos, filed), None
    if isinstance(people, Faces):
        test = StrangerTest().fit(embed(people.images), people.labels.astype(str))
    elif known:
        test = StrangerTest().fit(embeddings(known), list(known.values()))
    if test and faces:
        for face, scores in zip(faces, test.scores(embeddings(faces)), strict=True):
            name = str(test.classes_[scores.argmax()])
            taken_out = face.number in filed.get((name, face.digest), [])  # or it would be known
            if scores.max() > 1 - stranger_rate and not taken_out:
                known.setdefault(face, name)  # what the folders say stands
    copies = filing.own_copies(target) if target else {}
    free_names = filing.group_names(copies, {photo.digest for photo in readable.values()})
    names = known | _group([face for face in faces if face not in known], free_names)

    rows = []
    places: filing.Places = {}
    for file, photo in readable.items():
        rows += [(str(file), face.box, names[face], face in known) for face in photo.faces]
        for name in [names[face] for face in photo.faces] or [filing.NO_FACE]:
            places[file, photo.digest, name] = [f.number for f in photo.faces if names[f] == name]
    if target:
        broken = [file for file in files if file not in photos and file.is_file()]
        places |= {(file, digest_of(file), filing.UNREADABLE): [] for file in broken}
        filing.file_photos(places, target, copies)
    return pd.DataFrame(rows, columns=["file", "box", "name", "known"]).astype({"known": bool})


def _album_files(album: AnyPath | Iterable[AnyPath], into: Path | None) -> list[Path]:
    """The album's files, less the copies of an earlier sort into a folder inside it."""
    if into and into.exists() and not into.is_dir():
        raise NotADirectoryError(f"into must be a folder, but {into} is a file")
    files = [f for f in list_images(album) if not (into and f.resolve().is_relative_to(into))]
    if not files:
        raise ValueError(f"the album lies inside {into}; sort it into another folder")
    if len(files) > MAX_PHOTOS:
        raise ValueError(
            f"{len(files):,} photos are over the limit of {MAX_PHOTOS:,}, since grouping compares "
            "every pair of faces; sort a part at a time"
        )
    return files


def _labelled(folder: Path, label: Label | None, filed: Filed) -> dict[Path, str]:
    """The name that each file bears. In a sorted album, those without a face have none."""
    files = list_images(folder)
    if label is None and (folder / filing.LOG).exists():  # its folders are the names, and no other
        inside = {file: file.relative_to(folder).parts for file in files}
        spelt = {filing.folder_for(name): name for name, _ in filed}
        names = {f: spelt.get(parts[0], parts[0]) for f, parts in inside.items() if len(parts) > 1}
    else:
        names = dict(zip(files, map(str, label_files(files, folder, label)), strict=True))
    return {f: name for f, name in names.items() if name not in (filing.NO_FACE, filing.UNREADABLE)}


def _enrol(labelled: dict[Path, str], photos: dict[Path, Photo], filed: Filed) -> dict[Face, str]:
    """The faces that the folders name. A group claims its own faces, but is not enrolled."""
    held = {file: (name, photos[file]) for file, name in labelled.items() if file in photos}
    folders: dict[str, list[Photo]] = {}
    for name, photo in sorted(set(held.values()), key=lambda pair: (pair[0], pair[1].digest)):
        folders.setdefault(name, []).append(photo)
    owners = find_owners(folders, filed)
    if unused := "".join(
        f"\n  {file}"
        for file, (name, photo) in held.items()
        if name not in map(owners.get, photo.faces) and not filing.GROUP.fullmatch(name)
    ):
        message = "these photos show no face that is clearly their person's, so were not enrolled:"
        warnings.warn(message + unused, stacklevel=3)
    return {face: name for face, name in owners.items() if not filing.GROUP.fullmatch(name)}


def _group(faces: list[Face], names: Iterator[str]) -> dict[Face, str]:
    """A name for each face's cluster under average linkage, from the largest cluster on."""
    clusters = [0] * len(faces)
    if len(faces) > 1:
        tree = linkage(directions(embeddings(faces)), "average", "cosine")
        clusters = fcluster(tree, 1 - SAME_PERSON, "distance").tolist()
    name_of = {cluster: next(names) for cluster, _ in Counter(clusters).most_common()}
    return {face: name_of[cluster] for face, cluster in zip(faces, clusters, strict=True)}
