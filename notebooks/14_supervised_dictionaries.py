# ---
# jupyter:
#   jupytext:
#     cell_metadata_filter: jupyter,tags,-all
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation.jupytext_version
#     text_representation:
#       extension: .py
#       format_name: percent
#       format_version: '1.3'
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 14. Supervised dictionaries
#
# Ask K-SVD for ten atoms, and it spends them on whatever changes the most pixels: a lamp, a scarf.
# It has done just what we asked. We never told it that we care *who* is under the scarf. How can
# labels shape the atoms?
#
# **You will learn** four answers: let the labels choose the atoms, append them to the faces,
# differentiate a classifier's error through the lasso, or learn the coder itself.
#
# **You need** the lasso from [chapter 1](01_sparse_representation.ipynb), OMP and K-SVD from
# [chapter 2](02_learning_a_dictionary.ipynb), and LDA from [chapter 3](03_ddr_dl.ipynb). The chapter
# is optional. Allow about three hours. To use the sliders, choose Run ▸ Run All Cells.

# %% tags=["settings"]
from facelib import check_settings

SEED = 0
PER_PERSON = 5  # photographs of each person in the gallery
COPIES = 6  # of each photograph, under different lamps and disguises
LAMBDA1 = 0.02  # λ1, the lasso's penalty in task-driven learning
STEPS = 20  # of gradient descent

check_settings(globals(), SEED=(0, 10_000), PER_PERSON=(2, 9), COPIES=(1, 12))
check_settings(globals(), LAMBDA1=(0.0001, 1.0), STEPS=(1, 100))

# %%
from functools import cache, partial

import matplotlib.pyplot as plt
import numpy as np
from numpy.linalg import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import facelib as fl
from facelib.plots import BASELINE, BLACK, MUTED, OURS, PURPLE, RIVAL

# %% [markdown]
# Labels need plenty of examples, so we make up a richer stage. We take ten of ORL's people
# and copy each photograph six times, each time under a new lamp. A third of the copies get sunglasses,
# and a third a scarf. The probes come from other photographs. Every method may have **ten atoms**.

# %%
K = 10  # people, and atoms


def vary(faces, seed):
    images = faces.images.repeat(COPIES, axis=0)
    for first, kind in (1, "sunglasses"), (2, "scarf"):
        images[first::3] = fl.occlude(images[first::3], kind, seed=seed)
    return fl.random_light(fl.Faces(images, faces.labels.repeat(COPIES)), seed)


def stage(faces, seed, varied=True):
    """The gallery A and its people, then the probes Y and theirs. People count from 0."""
    chosen = np.random.default_rng(seed).permutation(faces.people)[:K]
    for i, part in enumerate(faces[np.isin(faces.labels, chosen)].split(PER_PERSON, seed)):
        part = part[part.labels.argsort(stable=True)]
        part = vary(part, 2 * seed + i) if varied else part
        yield from (part.columns, np.unique(part.labels, return_inverse=True)[1])


faces = fl.load_orl()
A, people, Y, truth = stage(faces, SEED)
unsupervised = fl.ksvd(A, K, 5, seed=SEED)[0]


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: a preview, made with facelib
def show_atoms(ax, D, title=""):
    reach = np.quantile(abs(D), 0.99, axis=0)  # so that a few pixels do not set the scale
    fl.plots.gallery(D.clip(-reach, reach), faces.size, columns=5, signed=True, title=title, ax=ax)


def show_rows(ax, X, ylabel, title=""):
    """The size of each entry, with a column for each probe."""
    ax.imshow(
        abs(X),
        "Blues",
        vmin=0,
        vmax=np.quantile(abs(X), 0.98),
        aspect="auto",
        interpolation="nearest",
    )
    ax.set(xticks=[], yticks=[], xlabel="probes, sorted by person", ylabel=ylabel, title=title)


title = "Without labels, atoms go to lamps and disguises; with labels, each finds one person"
fig, axes = fl.plots.panels(title, 2, 3, widths=[3, 2], heights=[1.1, 2, 2], height=7.2)
for ax in axes[0]:
    ax.remove()
top = fig.add_subplot(axes[1, 0].get_gridspec()[0, :])
samples = np.searchsorted(people, range(K)) + np.arange(K) % COPIES
fl.plots.gallery(A[:, samples], faces.size, title="the ten people", ax=top)
analysis = fl.DPL(0.01, penalty=0.001, atoms_per_person=1).fit(A.T, people).analysis_
show_atoms(axes[1, 0], unsupervised, "ten atoms learned without labels")
show_rows(axes[1, 1], fl.omp(unsupervised, Y, 5), "atom", "their codes (darker is larger)")
show_atoms(axes[2, 0], analysis.T, "ten learned with labels")
show_rows(axes[2, 1], analysis @ Y, "atom", "their codes")
plt.show()

