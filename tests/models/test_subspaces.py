import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import facelib as fl


def test_eigenfaces_centre_to_fit_but_not_to_project(small):
    X = small.columns.T
    peer = X @ PCA(9, svd_solver="full").fit(X).components_.T
    peer /= np.linalg.norm(peer, axis=1, keepdims=True)
    np.testing.assert_allclose(abs(fl.Eigenfaces(9).fit_transform(X)), abs(peer), atol=1e-8)


def test_fisherfaces_find_scikit_learns_directions():
    faces = fl.load_orl(size=(5, 4))[:80]
    ours = fl.Fisherfaces(3, shrinkage=1e-9).fit(faces.vectors, faces.labels)
    peer = LinearDiscriminantAnalysis(solver="eigen").fit(faces.columns.T, faces.labels)
    assert subspace_angles(ours.components_.T, peer.scalings_[:, :3]).max() < 1e-5


def test_fisherfaces_refuse_one_image_per_person(small):
    with pytest.raises(ValueError, match="one image per person"):
        fl.Fisherfaces().fit(small.vectors[::10], small.labels[::10])
