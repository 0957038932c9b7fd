# %% [markdown]
# # Ridge regression and its posterior
#
# Do the metals in wastewater make it toxic, and which of them? The 19 samples are simulated. Every
# metal raises the toxicity in the simulation, and so does a low pH.

# %%
import matplotlib.pyplot as plt

import shrinkstats as ss

data = ss.datasets.wastewater()
metals = ["Cd", "Cr", "Cu", "Fe", "Ni", "Pb", "Zn"]

# %% [markdown]
# ## Least squares cannot say

# %%
ols = ss.ols("tox ~ .", data)
print(ols.summary())

# %% [markdown]
# R² is 0.95, yet no coefficient is significant, and four metals seem to lower the toxicity. The
# metals are nearly copies of each other, which inflates their variances up to 125 times.

# %%
print(ss.collinearity("tox ~ .", data).vif.round())

# %% [markdown]
# ## Ridge trades variance for bias
#
# As δ grows, the coefficients settle and all the metals turn positive. The cross-validated error
# falls by a third before the bias takes over.

# %%
fit = ss.ridge("tox ~ .", data)

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
fit.plot.path(ax=left)
fit.plot.cv(ax=right)
print(f"delta {fit.delta:.1f}, effective df {fit.df_model:.1f}")
print(f"Cross-validated RMSE: least squares {ols.rmse_cv:.1f}, ridge {fit.rmse_cv:.1f}")

# %% [markdown]
# ## The posterior
#
# The ridge estimate is the posterior mean under a normal prior on the standardized coefficients.
# With 19 rows δ is itself uncertain, so `posterior()` averages over it. That is why these means
# differ from `fit.params`, which holds δ at the chosen value.

# %%
posterior = fit.posterior()
print(posterior.summary())

# %%
_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
fit.plot.coefficients(ax=left)
fit.plot.posterior(["pH", "Cu", "Zn"], ax=right)

# %% [markdown]
# Every metal's interval includes zero, and the posteriors of copper and zinc are nearly as wide as
# the prior. The data say little about any one metal.
#
# ## Ask what the data can answer
#
# The samples do show what happens when the metals rise together. `effect` gives the change in
# toxicity for one standard deviation more of every metal.

# %%
print(fit.effect(metals, by="sd")[["estimate", "lower", "upper"]].round(1))

# %% [markdown]
# Draws from the posterior give an interval for any function of the coefficients. Here they set that
# joint effect beside each metal's own.

# %%
draws = posterior.sample(20_000, seed=0)
effects = draws[metals] * data[metals].std()
effects["all seven"] = effects.sum(axis=1)
print(f"All seven: mean {effects['all seven'].mean():.0f}, sd {effects['all seven'].std():.0f}")

_, ax = plt.subplots(figsize=(7, 3.5), layout="constrained")
ax.boxplot(effects, tick_labels=effects.columns, whis=(2.5, 97.5), showfliers=False)
ax.axhline(0, color="grey", linewidth=0.8)
ax.set(ylabel="Change in tox for one sd more", title="Posterior quartiles and 95% intervals")

# %% [markdown]
# ## Conclusion
#
# The metals together raise the toxicity by 17 points for a standard deviation, give or take 2.
# A low pH probably raises it too. These samples cannot show which metal is
# responsible: that needs samples in which the metals vary separately.
#
# The prior and the rules for δ are in [the definitions](../docs/definitions.md#ridge-regression).