# %% [markdown]
# The upper atoms look more like faces. But look at the codes: you could read the names off the
# staircase. Atoms learned with the help of labels form a **supervised dictionary**, and two
# dimensions are enough to see why they differ.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: two atoms for the same two people
cloud = np.random.default_rng(SEED).normal(0, [[0.8], [0.07]], (2, 2, 25)).clip(-1.7, 1.7)
cloud[:, 1] += [[0.35], [-0.35]]
fig, axes = fl.plots.panels("The atom that fits best need not tell people apart", 2, height=3.1)
best_fit = np.linalg.svd(np.hstack(cloud))[0][:, 0]
atoms = [("fit", best_fit, (-1.6, 0.08)), ("code", np.array([0, 1]), (0, 0.68))]
for ax, (name, d, spot) in zip(axes, atoms, strict=True):
    ax.axline((0, 0), d, color=BLACK, lw=1)
    for points, color, who in zip(cloud, [OURS, RIVAL], ["Ann", "Bob"], strict=True):
        fits = np.outer(d, d @ points)
        ax.plot(*np.stack([points, fits], axis=1), color=MUTED, lw=0.4)
        ax.plot(*points, "o", color=color, ms=4, mfc="white")
        ax.plot(*fits, "o", color=color, ms=4)
        ax.text(-1.8, 1.9 * points[1].mean(), who, color=color, va="center")
    ax.annotate("the atom", spot, xytext=(4, 4), textcoords="offset points")
    ax.set(title=f"the best {name}", xlabel="the lamp, from left to right", aspect="equal")
    ax.set(xlim=(-1.9, 1.9), ylim=(-0.9, 0.9), xticks=[], yticks=[])
plt.show()

# %% [markdown]
# Open dots are faces, and filled dots are their fits. On the left the fits are close, but Ann and Bob
# are hopelessly mixed. The atom on the right fits terribly and separates them perfectly. All four
# methods trade fit for separation.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: this chapter's part of the model
fl.plots.diagram("The labels now shape the atoms", identity=["atoms shaped\nby labels"], new="F")
plt.show()

# %% [markdown]
# Atoms that belong to nobody are called $D$, not $F$. They give no residual for each person, so a
# classifier reads the code. Let $X$ hold the gallery's codes, and each column of $H$ mark a face's
# person with a 1. Ridge regression, with weight $\nu$, finds $M$ with $MX \approx H$, and the largest
# entry of $Mx$ names a probe:
#
# $$
# M = HX^\top(XX^\top + \nu I)^{-1}.
# $$

# %%
NU = 0.01


def classifier(X, people):
    H = np.eye(K)[:, people]
    return np.linalg.solve(X @ X.T + NU * np.eye(len(X)), X @ H.T).T


def accuracy(scores, truth=truth):
    return 100 * np.mean(scores.argmax(axis=0) == truth)


def probe_scores(encode):
    return classifier(encode(A), people) @ encode(Y)


def least_squares(D):
    return partial(np.matmul, np.linalg.pinv(D))


print(f"K-SVD's atoms: {accuracy(probe_scores(least_squares(unsupervised))):.1f}%")

# %% [markdown]
# ## Let the labels choose: simultaneous OMP
#
# OMP picks atoms for each face separately, so two photographs of Ann may have no atom in common. The
# gentlest use of labels is to make them agree. **Simultaneous OMP** (SOMP;
# [Tropp et al., 2006](../docs/references.md#tropp2006)) finds one support for many signals, and we
# can run it class by class, on each person's faces $A_k$.
#
# Let $R_k$ hold their residuals. By chapter 2's Pythagoras, an atom $d_j$ removes $(d_j^\top r)^2$
# from each, and $\|d_j^\top R_k\|^2$ in all. So add the atom for which that is largest, refit every face
# on the support by least squares, and repeat. (Tropp et al. sum absolute values, not squares.)
#
# ### Exercise 1: write simultaneous OMP
#
# Write a function of `D`, `A_k` and `m` that returns the codes, a column for each face, after `m` choices.


# %% jupyter={"source_hidden": true} tags=["checker", "hide-input"]
# The check for exercise 1
def check_1(pursue):
    rng = np.random.default_rng(1)
    D, A_k = rng.normal(size=(12, 30)), rng.normal(size=(12, 5))
    D /= np.linalg.norm(D, axis=0)
    R, before = A_k, np.zeros(30, dtype=bool)
    for m in range(1, 6):
        X = pursue(D.copy(), A_k.copy(), m)
        assert np.shape(X) == (30, 5), "Return a row for every atom and a column for every face."
        used = np.any(X, axis=1)
        assert used.sum() == m, "All the faces must share the same m atoms."
        before[np.linalg.norm(D.T @ R, axis=1).argmax()] = True
        assert np.array_equal(used, before), "Another atom would remove more of the squared error."
        R = A_k - D @ X
        assert np.allclose(D[:, used].T @ R, 0), "Refit all the chosen weights."
    return True


# %% tags=["exercise"]
my_somp = None  # a function of D, A_k and m
fl.check(my_somp, check_1, hint="Start from your OMP. np.linalg.lstsq takes many signals at once.")


# %% jupyter={"source_hidden": true} tags=["solution", "hide-input"]
# Solution
def solution_1(D, A_k, m):
    X, support = np.zeros((D.shape[1], A_k.shape[1])), []
    for _ in range(m):
        support.append(np.linalg.norm(D.T @ (A_k - D @ X), axis=1).argmax())
        X[support] = np.linalg.lstsq(D[:, support], A_k)[0]
    return X


assert check_1(solution_1)

