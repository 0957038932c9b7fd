# %% [markdown]
# # Quick start
#
# Can the toxicity of wastewater be predicted from its pH and seven metals? The data are simulated:
# 19 samples, whose metals rise and fall together.

# %%
import tempfile
from pathlib import Path

import shrinkstats as ss

data = ss.datasets.wastewater()
print(data.head())

# %% [markdown]
# ## Fit
#
# `tox ~ .` regresses `tox` on every other column. The ridge constant `delta` is left out, so
# cross-validation chooses it; `delta=2` would fix it.

# %%
fit = ss.ridge("tox ~ .", data)
print(fit.summary())

# %% [markdown]
# Of the three R², quote the nested one. It comes from samples that had no part in either the fit or
# the choice of `delta`. The result has statsmodels' members, such as `params`, `bse`, `conf_int()`
# and `resid`.
#
# `fit.plot()` draws an overview, and `print(fit.plot)` lists the other plots. In a script, follow
# it with matplotlib's `plt.show()`.

# %%
fit.plot()

# %% [markdown]
# ## Predict
#
# The second of these new samples has three times the copper of the first, and is otherwise the
# same. No sample in the data has its metals in such proportions, so it is flagged.

# %%
new = data.drop(columns="tox").loc[[1, 1]].set_axis(["usual", "high copper"])
new["Cu"] *= [1, 3]
predictions = fit.get_prediction(new).summary_frame()
print(predictions[["mean", "obs_ci_lower", "obs_ci_upper", "outlier"]].round(1))

# %% [markdown]
# ## Compare
#
# Every method takes the same formula and options. `compare` ranks them on the same folds.

# %%
print(ss.compare("tox ~ .", data, methods=["ols", "ridge", "pls", "pcr"]).summary())

# %% [markdown]
# ## Keep
#
# A report is one HTML page with the summary, figures and a methods paragraph. A saved model
# predicts as the fit did.

# %%
with tempfile.TemporaryDirectory() as folder:
    fit.report(Path(folder, "tox.html"))
    fit.save(Path(folder, "tox.model"))
    loaded = ss.load(Path(folder, "tox.model"))
print(loaded.predict(new).round(1))

# %% [markdown]
# ## Conclusion
#
# Toxicity can be predicted to about 6 percentage points, for samples like these. Ridge, PLS and PCR
# cannot be told apart, and least squares errs by 9 points, though on 19 samples even that gap could
# be noise.
#
# Next, see [what the ridge fit says about the metals](ridge_posterior.md), or
# [how to choose a method](../docs/choosing.md).
