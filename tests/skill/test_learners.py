"""Scaling, clustering and the two classifiers against scikit-learn."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.covariance import ShrunkCovariance
from sklearn.metrics import adjusted_rand_score, confusion_matrix
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from surgeme.skill.clustering import matched
from surgeme.skill.discriminant import discriminant
from surgeme.skill.features import Scaling
from surgeme.skill.mixtures import VARIANCE_FLOOR, gaussian_mixture, k_means
from surgeme.skill.svm import paper_svm


def blobs(count, groups, apart=1.5, seed=0):
    labels = np.arange(count) % groups
    return np.random.default_rng(seed).normal(size=(count, 3)) + apart * np.eye(3)[labels], labels


@pytest.mark.parametrize("groups", [2, 3])
def test_the_svm_predicts_as_scikit_learns(groups):
    (x, labels), (new, _) = blobs(60, groups), blobs(400, groups, seed=1)
    labelings = np.array([labels, np.random.default_rng(0).permutation(labels)])
    found = paper_svm(x, np.arange(60), labelings, new)
    for labeling, predicted in zip(labelings, found, strict=True):
        peer = make_pipeline(MinMaxScaler(), SVC(C=0.8, gamma=20)).fit(x, labeling)
        assert np.mean(peer.predict(new) == predicted) >= 0.99  # both stop at a tolerance


def test_the_discriminant_is_the_nearest_centre_under_a_shrunk_covariance():
    (x, labels), (new, _) = blobs(60, 3), blobs(200, 3, seed=1)
    scale = StandardScaler().fit(x)
    peer = ShrunkCovariance(shrinkage=0.5).fit(scale.transform(x))
    centres = [scale.transform(x)[labels == group].mean(axis=0) for group in range(3)]
    distances = [peer.mahalanobis(scale.transform(new) - centre) for centre in centres]
    found = discriminant(x, np.arange(60), labels[None], new)
    assert found[0].tolist() == np.argmin(distances, axis=0).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_k_means_finds_scikit_learns_optimum(seed):
    x, _ = blobs(24, 3, seed=seed)
    found, peer = k_means(x, 3), KMeans(3, n_init=30, random_state=0).fit(x)
    assert ((x - found.centres[found.labels]) ** 2).sum() <= peer.inertia_ * 1.001


def test_the_mixture_is_scikit_learns():
    x, _ = blobs(90, 2, apart=3)
    peer = GaussianMixture(
        2, covariance_type="diag", reg_covar=VARIANCE_FLOOR / 90, tol=1e-7, n_init=3, random_state=0
    ).fit(x)
    found = gaussian_mixture(x, 2)
    assert adjusted_rand_score(peer.predict(x), found.labels) == 1
    assert np.sort(found.centres, 0) == pytest.approx(np.sort(peer.means_, 0), abs=0.01)
    assert np.sort(found.variances, 0) == pytest.approx(np.sort(peer.covariances_, 0), abs=0.01)


def test_matching_is_the_best_assignment():
    clusters, *labelings = np.random.default_rng(0).integers(4, size=(6, 30))
    counts = [confusion_matrix(labels, clusters) for labels in labelings]
    best = [table[linear_sum_assignment(table, maximize=True)].sum() / 30 for table in counts]
    assert matched(clusters, np.array(labelings), 4)[0] == pytest.approx(best)


def test_only_skewed_features_are_logged_and_a_flat_one_scales_to_zero():
    even = np.linspace(1, 9, 30)
    x = np.column_stack([even, 10**even, np.full(30, 0.1)])
    scale = Scaling.standard(x)
    z = scale(x)
    assert scale.logged.tolist() == [False, True, False]
    assert z[:, 1] == pytest.approx(z[:, 0]) and z[:, 0].std() == pytest.approx(1)
    assert not z[:, 2].any() and scale.undo(z) == pytest.approx(x)