# %% [markdown]
# Ann's faces now agree, but nothing stops Bob's from agreeing with them. So we add a
# **discriminative term**. From everybody's residuals $R$, an atom gets a row of weights
# $z = d_j^\top R$. As in LDA, we want those to vary between people and not within them. An atom scores
#
# $$
# \frac{\|d_j^\top R_k\|^2}{\|R_k\|^2} + \gamma\,\frac{S_b(z)}{S_t(z)}.
# $$
#
# The first fraction is the share of person $k$'s residual that the atom explains. The second is the
# share of the variance of $z$ that lies between people.
#
# **Our choice.** This **supervised SOMP** is our own simple version. The people take turns to add one
# gallery face to a common support.


# %%
def supervised_somp(A, people, gamma):
    H, support = np.eye(K)[:, people], []
    averaging = H.T / H.sum(axis=1)
    R, Z = A, A.T @ A  # Z has the row z for every candidate
    for k in range(K):
        explained = norm(Z[:, people == k], axis=1) ** 2 / norm(R[:, people == k]) ** 2
        between = (Z @ averaging).var(axis=1) / (Z.var(axis=1) + 1e-12)
        merit = explained + gamma * between
        merit[support] = -np.inf
        support.append(merit.argmax())
        # Refitting takes from every residual its part along the new atom's own residual.
        new = R[:, support[-1]] / norm(R[:, support[-1]])
        z = new @ R
        R, Z = R - np.outer(new, z), Z - np.outer(z, z)
    D = A[:, support]
    assert np.allclose(R, A - D @ least_squares(D)(A)), "R is the least-squares residual"
    return D


# %% [markdown]
# **Predict.** At $\gamma = 0$, only the fit counts. Raise $\gamma$. Can ten well-chosen photographs
# give a staircase as clean as the one in the opening picture?


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Sliders: the faces that simultaneous OMP chooses
@cache
def chosen(gamma):
    D = supervised_somp(A, people, gamma)
    return D, probe_scores(least_squares(D))


def draw_chosen(gamma):
    D, scores = chosen(gamma)
    title = f"γ = {gamma:g}: the accuracy is {accuracy(scores):.0f}%"
    fig, (left, right) = fl.plots.panels(title, 2, widths=[3, 2], height=3.3)
    fl.plots.gallery(D, faces.size, columns=5, title="the chosen atoms", ax=left)
    show_rows(right, scores.clip(0), "person", "the scores Mx")
    return fig


fl.claim([round(accuracy(chosen(g)[1])) for g in (0, 0.5)] == [40, 63], "40% rises to 63%")
fl.claim(np.all((A.T @ chosen(5)[0]).argmax(axis=0) % 3 == 1), "at γ = 5, all wear sunglasses")
fl.Explorer(draw_chosen, gamma=fl.Slider("γ", "reward for separation", 0, 0.05, 5, log=True))

# %% [markdown]
# <details><summary>What happens, and why</summary>
#
# No. The term does help: the accuracy climbs from 40% to 63% at $\gamma = 0.5$. But every candidate
# is a photograph, with its own lamp and perhaps a scarf. Choosing can only go so far when the atom that
# we need is not on the menu.
#
# At $\gamma = 5$ the algorithm finds a trick: it picks only faces in sunglasses! When all the atoms wear
# the same thing, the differences between them are differences between people.
#
# </details>
#
# ## Append the labels: LC-KSVD
#
# To *move* the atoms, there is a neat trick: append each face's label to it, as if the label were a
# few more pixels. Give each person some atoms, and let each column of $Q$ mark the atoms of that face's
# person. **Label-consistent K-SVD** ([Jiang et al., 2013](../docs/references.md#jiang2013)) asks that
# the codes predict both $H$ and $Q$, through the classifier $M$ and a matrix $B$. So it adds
# $\alpha\|Q - BX\|^2$ and $\beta\|H - MX\|^2$ to $\|A - DX\|^2$. Squared errors add up when we stack
# matrices, so the three terms are one:
#
# $$
# \left\|
# \begin{bmatrix} A \\ \sqrt\alpha\,Q \\ \sqrt\beta\,H \end{bmatrix} -
# \begin{bmatrix} D \\ \sqrt\alpha\,B \\ \sqrt\beta\,M \end{bmatrix} X
# \right\|^2.
# $$
#
# This is dictionary learning on taller signals, and chapter 2's approximate K-SVD solves it unchanged.
# Afterwards we cut the atoms apart, and rescale $D$ and $M$ alike. **Our choice.** Each person's first
# atoms come from K-SVD on their faces alone, with their labels stacked below.


# %%
def unit(D):
    return D / norm(D, axis=0)


def lc_ksvd(A, people, each, m, alpha, beta, iterations=5):
    """D and M, with `each` atoms for a person; and the last codes of the tall signals."""
    owners = np.arange(K).repeat(each)

    def stacked(columns, who):
        Q, H = owners[:, None] == who, np.eye(K)[:, who]
        return np.vstack([columns, np.sqrt(alpha) * Q, np.sqrt(beta) * H])

    D = np.hstack([fl.ksvd(A[:, people == k], each, 1)[0] for k in range(K)])
    signals, tall = stacked(A, people), unit(stacked(D, owners))
    for _ in range(iterations):
        X = fl.omp(tall, signals, m)
        for j in np.flatnonzero(X.any(axis=1)):
            users = X[j] != 0
            R = signals[:, users] - tall @ X[:, users] + np.outer(tall[:, j], X[j, users])
            tall[:, j] = unit(R @ X[j, users])
            X[j, users] = tall[:, j] @ R
    lengths = norm(tall[: len(A)], axis=0)
    return tall[: len(A)] / lengths, tall[-K:] / np.sqrt(beta) / lengths, X * lengths[:, None]


