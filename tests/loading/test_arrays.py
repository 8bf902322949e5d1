import h5py
import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from facelib import load_faces, load_orl

pytestmark = pytest.mark.filterwarnings("error", "ignore:The default value for `spmatrix`")

SQUARE = (255 * load_orl(size=(32, 32)).images[::10]).round().astype(np.uint8)
FEA = SQUARE.mT.reshape(40, -1)
SHUFFLED = np.random.default_rng(0).permutation(1024)
GND = np.arange(40) // 4 + 1


def save_v73(file, variables):
    """As MATLAB does: HDF5 with the axes reversed, behind a header."""
    with h5py.File(file, "w", userblock_size=512) as hdf:
        for name, value in variables.items():
            hdf[name] = np.atleast_2d(value).T.astype(float)
            hdf[name].attrs["MATLAB_class"] = np.bytes_("double")
    with open(file, "r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


WRITERS = {
    "v4.mat": lambda file, variables: savemat(file, variables, format="4"),
    "v5.MAT": lambda file, variables: savemat(file, variables, appendmat=False),
    "v73.mat": save_v73,
    "numpy.npz": lambda file, variables: np.savez(file, **variables),
}
LAYOUTS = {
    "rows": FEA,
    "columns": FEA.T,
    "row by row": SQUARE.reshape(40, -1),
    "floats to 255": FEA.astype(float),
    "floats to 1": FEA / 255,
    "16 bits": FEA.astype(np.uint16) * 257,
    "stacked first": SQUARE,
    "stacked between": SQUARE.transpose(1, 0, 2),
    "stacked last": SQUARE.transpose(1, 2, 0),
    "one channel": SQUARE[..., None],
    "colour": np.stack([SQUARE] * 3, axis=-1).transpose(1, 2, 3, 0),
}


@pytest.fixture
def mat(tmp_path):
    def mat(**variables):
        savemat(tmp_path / "faces.mat", variables)
        return tmp_path / "faces.mat"

    return mat


@pytest.mark.parametrize(
    "name, layout",
    [(n, k) for n in WRITERS for k in LAYOUTS if n != "v4.mat" or LAYOUTS[k].ndim == 2],
)
def test_layouts(tmp_path, name, layout):
    labels = GND[None, :] if layout == "columns" else GND[:, None]
    WRITERS[name](tmp_path / name, {"fea": LAYOUTS[layout], "gnd": labels})
    faces = load_faces(tmp_path / name)
    np.testing.assert_allclose(faces.images, SQUARE / 255, atol=1e-6)
    assert faces.labels.tolist() == GND.tolist() and faces.labels.dtype.kind == "i"
    assert not faces.cropped


@pytest.mark.parametrize("axis", [0, 2])
def test_as_many_images_as_rows(mat, axis):
    faces = load_faces(mat(x=np.moveaxis(SQUARE[:32], 0, axis), y=GND[:32]))
    np.testing.assert_allclose(faces.images, SQUARE[:32] / 255)


@pytest.mark.parametrize("dtype", [str, object])
def test_text_labels(mat, dtype):
    names = ["Ada Lovelace", "Bob"] * 20
    assert load_faces(mat(x=FEA, y=np.array(names, dtype))).labels.tolist() == names


def test_cell_array_of_images_in_a_struct(mat):
    cells = np.empty(40, dtype=object)
    cells[:] = list(SQUARE)
    faces = load_faces(mat(db={"images": cells, "ids": GND}))
    np.testing.assert_allclose(faces.images, SQUARE / 255)


def test_oblong_images_need_their_shape(mat, shots, orl):
    file = mat(fea=shots[::10].mT.reshape(40, -1), gnd=GND)
    with pytest.raises(ValueError, match="faces.mat.*10304 pixels.*shape="):
        load_faces(file)
    np.testing.assert_array_equal(load_faces(file, shape=(112, 92)).images, orl.images[::10])
    with pytest.raises(ValueError, match=r"on their side; pass shape=\(112, 92\)"):
        load_faces(file, shape=(92, 112))


@pytest.mark.parametrize(
    "form", [np.array, np.transpose, csc_array, lambda H: 2 * H - 1, lambda H: H.astype(bool)]
)
@pytest.mark.parametrize("labels", [GND - 1, np.arange(40) // 2])
def test_one_hot_labels(mat, form, labels):
    H = form(np.eye(labels.max() + 1)[labels])
    assert load_faces(mat(fea=FEA, H=H)).labels.tolist() == labels.tolist()
    assert load_faces(mat(fea=FEA, H=H, gnd=GND)).labels.tolist() == GND.tolist()


@pytest.mark.parametrize("by_column", [True, False])
@pytest.mark.parametrize("shape", [(32, 32), (56, 46)])
@pytest.mark.parametrize("level", ["unit length", "dark"])
def test_dim_faces_are_read_upright_and_quietly(mat, shape, by_column, level):
    images = load_orl(size=shape).images[::10]
    images /= np.linalg.norm(images, axis=(1, 2), keepdims=True) if level != "dark" else 100
    rows = (images.mT if by_column else images).reshape(40, -1)
    faces = load_faces(mat(fea=rows, gnd=GND), shape=shape)
    np.testing.assert_allclose(faces.images, images, atol=1e-6)


@pytest.mark.parametrize("shape", [(32, 32), (56, 46)])
def test_either_order_of_flattening_is_read(mat, shape):
    images = load_orl(size=shape).images[::10]
    for order in images, images.mT:
        faces = load_faces(mat(fea=order.reshape(40, -1), gnd=GND), shape=shape)
        np.testing.assert_allclose(faces.images, images, atol=1e-6)


def test_images_that_show_no_face_are_read_in_the_formats_order_with_a_warning(mat):
    ramps = np.tile(np.linspace(0, 1, 32), (40, 32, 1))
    with pytest.warns(UserWarning, match="does not look like a face"):
        faces = load_faces(mat(fea=ramps.mT.reshape(40, -1), gnd=GND))
    np.testing.assert_allclose(faces.images, ramps, atol=1e-6)


def test_several_candidates(mat):
    file = mat(train=FEA[:30], train_ids=GND[:30], test=FEA[30:], test_ids=GND[30:])
    with pytest.raises(ValueError, match=r"arrays=\('test', 'test_ids'\) or arrays=\('train'"):
        load_faces(file)
    assert load_faces(file, arrays=("test", "test_ids")).labels.tolist() == GND[30:].tolist()
    with pytest.raises(ValueError, match=r"train \(30, 1024\).*does not name"):
        load_faces(file, arrays=("train", "test_ids"))


@pytest.mark.parametrize(
    "variables, message",
    [
        ({"fea": FEA}, r"(?s:.*)supply labels(?s:.*)fl.Faces\(images, labels\)"),
        ({"fea": FEA[:, :30] - 128.0, "gnd": GND}, "features(?s:.*)evaluate"),
        ({"fea": FEA[:, :30], "gnd": GND}, "features(?s:.*)evaluate"),
        ({"fea": FEA[:, :5], "gnd": GND}, "(?s:.*)Features(?s:.*)evaluate"),
        ({"fea": FEA[:, SHUFFLED], "gnd": GND}, "look like features(?s:.*)evaluate"),
        ({"fea": (FEA - FEA.mean()) / FEA.std(), "gnd": GND}, "not grey levels"),
        ({"fea": np.where(FEA[0, 0] == FEA, np.nan, FEA), "gnd": GND}, "NaN"),
        ({"fea": FEA, "gnd": np.where(GND == 1, np.nan, GND)}, "labels are NaN"),
    ],
)
def test_unusable_contents(mat, variables, message):
    with pytest.raises(ValueError, match=f"faces.mat.*{message}"):
        load_faces(mat(**variables))


def test_pickle_is_refused(tmp_path):
    np.savez(tmp_path / "faces.npz", images=SQUARE, labels=GND.astype(object))
    with pytest.raises(ValueError, match="faces.npz.*pickle"):
        load_faces(tmp_path / "faces.npz")


@pytest.mark.parametrize("name", WRITERS)
def test_truncated_file_is_named(tmp_path, name):
    WRITERS[name](tmp_path / name, {"fea": FEA, "gnd": GND})
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:2000])
    with pytest.raises(ValueError, match=name):
        load_faces(tmp_path / name)


def test_published_yale_b_is_upright(data):
    flattened = load_faces(data / "YaleB_32x32.mat")
    stacked = load_faces(data / "yaleb_56x48.npz", size=(32, 32))
    assert (len(flattened), len(flattened.people), flattened.labels.min()) == (2414, 38, 1)
    assert np.corrcoef(flattened.vectors.mean(0), stacked.vectors.mean(0))[0, 1] > 0.8


@pytest.mark.parametrize("kind", ["string", "categorical"])
def test_matlab_objects_never_let_another_vector_be_the_people(tmp_path, kind):
    import h5py
    import hdf5storage

    file = tmp_path / "faces.mat"
    hdf5storage.savemat(str(file), {"fea": FEA, "session": 1.0 * GND}, store_python_metadata=False)
    with h5py.File(file, "a") as archive:
        names = archive.create_dataset("names", data=np.uint32([[0xDD000000, 2, 1, 1, 1, 1]]))
        names.attrs["MATLAB_class"], names.attrs["MATLAB_object_decode"] = np.bytes_(kind), 3
    with pytest.warns(UserWarning, match="not supported|cannot import"):
        for arrays in None, ("fea", "names"):
            with pytest.raises(ValueError, match="names.*cellstr"):
                load_faces(file, arrays=arrays)
        assert len(load_faces(file, arrays=("fea", "session"))) == len(GND)
