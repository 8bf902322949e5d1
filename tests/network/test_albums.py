"""Sorting an album: the right names, corrections, and nothing lost."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import adjusted_rand_score

import facelib as fl
from facelib.photos.albums import filing, sort

pytestmark = pytest.mark.filterwarnings("error")

ADA, BOB, CY, DEE = 7, 20, 29, 36  # their numbers in ORL
SHOTS = np.uint8(255 * fl.load_orl(size=None).images).reshape(40, 10, 112, 92)
ALBUM = {
    "a.png": [ADA],
    "trip/a.png": [BOB],
    "pair.png": [CY, ADA],
    "cy.png": [CY],
    "dee.png": [DEE],
    "wall.png": [],
}


def write(file, people, shot=0, zooms=(1, 1, 1)):
    scene = Image.new("L", (200 * len(people) + 40, 240), 110)
    for place, (person, zoom) in enumerate(zip(people, zooms, strict=False)):
        head = Image.fromarray(SHOTS[person, shot]).resize((int(92 * zoom), int(112 * zoom)))
        scene.paste(head, (30 + 200 * place, 20))
    file.parent.mkdir(parents=True, exist_ok=True)
    scene.save(file)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != filing.LOG)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def names(table):
    return {
        Path(file).relative_to("album").as_posix(): list(own)
        for file, own in table.groupby("file")["name"]
    }


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for shot, (name, people) in enumerate(ALBUM.items(), 2):
        write(Path("album", name), people, shot)
    for shot in 0, 1:
        write(Path(f"family/Ada/{shot}.png"), [ADA], shot)
        write(Path(f"family/Bob/{shot}.png"), [BOB], shot)


def test_every_photo_lands_with_its_people_and_no_original_changes():
    Path("album/broken.jpg").write_bytes(b"not a photo")
    before = contents(Path())
    with pytest.warns(UserWarning, match="(?s)cannot be read.*broken.jpg"):
        table = fl.sort_photos("album", into="sorted", people="family")
    assert list(table) == ["file", "box", "name", "known"]
    assert names(table)["pair.png"] == ["unknown 1", "Ada"]
    assert table["known"].tolist() == table["name"].isin(["Ada", "Bob"]).tolist()
    expected = {
        "Ada/a.png": "a.png",
        "Ada/pair.png": "pair.png",
        "Bob/a.png": "trip/a.png",
        "no face/wall.png": "wall.png",
        "unknown 1/cy.png": "cy.png",
        "unknown 1/pair.png": "pair.png",
        "unknown 2/dee.png": "dee.png",
        "unreadable/broken.jpg": "broken.jpg",
    }
    assert contents(Path("sorted")) == {k: before[f"album/{v}"] for k, v in expected.items()}
    assert before.items() <= contents(Path()).items()


def test_with_nobody_enrolled_the_names_are_groups_and_nothing_is_written():
    before, table = contents(Path()), fl.sort_photos("album")
    truth = [person for name in names(table) for person in ALBUM[name]]
    assert adjusted_rand_score(truth, sum(names(table).values(), [])) == 1
    assert not table["known"].any() and contents(Path()) == before


@pytest.mark.parametrize("form", ["folder", "faces", "file"])
def test_one_enrolled_person_is_enough(form):
    shutil.rmtree("family/Bob")
    (faces := fl.load_faces("family")).save("family.npz")
    people = {"folder": "family", "faces": faces, "file": "family.npz"}[form]
    table = fl.sort_photos("album", people=people)
    assert table["name"][table["known"]].tolist() == ["Ada", "Ada"]


def test_close_ups_deep_grey_and_empty_albums():
    Image.fromarray(SHOTS[ADA, 5][20:, 5:-5]).resize((56, 63)).save("thumb.png")
    Image.fromarray(SHOTS[BOB, 5].astype(np.uint16) * 257).save("deep.png")
    assert fl.sort_photos(["thumb.png", "deep.png"], people="family")["name"].tolist() == [
        "Ada",
        "Bob",
    ]
    assert fl.sort_photos("album/wall.png", people="family").empty


@pytest.mark.parametrize("into", ["sorted", "again"])
def test_a_renamed_group_and_a_moved_photo_are_corrections(into):
    fl.sort_photos("album", into="sorted", people="family")
    Path("sorted/unknown 1").rename("sorted/Cy")
    Path("sorted/unknown 2/dee.png").rename("sorted/Bob/dee.png")
    write(Path("album/new.png"), [CY], 9)
    found = names(fl.sort_photos("album", into=into, people="sorted"))
    assert (found["pair.png"], found["new.png"], found["dee.png"]) == (
        ["Cy", "Ada"],
        ["Cy"],
        ["Bob"],
    )
    assert {"Cy/new.png", "Bob/dee.png"} <= contents(Path(into)).keys()


def test_a_correction_keeps_the_names_of_people_who_are_always_together():
    for shot in 3, 4:
        write(Path(f"trip/{shot}.png"), [BOB, CY, ADA], shot)
    fl.sort_photos("trip", into="sorted", people="family")
    Path("sorted/unknown 1").rename("sorted/Cy")
    assert fl.sort_photos("trip", people="sorted")["name"].tolist() == ["Bob", "Cy", "Ada"] * 2


@pytest.mark.parametrize("moved_to", ["sorted/unknown 2/pair.png", "bin.png"])
def test_a_face_taken_out_of_a_folder_stays_out(moved_to):
    fl.sort_photos("album", into="sorted", people="family")
    Path("sorted/Ada/pair.png").rename(moved_to)
    for _ in range(2):
        found = names(fl.sort_photos("album", into="sorted", people="sorted"))
        assert "Ada" not in found["pair.png"] and found["a.png"] == ["Ada"]
    assert not Path("sorted/Ada/pair.png").exists()


def test_a_guest_seen_only_beside_a_larger_face_is_enrolled_as_the_guest():
    write(Path("album/dee.png"), [ADA, DEE], 8, zooms=(1.8, 1))
    fl.sort_photos("album", into="sorted", people="family")
    Path("sorted/unknown 2").rename("sorted/Dee")
    assert names(fl.sort_photos("album", people="sorted"))["dee.png"] == ["Ada", "Dee"]


def test_a_persons_only_photo_enrols_its_large_face_and_not_the_bystander():
    write(Path("family/Cy/0.png"), [DEE, CY], zooms=(1, 1.8))
    found = names(fl.sort_photos("album", people="family"))
    assert found["cy.png"] == ["Cy"] and found["dee.png"] == ["unknown 1"]


def test_people_who_are_always_together_are_not_guessed():
    for name in "Cy", "Dee":
        for shot in 0, 1:
            write(Path(f"family/{name}/{shot}.png"), [CY, DEE], shot)
    with pytest.warns(UserWarning, match="(?s)were not enrolled.*Cy.0.png.*Dee.1.png"):
        table = fl.sort_photos("album", people="family")
    assert set(table["name"][table["known"]]) == {"Ada", "Bob"}


def test_a_second_sort_changes_nothing_and_a_better_one_removes_only_its_own_copies():
    fl.sort_photos("album", into="album/sorted")
    into = Path("album/sorted")
    first = contents(into)
    fl.sort_photos("album", into=into)
    assert contents(into) == first
    (own,) = into.glob("*/dee.png")
    own.write_bytes(b"edited")
    shutil.copy("album/a.png", into / "unknown 1/my copy.png")
    (into / "Ada").mkdir()
    (into / "Ada/a.png").write_bytes(b"mine")
    mine = {k: v for k, v in contents(into).items() if first.get(k) != v}
    fl.sort_photos("album", into=into, people="family")
    after = contents(into)
    assert (
        mine.items() <= after.items() and after["Ada/a (2).png"] == Path("album/a.png").read_bytes()
    )
    assert [path for path in after if path.endswith("/a.png")] == [
        p for p in after if p in ("Ada/a.png", "Bob/a.png")
    ]


def test_another_album_gets_groups_of_its_own():
    fl.sort_photos(["album/cy.png", "album/pair.png"], into="sorted")
    before = contents(Path("sorted"))
    assert fl.sort_photos("album/dee.png", into="sorted")["name"].tolist() == ["unknown 3"]
    assert before.items() <= contents(Path("sorted")).items()


def test_equal_file_names_are_both_kept():
    write(Path("album/trip/a.png"), [ADA], 9)
    fl.sort_photos("album", into="sorted", people="family")
    assert len({contents(Path("sorted/Ada"))[name] for name in ("a.png", "a (2).png")}) == 2


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), OSError(28, "No space left on device")])
@pytest.mark.parametrize("copies", [0, 3])
def test_a_stopped_sort_leaves_no_half_photo_and_can_be_finished(stop, copies, monkeypatch):
    fl.sort_photos("album", into="whole", people="family")
    whole, done, copy = contents(Path("whole")), [], shutil.copy2

    def copy_then_stop(source, target):
        if len(done) == copies:
            target.write_bytes(b"half")
            raise stop
        done.append(source)
        return copy(source, target)

    with monkeypatch.context() as patch, pytest.raises(type(stop)):
        patch.setattr(shutil, "copy2", copy_then_stop)
        fl.sort_photos("album", into="sorted", people="family")
    assert contents(Path("sorted")).items() < whole.items()
    fl.sort_photos("album", into="sorted", people="family")
    assert contents(Path("sorted")) == whole


@pytest.mark.parametrize("name", ["../x", "..", "/x", "a\\b", ".hidden", "a\0b"])
def test_any_name_is_one_visible_folder_inside(name):
    before, faces = set(Path().iterdir()), fl.load_faces("family")
    people = fl.Faces(faces.images[:2], np.array([name] * 2, dtype=object))
    fl.sort_photos("album/a.png", into="sorted", people=people)
    assert set(Path().iterdir()) == before | {Path("sorted")}
    assert [len(Path(path).parts) for path in contents(Path("sorted"))] == [2]
    assert len(fl.list_images("sorted")) == 1
    assert fl.sort_photos("album/a.png", people="sorted")["name"].tolist() == [name]


def test_what_cannot_be_sorted_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(sort, "read_photos", lambda files: pytest.fail("photos were read"))
    for arguments, message in [
        ({"into": "."}, "lies inside"),
        ({"into": "album/a.png"}, "is a file"),
        ({"people": "nowhere"}, "does not exist"),
        ({"stranger_rate": 5}, "stranger_rate"),
    ]:
        with pytest.raises((ValueError, OSError), match=message):
            fl.sort_photos("album", **arguments)
    monkeypatch.setattr(sort, "MAX_PHOTOS", 5)
    with pytest.raises(ValueError, match="6 photos are over the limit"):
        fl.sort_photos("album")