small = fl.load_orl(size=(28, 23))
A_small = next(stage(small, SEED))
each = min(2, PER_PERSON * COPIES - 1)  # fewer atoms than faces
D, M, _ = lc_ksvd(A_small, people, each, 3, 0.1, 0.3)
for alpha, beta in (0.1, 0.3), (0, 0.3 + each * 0.1):
    model = fl.LCKSVD(each, 3, alpha, beta, max_iter=5, tol=0).fit(A_small.T, people)
    assert np.allclose(model.dictionary_.T, D) and np.allclose(model.coef_, M)

# %% [markdown]
# The last `for` loop hides a surprise: facelib finds the same model with $\alpha = 0$ and a larger
# $\beta$. Why? $Q$ is just $H$ with each row repeated, here once for each of a person's two atoms, so
# its term only adds $2\alpha$ to $\beta$
# ([Kviatkovsky et al., 2017](../docs/references.md#kviatkovsky2017)). LC-KSVD is the older
# **discriminative K-SVD** of [Zhang and Li (2010)](../docs/references.md#zhang2010) in disguise.
#
# There is a second surprise, and it is less pleasant. Here are ten atoms, tested on the very faces
# from which they were learned.

# %%
D, M, X = lc_ksvd(A_small, people, 1, 3, 0, 1)
peeking, blind = accuracy(M @ X, people), accuracy(M @ fl.omp(D, A_small, 3), people)
print(f"Coded with their labels: {peeking:.0f}%. Coded from their pixels alone: {blind:.0f}%.")
fl.claim(peeking > blind + 20, "the training codes lean on the labels")

# %% [markdown]
# The training codes were allowed to peek at the answer! A probe has no label to stack, so its code
# comes out differently, and $M$ has never met such codes. Could we train on the very codes that a
# probe would get?
#
# ## Differentiate through the lasso
#
# [Mairal et al. (2009)](../docs/references.md#mairal2009) learned a dictionary and a classifier
# together, with the classifier's loss inside the coding problem. A probe is then coded once for each
# label that it might have. Their later **task-driven dictionary learning**
# ([Mairal et al., 2012](../docs/references.md#mairal2012)) is simpler. Every face is coded by the
# plain lasso, just as a probe will be, and only the classifier's error counts:
#
# $$
# \begin{aligned}
# J &= \|H - MX\|^2 + \nu\|M\|^2, \\
# X &= \arg\min_X \|A - DX\|^2 + \lambda_1\|X\|_1.
# \end{aligned}
# $$
#
# One minimisation sits inside another, and $D$ reaches $J$ only through the solver. How do you
# differentiate a solver? You don't: you differentiate the equation that its answer satisfies.
#
# Take one face $y$, with code $x$ and residual $r = y - Dx$. A small change $\Delta D$ almost never
# alters the support or the signs. Let $D_+$ and $x_+$ be the atoms and weights in use. On those, the
# lasso's objective is smooth, and its gradient is zero:
#
# $$
# D_+^\top(y - D_+x_+) = \tfrac12\lambda_1\operatorname{sign}(x_+).
# $$
#
# The right side stays put, so the changes on the left must cancel:
#
# $$
# D_+^\top D_+\,\Delta x_+ = \Delta D_+^\top r - D_+^\top \Delta D_+\,x_+.
# $$
#
# With the face's label $h$, a column of $H$, the gradient of $J$ in its code is
# $g = 2M^\top(Mx - h)$. So $\Delta J = g_+^\top\Delta x_+$. Solving for $\Delta x_+$ anew for every
# pixel of every atom would be slow. Instead we solve once,
#
# $$
# v_+ = (D_+^\top D_+)^{-1}g_+,
# $$
#
# and put zeros in the rest of $v$. Multiplying the equation for $\Delta x_+$ by $v_+^\top$ turns its left
# side into $\Delta J$, so $\Delta J = r^\top\Delta D\,v - (Dv)^\top\Delta D\,x$. The gradient collects
# what multiplies each entry of $\Delta D$:
#
# $$
# \nabla_D J = r\,v^\top - Dv\,x^\top.
# $$
#
# This is **implicit differentiation**.
#
# ### Exercise 2: the gradient through the lasso
#
# Write a function of `D`, `y`, `x` and `g` that returns one face's gradient, shaped like `D`.


