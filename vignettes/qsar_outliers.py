# %% [markdown]
# # QSAR with outliers and missing descriptors
#
# Which compounds should be assayed next? The data are simulated: 154 compounds with 52 descriptors,
# of which 27 have a measured activity. Six of the other 127 were made unlike the rest.

# %%
import matplotlib.pyplot as plt
import numpy as np

import shrinkstats as ss

compounds = ss.datasets.qsar()
measured = compounds.dropna()
candidates = compounds.drop(index=measured.index, columns="activity")

# %% [markdown]
# ## A model with more descriptors than compounds

# %%
tuned = ss.pls("activity ~ .", measured)
print(tuned.tuning, f"in-sample R² {tuned.rsquared:.3f}, nested R² {tuned.rsquared_nested:.3f}")
tuned.plot.explained()

# %% [markdown]
# Cross-validation chooses 10 factors, which all but pass through every compound. But two
# factors hold 85% of the descriptors' variance, and no later one adds more than 2%. We give up a
# little cross-validated R² for a model whose factors describe the compounds, since outliers will be
# judged against those factors.

# %%
fit = tuned.at(ncomp=2)
print(fit.summary(max_terms=5))

# %% [markdown]
# With more descriptors than compounds a good fit is easy to get by chance. Permuting the activities
# shows that this is not one: no permutation does as well.

# %%
print(f"p = {fit.permutation_test(199, seed=0).pvalue:.3f}")

# %% [markdown]
# ## Which candidates does the model cover?
#
# A `within` outlier is an extreme case of the pattern that the model knows, so its prediction is an
# extrapolation. An `orthogonal` one breaks the pattern.

# %%
distances = fit.outliers(candidates)
flagged = distances[distances["outlier"] != "none"]
print(flagged[["t2", "t2_limit", "q", "q_limit", "outlier"]].round(1))

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
fit.plot.scores(new=candidates, ax=left)
fit.plot.outliers(candidates, ax=right)

# %% [markdown]
# The flags include all six compounds that were made unusual. The seventh, C024, is just past its
# limit and is a false alarm, of which up to 5% are expected.
#
# `contributions` shows which descriptors are responsible. One wrong entry stands out at once.

# %%
mistyped = candidates.loc["C001"].copy()
mistyped["d07"] *= 10
shares = fit.contributions(mistyped)["q"]
print((shares / shares.sum()).nlargest(2).round(2))

# %% [markdown]
# ## Missing descriptors
#
# Suppose that 30% of the candidates' descriptors could not be computed. By default an incomplete
# row gets NaN. `missing="impute"` infers its gaps from its other descriptors, which moves the
# predictions much less than filling in means does.

# %%
gappy = candidates.mask(np.random.RandomState(0).random(candidates.shape) < 0.3)
complete = fit.predict(candidates)
imputed = fit.predict(gappy, missing="impute")
mean_filled = fit.predict(gappy.fillna(measured.mean()))

print("Predicted by default:", fit.predict(gappy).count(), "of", len(gappy))
print(f"Mean shift, imputed:     {(imputed - complete).abs().mean():.2f}")
print(f"Mean shift, mean-filled: {(mean_filled - complete).abs().mean():.2f}")

# %% [markdown]
# ## The shortlist

# %%
for label, table in [("All descriptors", candidates), ("30% missing", gappy)]:
    predictions = fit.get_prediction(table, missing="impute").summary_frame()
    covered = predictions[predictions["outlier"] == "none"]
    best = covered.nlargest(4, "mean").drop(columns=["outlier", "method"])
    print(label, best.round(1), sep="\n", end="\n\n")
print("Highest measured activity:", measured["activity"].max())

# %% [markdown]
# ## Conclusion
#
# Assay C085, C035, C003 and C151. None is an outlier, and all four are predicted to beat the best
# measured compound, though the intervals of the last three allow that they will not. C085 is marked
# as `extrapolated`: its prediction is above that of any measured compound, so its figure
# is the least certain. The same four lead with 30% of the descriptors missing. The model cannot
# vouch for the seven flagged compounds either way.
