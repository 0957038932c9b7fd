# %% [markdown]
# # The lasso and subset selection
#
# Which of 20 predictors matter? The data are simulated, so we know: `x03`, `x08` and `x15`, with
# slopes of 2, −1.5 and 1. Neighbouring predictors have a correlation of 0.6.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import shrinkstats as ss

random = np.random.RandomState(1)
rows, columns = 120, np.arange(1, 21)
correlation = 0.6 ** np.abs(np.subtract.outer(columns, columns))
data = pd.DataFrame(
    random.standard_normal((rows, len(columns))) @ np.linalg.cholesky(correlation).T,
    columns=[f"x{number:02d}" for number in columns],
)
data["y"] = 2 * data["x03"] - 1.5 * data["x08"] + data["x15"] + random.normal(0, 1.5, rows)

# %% [markdown]
# ## The lasso
#
# Tuned for the least error, the lasso keeps five predictors too many. One penalty both selects and
# shrinks, and a penalty that is strong enough to drop the noise also biases the real slopes.

# %%
least_error = ss.lasso("y ~ .", data)
print(least_error.selected)

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
least_error.plot.path(ax=left)
least_error.plot.cv(ax=right)

# %% [markdown]
# The one-standard-error rule accepts that bias for a shorter list. Only a trace of `x14` is left
# of the noise.

# %%
fit = ss.lasso("y ~ .", data, select="1se")
print(fit.summary())

# %% [markdown]
# ## Selection without shrinkage
#
# `best_subset` tries every subset, and does so again in each fold. The relaxed lasso selects with
# the penalty and then undoes the shrinkage. Here they arrive at the same fit, whose slopes are
# close to the truth.

# %%
subset = ss.best_subset("y ~ .", data, max_size=8)
print(subset.summary())

# %%
relaxed = ss.lasso("y ~ .", data, relax=True)
slopes = pd.DataFrame({"lasso": fit.params, "relaxed": relaxed.params, "subset": subset.params})
print(slopes[slopes.any(axis=1)].round(3))

# %% [markdown]
# ## How sure is the list?
#
# `stability()` repeats the selection on random halves of the rows. Three predictors are always
# chosen, and no other is chosen half the time.

# %%
print(fit.stability().head(6))
fit.plot.stability(max_terms=10)

# %% [markdown]
# Ordinary intervals would ignore that the data chose the predictors. `split_inference()` selects on
# one half of the rows and estimates on the other.

# %%
print(fit.split_inference().summary())

# %% [markdown]
# ## Does selection predict better?

# %%
fits = {
    "least squares": ss.ols("y ~ .", data),
    "ridge": ss.ridge("y ~ .", data),
    "lasso": least_error,
    "relaxed lasso": relaxed,
    "best subset": subset,
}
found = ss.compare(fits)
print(found.table[["rmse_nested", "difference", "se", "within_noise"]].round(2))

# %% [markdown]
# ## Conclusion
#
# `x03`, `x08` and `x15` matter: every method selects them, they are stable, and their intervals
# hold the true slopes. With a few large effects, selecting without shrinking also has the
# least error, though these folds cannot prove it: every difference is `within_noise`.
# Many small effects would favour [ridge](ridge_posterior.md) instead.
#
# The options and the coverage of the intervals are in [the manual](../docs/sparse.md).
