import numpy as np
import pytest
from PIL import Image

from facelib.loading import load_faces, load_images

pytestmark = pytest.mark.filterwarnings("error")

ROWS = [0, 20, 40, 60]


def photo(file, *heads, size=(800, 600)):
    """Save a plain scene with each (face, height, left, top) in it."""
    scene = Image.new("L", size, 70)
    for face, height, *corner in heads:
        scene.paste(Image.fromarray(face).resize((height * 92 // 112, height)), corner)
    scene.save(file)
    return file


def likeness(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


@pytest.fixture
def scenes(tmp_path, shots):
    (tmp_path / "scenes").mkdir()
    for i, name in enumerate(["ada", "bob", "cy", "dee"]):
        photo(
            tmp_path / f"scenes/{name}.jpg", (shots[ROWS[i]], 160 + 50 * i, 130 * i, 200 - 40 * i)
        )
    return tmp_path / "scenes"


def test_scenes_are_cut_alike(scenes, tmp_path, shots):
    faces = load_faces(scenes)
    assert faces.cropped and faces.size == (56, 46)
    np.testing.assert_array_equal(load_images(scenes, like=faces), faces.images)
    for row, image in zip(ROWS, faces.images, strict=True):
        moved = photo(tmp_path / "moved.jpg", (shots[row], 400, 900, 500), size=(1600, 1200))
        assert likeness(load_images(moved, like=faces), image) > 0.9


def test_small_face_keeps_its_detail(scenes, tmp_path, shots):
    faces = load_faces(scenes, size=(112, 92))
    far = photo(tmp_path / "far.jpg", (shots[0], 300, 2000, 900), size=(4000, 3000))
    sharpness = [np.abs(np.diff(x)).mean() for x in (load_images(far, like=faces), faces.images[0])]
    assert sharpness[0] > 0.9 * sharpness[1]


def test_largest_face_wins(scenes, tmp_path, shots):
    faces = load_faces(scenes)
    heads = (shots[0], 150, 20, 20), (shots[20], 300, 280, 200), (shots[40], 180, 600, 50)
    query = load_images(photo(tmp_path / "group.jpg", *heads), like=faces)
    assert np.argmax([likeness(query, image) for image in faces.images]) == 1


def test_photos_without_a_face(scenes):
    photo(scenes / "eve.jpg")
    photo(scenes / "fay.jpg")
    with pytest.warns(UserWarning, match="(?s)no face.*eve.jpg.*fay.jpg") as caught:
        faces = load_faces(scenes)
    assert len(caught) == 1 and faces.labels.tolist() == ["ada", "bob", "cy", "dee"]
    with pytest.raises(ValueError, match="(?s)no face.*eve.jpg.*fay.jpg"):
        load_images(scenes, like=faces)


def test_no_face_anywhere(tmp_path):
    photo(tmp_path / "ada.jpg")
    photo(tmp_path / "bob.jpg")
    with pytest.warns(UserWarning, match="kept whole"):
        assert not load_faces(tmp_path).cropped
    with pytest.raises(ValueError, match="no face found"):
        load_faces(tmp_path, detect=True)


def test_close_ups_are_left_unless_asked(tmp_path, shots, orl):
    for name, row in [("ada", 0), ("bob", 20)]:
        Image.fromarray(shots[row].repeat(4, 0).repeat(4, 1)).save(tmp_path / f"{name}.png")
    faces = load_faces(tmp_path)
    assert not faces.cropped
    np.testing.assert_allclose(faces.images, orl.images[[0, 20]])
    np.testing.assert_array_equal(load_images(tmp_path, like=orl), faces.images)
    assert load_faces(tmp_path, detect=True).cropped


def test_scenes_stay_whole_if_asked(scenes):
    faces = load_faces(scenes, detect=False)
    assert not faces.cropped and faces.size == (56, 75)
    np.testing.assert_array_equal(load_images(scenes, like=faces, detect=False), faces.images)
    with pytest.warns(UserWarning, match="not close-ups"):
        np.testing.assert_array_equal(load_images(scenes, like=faces), faces.images)
    with pytest.raises(ValueError, match="differ in size"):
        load_faces(scenes, size=None)


def test_scene_as_a_query_for_close_ups(scenes, tmp_path, orl):
    for query in (scenes / "ada.jpg", photo(tmp_path / "empty.jpg")):
        with pytest.raises(ValueError, match=f"(?s)not close-ups.*{query.name}.*detect=True"):
            load_images(query, like=orl)
    assert likeness(load_images(scenes / "ada.jpg", like=orl, detect=True), orl.images[0]) > 0.7


def test_close_up_as_a_query_for_scenes(scenes, write):
    faces = load_faces(scenes)
    assert likeness(load_images(write("query.png") / "query.png", faces), faces.images[0]) > 0.9


def test_shadowed_close_ups_are_not_scenes(data, tmp_path):
    yale = load_faces(data / "yaleb_56x48.npz")[::17]
    for row, image in enumerate((255 * yale.images).astype(np.uint8)):
        Image.fromarray(image).resize((168, 192), Image.BILINEAR).save(tmp_path / f"{row}.pgm")
    assert likeness(load_images(tmp_path, like=yale), yale.images) > 0.99
