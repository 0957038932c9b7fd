# %% [markdown]
# # How the methods relate
#
# Why do ridge, PLS and PCR so often predict alike? The simulated wastewater data show what they
# have in common.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import shrinkstats as ss

data = ss.datasets.wastewater()
formula = "tox ~ ."

# %% [markdown]
# ## Each shrinks least squares along the principal directions
#
# A shrinkage factor is the share of the least squares slope that a fit keeps along one principal
# direction of the predictors. Slopes along directions with small eigenvalues are mostly noise.

# %%
fits = {
    "ridge": ss.ridge(formula, data, df=2),
    "pcr": ss.pcr(formula, data, ncomp=2),
    "pls": ss.pls(formula, data, ncomp=2),
}
factors = pd.DataFrame({name: fit.shrinkage_factors["factor"] for name, fit in fits.items()})
factors.insert(0, "eigenvalue", fits["ridge"].shrinkage_factors["eigenvalue"])
print(factors.round(2) + 0.0)  # adding zero turns -0.0 into 0.0

_, axes = plt.subplots(1, 3, figsize=(10, 3.3), sharey=True, layout="constrained")
for ax, (name, fit) in zip(axes, fits.items(), strict=True):
    fit.plot.shrinkage(ax=ax).set_title(name)

# %% [markdown]
# PCR keeps a direction or drops it. Ridge tapers, and shrinks even the first. PLS tapers too, but
# its shrinkage factors depend on the response and can exceed 1, as the second does here.
#
# ## One scale runs from least squares through PLS to PCR
#
# Continuum regression builds factors that maximise R² × variance^γ. Three values of γ are familiar.


# %%
def same(first, second):
    return np.allclose(first.params, second.params)


ols = ss.ols(formula, data)
for gamma, other in [(0, ols), (1, fits["pls"]), (np.inf, fits["pcr"])]:
    print(f"gamma = {gamma}:", same(ss.continuum(formula, data, gamma=gamma, ncomp=2), other))

# %% [markdown]
# ## Ridge lies on that scale, but for its length
#
# The first continuum factor points the same way as a ridge estimate, whose constant is in
# `ridge_constants`. Least squares ridge regression, `lsrr`, takes ridge's direction and fits its
# length by least squares, so it is that one-factor model.

# %%
one_factor = ss.continuum(formula, data, gamma=0.2, ncomp=1)
delta = one_factor.ridge_constants.iloc[0]
ridge, lsrr = ss.ridge(formula, data, delta=delta), ss.lsrr(formula, data, delta=delta)

print(f"delta = {delta:.0f}; lsrr is the continuum fit:", same(lsrr, one_factor))
print("lsrr's slopes over ridge's:", (lsrr.params_std / ridge.params_std).round(2).tolist())

# %% [markdown]
# Ridge's shorter vector leaves some of the fit in the residuals. The factor methods end in a least
# squares step, so theirs are orthogonal to the fit.

# %%
print(f"ridge: cosine of residuals and fit {ridge.orthogonality().cosine:.2f}")
print("lsrr: orthogonal", lsrr.orthogonality().is_orthogonal)

# %% [markdown]
# ## Where on the scale should one stand?

# %%
found = ss.compare(formula, data, methods=["ols", "ridge", "pls", "pcr"])
print(found.table[["rmse_nested", "within_noise", "tuning"]].round(2))

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
fits["pls"].plot.continuum(ax=left)
found.plot(ax=right)

# %% [markdown]
# ## Conclusion
#
# The methods predict alike because they do alike: each keeps the strong directions and damps the
# weak ones. On these data any of them has a third less error than least squares, and it hardly
# matters which. Choose by what you need from the result, such as ridge's posterior or the
# scores of PLS.
#
# See [continuum regression](../docs/continuum.md) and [choosing a method](../docs/choosing.md).
