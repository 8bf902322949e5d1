import unicodedata

import numpy as np
import pytest

from facelib.loading import list_images, load_faces, load_images

LAYOUTS = [
    {"s1/2.pgm": "s1", "s1/10.pgm": "s1", "s2/1.pgm": "s2", "S3/1.pgm": "S3", "s10/1.pgm": "s10"},
    {"Ada Lovelace/IMG_0001.JPG": "Ada Lovelace", "Мария/1.png": "Мария", "张三/1.png": "张三"},
    {"20210101/1.png": "20210101", "20210102/1.png": "20210102"},
    {"ada/1.png": "ada", "ada/trip/1.png": "ada", "bob/2024/1.png": "bob", "bob/2025/1.png": "bob"},
    {"ada/test/1.png": "ada", "ada/train/1.png": "ada", "Val/images/1.png": "Val"},
    {"subject01.gif": "subject01", "subject01.happy": "subject01", "subject02.sad": "subject02"},
    {"m-001-01.pgm": "m-001", "m-001-02.pgm": "m-001", "w-001-01.pgm": "w-001"},
    {"ada_3.jpg": "ada", "ada_10.jpg": "ada", "bob_smith_1.jpg": "bob_smith"},
    {
        "Ada (2).jpg": "Ada",
        "Ada.jpg": "Ada",
        "Bob Hope (2).jpg": "Bob Hope",
        "Bob Hope.jpg": "Bob Hope",
    },
    {"ada1.jpg": "ada", "ada2.jpg": "ada", "bob1.jpg": "bob"},
    {"ada_glad.jpg": "ada", "ada_sad.jpg": "ada", "bob_glad.jpg": "bob", "bob_sad.jpg": "bob"},
    {"ada.jpg": "ada", "bob.jpg": "bob"},
    {"s1.jpg": "s1", "s2.jpg": "s2"},
    {"ada_lovelace.jpg": "ada_lovelace", "bob_smith.jpg": "bob_smith", "cy.jpg": "cy"},
]


@pytest.mark.parametrize("wrapper", ["", "archive/faces/"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_labels_and_order(write, shots, layout, wrapper):
    names = [wrapper + name for name in layout]
    faces = load_faces(write(*names), size=None)
    assert faces.labels.tolist() == list(layout.values())
    assert faces.names.tolist() == names
    np.testing.assert_array_equal(faces.images, shots[: len(names)] / 255)


@pytest.mark.parametrize(
    "names, message",
    [
        (["IMG_0001.jpg", "IMG_0002.jpg"], "'IMG'"),
        (["IMG_0001.jpg", "DSC_0002.jpg"], "camera names"),
        (["2026-05-01 10.15.00.jpg", "2026-05-02 11.00.00.jpg"], "'2026-05-01 10.15'"),
        (["20260501_101500.jpg", "20260502_101500.jpg"], "dates"),
        (["2026-05-01/1.jpg", "2026-05-02/1.jpg"], "dates"),
        (["1.jpg", "2.jpg"], "counters"),
        (["ada_1.jpg", "ada_2.jpg"], "one person only"),
        (["ada_lovelace.jpg", "ada_byron.jpg", "bob_smith.jpg"], "full names"),
        (["ada_glad.jpg", "ada_sad.jpg", "bob_1.jpg"], "full names"),
        (["1_ada.jpg", "2_ada.jpg", "1_bob.jpg"], "number or the word"),
        (["ada_1.jpg", "Ada_2.jpg", "bob_1.jpg"], "two ways"),
        (["ada_1.jpg", "ada_1 (2).jpg", "ada_2.jpg", "bob_1.jpg"], "two ways"),
        (["b01_P00A+000E+00.pgm", "b01_P00A-010E+00.pgm"], "two ways"),
        (["ada/1.jpg", "bob/1.jpg", "poster.jpg"], "poster.jpg"),
        (["staff/ada/1.jpg", "staff/bob/1.jpg", "guests/cy/1.jpg"], "inside 'staff'"),
    ],
)
def test_names_that_do_not_say_who(write, names, message):
    with pytest.raises(ValueError, match=f"(?s){message}.*a folder per person"):
        load_faces(write(*names))


def test_train_and_test_are_not_people(write):
    with pytest.raises(ValueError, match="'test', 'train'.*load each"):
        load_faces(write("train/ada/1.png", "test/ada/1.png"))


def test_label_function(write):
    folder = write("1_ada.png", "2_bob.png")
    assert load_faces(folder, label=lambda path: path.stem[2:]).labels.tolist() == ["ada", "bob"]
    with pytest.raises(ValueError, match="None for .*2_bob"):
        load_faces(folder, label=lambda path: {"1_ada": "ada"}.get(path.stem))


def test_accents_have_one_spelling(write):
    folder = write("Zoë_1.png", unicodedata.normalize("NFD", "Zoë_2.png"), "Ada_1.png")
    assert load_faces(folder).labels.tolist() == ["Ada", "Zoë", "Zoë"]


def test_links_are_followed_once(write):
    folder = write("faces/ada/1.png", "elsewhere/1.png")
    (folder / "faces/bob").symlink_to(folder / "elsewhere")
    (folder / "faces/ada/loop").symlink_to(folder / "faces")
    assert load_faces(folder / "faces").labels.tolist() == ["ada", "bob"]
    (folder / "faces/cy").symlink_to(folder / "unplugged")
    with pytest.raises(ValueError, match="faces/cy|'cy'"):
        load_faces(folder / "faces")


def test_home_folder(write, monkeypatch):
    folder = write("faces/ada.png", "faces/bob.png")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(folder))
    assert len(load_faces("~/faces")) == 2


def test_rows_of_queries_follow_list_images(write, orl):
    folder = write("2.png", "10.png", "more/1.png")
    files = list_images(folder)
    assert files == [folder / "2.png", folder / "10.png", folder / "more/1.png"]
    np.testing.assert_array_equal(load_images(folder, like=orl), orl.images[:3])
    np.testing.assert_array_equal(load_images(files[::-1], like=orl), orl.images[2::-1])
    np.testing.assert_array_equal(load_images(str(files[1]), like=orl), orl.images[1:2])


@pytest.mark.parametrize(
    "files", [["IMG_1.jpg", "IMG_2.jpg"], ["1.jpg"], ["ada.jpg", "Ada (2).jpg"]]
)
def test_a_single_newcomer_is_named_by_their_folder(write, files):
    assert load_faces(write(*(f"Ada/{file}" for file in files))).people.tolist() == ["Ada"]


@pytest.mark.parametrize("wrapper", ["photos", "faces", "DCIM", "2026-05-01"])
def test_a_wrapper_folder_is_no_newcomer(write, wrapper):
    with pytest.raises(ValueError, match="cannot tell who is who"):
        load_faces(write(f"{wrapper}/IMG_1.jpg", f"{wrapper}/IMG_2.jpg"))
