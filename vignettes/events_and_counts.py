# %% [markdown]
# # Yes-or-no responses and counts
#
# This page uses two public-domain tables that come with statsmodels: voters in the American
# National Election Studies of 1996, and visits to a doctor in the RAND Health Insurance Experiment.

# %%
import statsmodels.api as sm

import shrinkstats as ss

voters = sm.datasets.anes96.load_pandas().data
voters["vote"] = voters["vote"].map({0: "Clinton", 1: "Dole"})

# %% [markdown]
# ## Which answers predict a vote?
#
# `family="binomial"` models the log odds of the event. The lasso leaves out the answers that do
# not help to predict held-out voters.

# %%
formula = "vote ~ selfLR + ClinLR + DoleLR + PID + TVnews + age + educ + income + logpopul"
lasso = ss.lasso(formula, voters, family="binomial", event="Dole", select="1se")
print(lasso.summary())

# %% [markdown]
# The overview shows the tuning, and how good the held-out probabilities are. In a well calibrated
# model, the event happens in about 70% of the rows that were given 70%.

# %%
lasso.plot()

# %% [markdown]
# ## How large is an effect?
#
# Ridge keeps every term, and so can give intervals. `selfLR` is a voter's own place on a scale from
# left (1) to right (7). Here is one step to the right, as an odds ratio and then as the mean change
# in the probability.

# %%
ridge = ss.ridge(formula, voters, family="binomial", event="Dole")
print(ridge.effect("selfLR", by=1, scale="ratio").round(3))
print(ridge.effect("selfLR", by=1, scale="response").round(3))

# %% [markdown]
# `compare` ranks the two models on the same folds.

# %%
print(ss.compare(lasso, ridge))

# %% [markdown]
# ## Counts that vary more than Poisson's law allows
#
# `delta=0` is the plain Poisson regression. The visits are overdispersed, and the summary says how
# its standard errors allow for that.

# %%
visits = sm.datasets.randhie.load_pandas().data
counts = ss.ridge("mdvis ~ lncoins + idp + physlm + disea", visits, family="poisson", delta=0)
print(counts.summary())

# %% [markdown]
# The last note says that neighbouring rows are alike, so the errors may still be too small. If such
# rows come from one person or household, name that column in `groups=`. This table has none.