# %% jupyter={"source_hidden": true} tags=["checker", "hide-input"]
# The check for exercise 2
def check_2(gradient):
    rng = np.random.default_rng(2)
    D, y, g = rng.normal(size=(8, 6)), rng.normal(size=8), rng.normal(size=6)
    x = fl.lasso(D, y, 2)
    found = gradient(D.copy(), y.copy(), x.copy(), g.copy())
    assert np.shape(found) == (8, 6), "Return one number for each entry of D."
    assert np.allclose(np.asarray(found)[:, x == 0], 0), "An unused atom has no gradient."
    nudges = 1e-5 * np.eye(48).reshape(48, 8, 6)
    slopes = [g @ (fl.lasso(D + step, y, 2) - fl.lasso(D - step, y, 2)) / 2e-5 for step in nudges]
    assert np.allclose(np.ravel(found), slopes, atol=1e-5), "Check both terms, and their signs."
    return True


# %% tags=["exercise"]
my_gradient = None  # a function of D, y, x and g
fl.check(my_gradient, check_2, hint="Solve for v on the support, x != 0, and use np.outer twice.")


# %% jupyter={"source_hidden": true} tags=["solution", "hide-input"]
# Solution
def solution_2(D, y, x, g):
    used, v = x != 0, np.zeros(len(x))
    v[used] = np.linalg.solve(D[:, used].T @ D[:, used], g[used])
    return np.outer(y - D @ x, v) - np.outer(D @ v, x)


assert check_2(solution_2)


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# The chapter's own task_loss: J, and its gradient summed over all the faces
def task_loss(D, A, people, lambda1):
    X = fl.lasso(D, A, lambda1)
    M = classifier(X, people)
    misses, used = M @ X - np.eye(K)[:, people], X.T != 0
    # One system for each face. Rows of the identity keep v at zero off the support.
    grams = np.where(used[:, :, None] & used[:, None], D.T @ D, np.eye(len(X)))
    V = np.linalg.solve(grams, (used * (2 * misses.T @ M))[..., None])[..., 0].T
    return norm(misses) ** 2 + NU * norm(M) ** 2, A @ V.T - D @ (X @ V.T + V @ X.T)


# %% [markdown]
# Our `task_loss`, folded above, returns $J$ and the sum of all the faces' gradients. It always uses
# the best $M$. That $M$ moves with $D$, but $J$ is flat in $M$ at its minimum, so the move adds nothing.
#
# Never trust a gradient that you have not checked. **Finite differences** nudge $D$ both ways along
# some direction, run the whole computation again, and measure the slope.

# %%
loss = partial(task_loss, A=A, people=people, lambda1=LAMBDA1)
gradient, rng = loss(unsupervised)[1], np.random.default_rng(SEED)
for direction in rng.normal(size=(3, *unsupervised.shape)):
    up, down = (loss(unsupervised + step * direction)[0] for step in (1e-8, -1e-8))
    derived, measured = np.sum(gradient * direction), (up - down) / 2e-8
    print(f"derived {derived:8.2f}, measured {measured:8.2f}")
    assert np.isclose(derived, measured, rtol=0.01, atol=0.01), "the gradient is right"

# %% [markdown]
# Now we walk downhill from K-SVD's atoms, keeping them at unit length. Each step has some
# **momentum**: it keeps most of the last step, which smooths out zigzags. **Our choice.** The paper
# takes a few faces at a time, and adds a ridge term to the lasso so that $D_+^\top D_+$ stays
# invertible. Ten atoms and a few hundred faces need neither.


# %%
def task_driven(D, A, people, lambda1):
    history, velocity = [D], 0
    for _ in range(STEPS):
        gradient = task_loss(D, A, people, lambda1)[1]
        gradient -= D * np.sum(D * gradient, axis=0)  # keep the part that turns the atoms
        velocity = 0.8 * velocity + 0.1 * gradient / (norm(gradient) + 1e-12)
        D = unit(D - velocity)
        history.append(D)
    return history


# %% [markdown]
# **Predict.** Play the steps from 0. As the accuracy rises, will the atoms rebuild a probe better or
# worse?


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Sliders: gradient descent on the atoms
@cache
def descent(lambda1):
    return task_driven(unsupervised, A, people, lambda1)


@cache
def after(step, lambda1):
    D = descent(lambda1)[step]
    X, codes = np.split(fl.lasso(D, np.hstack([A, Y]), lambda1), [len(people)], axis=1)
    return D, codes, classifier(X, people) @ codes, norm(Y - D @ codes) ** 2 / len(truth)


def draw_descent(step, lambda1):
    D, codes, scores, missed = after(step, lambda1)
    title = f"Step {step}: the accuracy is {accuracy(scores):.0f}%, and the fit misses {missed:.0%} of a probe"
    fig, (left, right) = fl.plots.panels(title, 2, widths=[3, 2], height=3.3)
    show_atoms(
        left, D, f"the atoms; a code uses {np.count_nonzero(codes) / len(truth):.1f} of them"
    )
    show_rows(right, scores.clip(0), "person", "the scores Mx")
    return fig


first, last = after(0, LAMBDA1), after(STEPS, LAMBDA1)
fl.claim([round(accuracy(at[2])) for at in (first, last)] == [37, 76], "37% rises to 76%")
fl.claim([round(at[3], 2) for at in (first, last)] == [0.06, 0.12], "the fit misses 6%, then 12%")
fl.claim(np.mean(last[1] != 0) > 0.9, "the codes end up dense")
sparser = after(STEPS, 0.5)
fl.claim(np.mean(sparser[1] != 0) < 0.8, "a large λ1 keeps the codes sparser")
fl.claim(accuracy(sparser[2]) < accuracy(last[2]), "a large λ1 costs accuracy")
fl.Explorer(
    draw_descent,
    step=fl.Player("step", "of gradient descent", STEPS, STEPS),
    lambda1=fl.Slider("λ1", "sparsity of the codes", LAMBDA1, 0.02, 0.5, log=True),
)

