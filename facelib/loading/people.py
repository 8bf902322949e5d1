"""Who is in each image, from the names of folders and files."""

import re
from collections import Counter
from os.path import commonpath
from pathlib import Path

from .files import EXTENSION, LAYOUTS, composed

SPLIT = re.compile(r"(train|test|val|valid|validation|gallery|probe|query)(ing|s)?(.?set)?", re.I)
# Dates, and what cameras and their owners call files and folders.
NOBODY = re.compile(
    r"(img|dsc[fn]?|pxl|image|photo|pic|picture|screenshot|frame|session)s?([\W\d_].*)?"
    r"|.*(\d{4}[-_.]\d\d[-_.]\d\d|\d\d[-_.]\d\d[-_.](19|20)\d\d|\d{8}[-_]\d{6}).*"
    r"|p\d{7}|\d{3}(apple|canon|nikon|andro|msdcf)",
    re.I,
)
COLLECTION = re.compile(
    r"(face|data|dataset|archive|camera|dcim|download|export)s?([\W\d_].*)?", re.I
)
LAST_FIELD = re.compile(r"(.+?)(?:[\s_.-]*(\(\d+\))|[\s_.-]+([^\s_.-]+))?$")


def infer_labels(files: list[Path], folder: Path) -> list[str]:
    """The person in each file, or an error if the names can be read in more than one way."""
    root = commonpath([file.parent for file in files])  # looks through wrapper folders
    paths = [Path(composed(str(file.relative_to(root)))) for file in files]
    if any(len(path.parts) > 1 for path in paths):
        return _from_folders(paths)
    stems = [EXTENSION.sub("", path.name) for path in paths]
    if Path(root) != folder and _shots_of(name := composed(Path(root).name), stems):
        return [name] * len(files)  # one newcomer, in a folder of their own
    return _from_file_names(stems)


def _shots_of(name: str, stems: list[str]) -> bool:
    """Whether `name` could be a person, and the files name nobody else."""
    if any(kind.fullmatch(name) for kind in (NOBODY, SPLIT, COLLECTION)):
        return False
    own = re.compile(rf"\d+|{re.escape(name)}[\W\d_]*", re.I)
    return all(own.fullmatch(stem) or NOBODY.fullmatch(stem) for stem in stems)


def _from_folders(paths: list[Path]) -> list[str]:
    labels = [path.parts[0] for path in paths]
    if loose := [path.name for path in paths if len(path.parts) == 1]:
        raise _unclear(labels, f"{_some(loose)} must be in a person's folder, or moved away")
    if len(splits := [name for name in set(labels) if SPLIT.fullmatch(name)]) > 1:
        raise ValueError(
            f"{_some(sorted(splits))} are parts of a data set, not people; "
            "load each with its own call of load_faces"
        )
    if any(map(NOBODY.fullmatch, set(labels))):
        raise _unclear(labels, "dates and camera folders are not people")
    # ada/2024/ is an album of Ada's, but staff/ada/ beside staff/bob/ may well be two people.
    with_own_images = {path.parts[0] for path in paths if len(path.parts) == 2}
    albums = Counter(
        top
        for top, sub in {path.parts[:2] for path in paths if path.parts[0] not in with_own_images}
        if not any(re.fullmatch(kind, sub) for kind in (NOBODY, SPLIT, r"(19|20)\d\d"))
    )
    if groups := sorted(top for top, count in albums.items() if count > 1):
        raise _unclear(
            labels,
            f"the people may be the folders inside {_some(groups)}. If so, pass "
            "label=lambda path: path.parent.name; if not, label=lambda path: path.parents[1].name",
        )
    return labels


def _from_file_names(stems: list[str]) -> list[str]:
    labels = _drop_last_field(stems)
    people = {label.casefold() for label in labels}
    if any(NOBODY.fullmatch(stem) or stem.isdecimal() for stem in stems):
        raise _unclear(labels, "dates, counters and camera names are not people")
    if len(people) == 1:
        raise _unclear(labels, 'that is one person only (if so, pass label=lambda path: "Ada")')
    beginnings = {name[: gap.start()] for name in people for gap in re.finditer(r"[\s_.-]", name)}
    if people & beginnings or len(people) < len(set(labels)):
        raise _unclear(labels, "some of these may be one person, spelled in two ways")
    return labels


def _drop_last_field(stems: list[str]) -> list[str]:
    """Drop what tells one person's shots apart, but not a surname."""
    head = {stem: LAST_FIELD.sub(r"\1", stem) for stem in stems}
    numbered = {head[stem] for stem in stems if _has_digit(stem.removeprefix(head[stem]))}
    whole = {stem for stem in stems if stem in numbered and stem[-1] != ")"}  # beside "stem (2)"
    worded = [s for s in head if s not in whole and s != head[s] and not _has_digit(s)]
    heads = Counter(head[stem] for stem in worded)
    words = Counter(stem.removeprefix(head[stem]) for stem in worded)
    if any(re.fullmatch(r"\d+[\s_.-]\D{2,}", stem) for stem in stems):
        raise _unclear(list(head.values()), "the person may be the number or the word after it")
    if len(heads) == len(worded):  # ada_lovelace, bob_smith
        if all(re.fullmatch(r"\D{2,}\d*", stem) for stem in stems):  # ada3 as well as ada_3
            return [re.sub(r"[\s_.-]*\d+$", "", stem) for stem in stems]
        whole.update(worded)
    elif 3 * len(words) > 2 * len(worded):  # words like "happy" recur; surnames seldom do
        raise _unclear(list(heads), f"{_some(worded)} may be full names of different people")
    return [stem if stem in whole else head[stem] for stem in stems]


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _some(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(map(repr, distinct[:8])) + (", ..." if len(distinct) > 8 else "")


def _unclear(labels: list[str], why: str) -> ValueError:
    return ValueError(
        f"cannot tell who is who. The labels would be {_some(labels)}, but {why}.\n{LAYOUTS}"
    )