# %% [markdown]
# <details><summary>What happens, and why</summary>
#
# Worse. The accuracy doubles, from 37% (K-SVD's atoms, now coded by the lasso)
# to 76%. So does the error of the fit, from 6% to 12%.
# Nothing in $J$ asks for a good picture, so the atoms take on the edges of hair, brows and glasses.
#
# Nothing in $J$ rewards sparsity either, and the codes come to use nearly all ten atoms. A much larger
# $\lambda_1$ keeps them sparser, and costs accuracy.
#
# </details>
#
# ## Learn the coder: dictionary pairs
#
# If the atoms are only there to produce a code, why run a solver at all? In the **dictionary pair
# learning** (DPL) of [Gu et al. (2014)](../docs/references.md#gu2014), person $k$ has two matrices.
# The **analysis dictionary** $\Omega_k$ turns a probe into a code, the **synthesis dictionary** $F_k$
# turns it back into a face, and the least $\|y - F_k\Omega_ky\|^2$ wins. Stack the $\Omega_k$ into
# $\Omega$, and $\Omega Y$ is our opening staircase.
#
# We want $F_k\Omega_kA_k \approx A_k$, but $\Omega_kA_- \approx 0$ for everyone else's faces $A_-$.
# A product of two unknowns is awkward, so we make the codes $X_k$ a third. Each person then has a
# separate problem, with unit atoms:
#
# $$
# \begin{aligned}
# J ={} & \|A_k - F_kX_k\|^2 + \alpha\|\Omega_kA_k - X_k\|^2 \\
# & + \beta\|\Omega_kA_-\|^2 + \lambda\|\Omega_k\|^2.
# \end{aligned}
# $$
#
# The codes should rebuild the faces, and $\Omega_k$ should predict them, ignore other people and stay
# small. $J$ is quadratic in $X_k$ and in $\Omega_k$. Its gradients, halved, are
#
# $$
# \begin{aligned}
# & F_k^\top(F_kX_k - A_k) + \alpha(X_k - \Omega_kA_k), \\
# & \alpha(\Omega_kA_k - X_k)A_k^\top + \beta\Omega_kA_-A_-^\top + \lambda\Omega_k,
# \end{aligned}
# $$
#
# and setting each to zero gives
#
# $$
# \begin{aligned}
# X_k &= (F_k^\top F_k + \alpha I)^{-1}(F_k^\top + \alpha\Omega_k)A_k, \\
# \Omega_k &= X_k\Phi_k, \\
# \Phi_k &= \alpha A_k^\top(\alpha A_kA_k^\top + \beta A_-A_-^\top + \lambda I)^{-1}.
# \end{aligned}
# $$
#
# $\Phi_k$ depends only on the faces, so we compute it once. The atoms appear only in the first term,
# and get chapter 2's update, $d_j = Rz^\top / \|Rz^\top\|$. **Our choice.** We start from the faces
# and move one atom at a time; Gu et al. start at random, and move all together.


# %%
def learn_pair(A_k, others, each, alpha, beta, penalty, iterations=20):
    scatter = alpha * A_k @ A_k.T + beta * others @ others.T + penalty * np.eye(len(A_k))
    Phi = alpha * np.linalg.solve(scatter, A_k).T
    F, Omega = A_k[:, :each].copy(), Phi[:each]
    for _ in range(iterations):
        X = np.linalg.solve(F.T @ F + alpha * np.eye(each), (F.T + alpha * Omega) @ A_k)
        for j, z in enumerate(X):
            F[:, j] = unit((A_k - F @ X + np.outer(F[:, j], z)) @ z)
        Omega = X @ Phi
    return F, Omega


dpl = fl.DPL(atoms_per_person=2, tol=0).fit(A_small.T, people)
weights = dpl.tau, dpl.lambda1, dpl.penalty  # α, β and λ
F, Omega = learn_pair(A_small[:, people == 0], A_small[:, people != 0], 2, *weights)
assert np.allclose(F.T, dpl.dictionary_[:2], atol=1e-6)
assert np.allclose(Omega, dpl.analysis_[:2], atol=1e-6)

# %% [markdown]
# **Predict.** Only the weight $\beta$ tells a person's atoms that other people exist. What becomes of
# the staircase, and of the atoms, when you turn $\beta$ right down?


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Sliders: the analysis atoms of DPL
basis, coordinates = np.linalg.qr(A)  # all that is learned lies in the span of the gallery


@cache
def pairs(beta):
    model = fl.DPL(beta, penalty=0.001, atoms_per_person=1).fit(coordinates.T, people)
    Omega, F = model.analysis_ @ basis.T, basis @ model.dictionary_.T
    X = Omega @ Y
    return Omega, X, accuracy(2 * X * (F.T @ Y) - X**2)  # 1 − ‖y − F_k x_k‖², for one unit atom


def draw_pairs(beta):
    Omega, X, score = pairs(beta)
    title = f"β = {beta:g}: the accuracy is {score:.0f}%"
    fig, (left, right) = fl.plots.panels(title, 2, widths=[3, 2], height=3.3)
    show_atoms(left, Omega.T, "the analysis atoms, one for each person")
    show_rows(right, X, "atom", "the codes Ωy")
    return fig


fl.claim(pairs(0.01)[2] > pairs(1e-5)[2] + 30, "without β, the accuracy collapses")
fl.Explorer(draw_pairs, beta=fl.Slider("β", "silence for other people", 0.01, 1e-5, 0.1, log=True))

# %% [markdown]
# <details><summary>What happens, and why</summary>
#
# The staircase fades, and the atoms turn into faces. Each then only has to respond to its owner, and
# any face looks enough like any other to set it off.
#
# As $\beta$ grows, the atom learns to cancel the nine other people, and their lamps and scarves with
# them. What remains is its owner's alone.
#
# </details>
#
# ## The contest
#
# So far we have been unfair to K-SVD. Its codes may hold the names in a form that our linear $M$ cannot
# read. So every dictionary now gets the best of four classifiers, built from LDA, the nearest
# neighbour and a support vector machine (SVM) with curved boundaries. We choose the classifier and each
# method's main weight on two seeds, and score on ten others, at half the resolution.
#
# PCA joins in, since no ten atoms fit better. Task-driven atoms code by the lasso, and DPL by its ten
# rows of $\Omega$. The rest use least squares, since ten atoms leave little room for sparsity.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# The contestants, and their tuning
CLASSIFIERS = [
    LDA(),
    make_pipeline(LDA(), KNeighborsClassifier(1)),
    make_pipeline(LDA(), SVC(C=10)),
    make_pipeline(StandardScaler(), SVC(C=10)),
]


def pca_coder(A, people, count):
    return least_squares(A @ np.linalg.eigh(A.T @ A)[1][:, -count:])


def task_coder(A, people, lambda1):
    D = task_driven(fl.ksvd(A, K, 3, max_iter=3)[0], A, people, lambda1)[-1]
    return partial(fl.lasso, D, penalty=lambda1)


def lc_coder(A, people, beta):
    return least_squares(fl.LCKSVD(1, 3, 0, beta).fit(A.T, people).dictionary_.T)


def pair_coder(A, people, beta):
    model = fl.DPL(beta, penalty=0.001, atoms_per_person=1).fit(A.T, people)
    return partial(np.matmul, model.analysis_)


CODERS = {  # how to learn each, and the grid of its weight
    "K-SVD": (lambda A, people, m: least_squares(fl.ksvd(A, K, m)[0]), [2, 5, K]),
    "PCA": (pca_coder, [K]),
    "supervised SOMP": (lambda *task: least_squares(supervised_somp(*task)), [0.1, 0.5, 2]),
    "LC-KSVD": (lc_coder, [0.03, 0.3, 3]),
    "task-driven": (task_coder, [0.002, 0.02, 0.2]),
    "DPL": (pair_coder, [0.001, 0.01, 0.1]),
    "PCA, 40 atoms": (pca_coder, [40]),
}
WHOLE = {  # these keep the whole gallery
    "SRC, all faces": [fl.SRC(penalty) for penalty in (0.001, 0.01, 0.1)],
    "LDA+SRC, all faces": [
        make_pipeline(fl.Fisherfaces(shrinkage=shrinkage), fl.SRC(penalty))
        for shrinkage in (0.1, 1, 10)
        for penalty in (0.03, 0.3)
    ],
}


def scores_of(learn, weight, models, stages):
    """The accuracy of each model (a column) on each stage (a row)."""
    rows = []
    for A, people, Y, truth in stages:
        X, codes = map(learn(A, people, weight), (A, Y)) if learn else (A, Y)
        rows.append([100 * m.fit(X.T, people).score(codes.T, truth) for m in models])
    return np.array(rows)


def tuned(learn, grid, models, spare, stages):
    tried = np.array([scores_of(learn, weight, models, spare).mean(axis=0) for weight in grid])
    i, j = np.unravel_index(tried.round(6).argmax(), tried.shape)
    return scores_of(learn, grid[i], [models[j]], stages)[:, 0]


def contest(varied, title):
    spare = [list(stage(small, SEED + seed, varied)) for seed in (100, 101)]
    stages = [list(stage(small, SEED + seed, varied)) for seed in range(10)]
    results = {name: tuned(*way, CLASSIFIERS, spare, stages) for name, way in CODERS.items()}
    results |= {name: tuned(None, [0], models, spare, stages) for name, models in WHOLE.items()}
    scores = np.array(list(results.values()))
    means = scores.mean(axis=1)
    ax = fl.plots.bars(
        list(results),
        means,
        scores.std(axis=1),
        colors=[MUTED] * 2 + [OURS] * 4 + [MUTED, BASELINE, PURPLE],
        fmt=".1f",
        xlim=(0, 100),
        xlabel="accuracy (%), mean ± standard deviation; above the line, ten atoms",
        title=title.format(means[:2].max(), means[2:6].max()),
    )
    ax.axhline(5.5, color=BLACK, lw=1)
    plt.show()
    return scores


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the contest under lamps and disguises
staged = contest(True, "Ten atoms reach {:.1f}% without labels, and {:.1f}% with them")
ksvd, pca, somp, lc, task, pair, wide, *whole = staged.mean(axis=1)
leads = np.array([somp, lc, task, pair]) - max(ksvd, pca)
fl.claim(np.allclose(leads, [1.0, 8.7, 11.6, 16.5], atol=0.1), "the leads over PCA")
fl.claim(np.all(staged[3:6] > staged[:2].max(axis=0)), "three methods win on every seed")
fl.claim(task < min(wide, *whole) and abs(pair - max(wide, *whole)) < 1.5, "only DPL keeps up")

# %% [markdown]
# Merely choosing atoms draws level with PCA. Moving them pays: LC-KSVD beats PCA by 8.7 points,
# task-driven learning by 11.6 and DPL by 16.5, and each wins on all ten seeds. No classifier can
# recover what the code has already thrown away.
#
# Now look below the line. Give PCA forty atoms, room for the lamps *and* the people, and it passes all
# but DPL. So does plain SRC, with its 300 faces. What the labels buy is a small model.
#
# ## Does it help on plain ORL?

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Figure: the same people, with no copies, lamps or disguises
plain = contest(
    False, "On plain ORL, ten atoms reach {:.1f}% without labels, and {:.1f}% with them"
)
fl.claim(np.ptp(plain.mean(axis=1)).round(1) <= 2, "all the methods lie within two points")

# %% [markdown]
# Hardly: all nine lie within two points, far less than the seeds differ. With no lamps or scarves,
# the largest differences between these images are the differences between the people. The atoms that
# fit best already tell them apart.
#
# ## Where DDR-DL stands
#
# [Li's](../docs/references.md#li) introduction describes three of these ideas: discriminative K-SVD,
# a dictionary learned with a classifier, and a supervised simultaneous OMP. (Its reference numbers
# lead elsewhere; our guess for the last is
# [Rodriguez and Sapiro, 2008](../docs/references.md#rodriguez2008).) The methods of this chapter learn
# atoms in a fixed space. DDR-DL's point is to learn that space too.
#
# Its pieces should now look familiar. Giving each person their own atoms is SOMP's shared support,
# fixed in advance. The $\lambda_2$ term makes one person's codes alike, as LC-KSVD's $Q$ does. The
# reward $\gamma_2$ for between-class scatter is a discriminative term, but it acts on the projection.
# And $P$, like $\Omega$, is a learned matrix that can be blind to a lamp. Chapter 3 found the same
# rule as we did: the labels earn their keep when atoms and dimensions are scarce.
#
# ## Summary
#
# | method | where the labels enter | a probe's code | in facelib |
# |---|---|---|---|
# | supervised SOMP | the choice of atoms | least squares | |
# | LC-KSVD | stacked below the faces | OMP; in facelib, the lasso | `LCKSVD` |
# | task-driven | the gradient through the lasso | the lasso | |
# | DPL | other people's codes, pushed to 0 | one product, $\Omega y$ | `DPL` |
#
# ## One more exercise
#
# ### Exercise 3: a gradient checker
#
# Write a function of `f` and `D` that returns the slope of `f(D)` in every entry of `D`, by finite
# differences. The check's `f` is sharply curved, so nudge both ways, by about $10^{-7}$.


# %% jupyter={"source_hidden": true} tags=["checker", "hide-input"]
# The check for exercise 3
def check_3(slopes):
    D = np.random.default_rng(3).uniform(-1, 1, (3, 2))
    found = slopes(lambda D: np.sum(np.sin(100 * D)) + D[0, 0] * D[2, 1], D.copy())
    assert np.shape(found) == (3, 2), "Return one slope for each entry of D."
    exact = 100 * np.cos(100 * D)
    exact[0, 0], exact[2, 1] = exact[0, 0] + D[2, 1], exact[2, 1] + D[0, 0]
    assert np.allclose(found, exact, atol=1), "Nudge one entry at a time, and by very little."
    assert np.allclose(found, exact, rtol=0, atol=1e-6), "Close. Nudge both ways, by about 1e-7."
    return True


# %% tags=["exercise"]
my_slopes = None  # a function of f and D
fl.check(my_slopes, check_3, hint="Loop over np.ndindex(D.shape), and divide by twice the nudge.")


# %% jupyter={"source_hidden": true} tags=["solution", "hide-input"]
# Solution
# Nudging both ways cancels the curvature, so the error shrinks with the square of the nudge.
def solution_3(f, D):
    slopes = np.zeros(D.shape)
    for entry in np.ndindex(D.shape):
        nudge = np.zeros(D.shape)
        nudge[entry] = 1e-7
        slopes[entry] = (f(D + nudge) - f(D - nudge)) / 2e-7
    return slopes


assert check_3(solution_3)

# %% [markdown]
# ## Further reading
#
# - [Mairal et al. (2012)](../docs/references.md#mairal2012) prove that the gradient exists, and use it
#   for regression as well.
# - [Yang et al. (2011b)](../docs/references.md#yang2011b) put Fisher's criterion on the codes. That is
#   FDDL, one of [chapter 9's](09_experiments.ipynb) contestants.
#
# Next: [From ISTA to networks](15_from_ista_to_networks.ipynb).
