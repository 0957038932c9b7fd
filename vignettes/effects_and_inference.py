# %% [markdown]
# # Effects of correlated exposures
#
# Do American states with more social disadvantage have more murders, and does any one measure of it
# matter apart from the others? The data are real: the 50 states and the District of Columbia in
# 2009, from government statistics. They are in the public domain, and come with statsmodels.
#
# There are three exposures, all percentages: people below the `poverty` line, people who did not
# finish high school (`dropout`), and families with a `single` head. `urban` is a confounder.

# %%
import numpy as np
from statsmodels import datasets
from statsmodels.stats.diagnostic import het_breuschpagan

import shrinkstats as ss

states = datasets.statecrime.load_pandas().data.eval("dropout = 100 - hs_grad")
exposures = ["poverty", "dropout", "single"]
formula = "log(murder) ~ poverty + dropout + single + urban"

influence = ss.ols(formula, states).augment()[".cooksd"]
print(influence.nlargest(3).round(2))

# %% [markdown]
# The District is a city, not a state, and it pulls far harder on the fit than any state does. We
# leave it out, and check at the end what that changed. The exposures move together:

# %%
data = states.drop("District of Columbia")
print(data[exposures].corr().round(2))

# %% [markdown]
# ## Three fits
#
# Ridge and the lasso shrink the exposures. The confounder is `unpenalized`, because shrinking it
# would leave part of its effect with them. HC3 errors spare least squares the assumption that small
# and large states are equally noisy; statsmodels' test for that runs on our fit.

# %%
ols = ss.ols(formula, data, cov_type="HC3")
ridge = ss.ridge(formula, data, unpenalized="urban")
lasso = ss.lasso(formula, data, unpenalized="urban")
print(ss.table(ols, ridge, lasso))
print(f"Breusch-Pagan p = {het_breuschpagan(ols.resid, ols.model.exog)[1]:.2f}")

# %% [markdown]
# The three predict about equally well, but they share the credit differently. Ridge gives `dropout`
# ten times what least squares does. Single coefficients are the wrong place to start.
#
# ## When all the exposures rise together
#
# `effect` moves columns of the table, by default each from its lower to its upper quartile. The
# response is a logarithm, so the exponential of an effect is a ratio of murder rates.

# %%
limits = ["estimate", "lower", "upper"]
for name, fit in {"ols": ols, "ridge": ridge}.items():
    joint = fit.effect(exposures)
    ratio, lower, upper = np.exp(joint[limits].iloc[0])
    print(f"{name}: {ratio:.2f}, {joint['interval'].item()} interval {lower:.2f} to {upper:.2f}")
print(*joint.attrs["change"].values())

# %% [markdown]
# The rate a little more than doubles, and on this the methods agree. The data know much about the
# direction in which the exposures vary together, so the prior has little say. We can see how
# little, by trying every penalty:

# %%
ridge.plot.sensitivity(exposures)

# %% [markdown]
# The estimate hardly moves between least squares and the cross-validated δ. Compare `dropout`
# alone, whose coefficient is made by the penalty:

# %%
ridge.plot.sensitivity("dropout")

# %% [markdown]
# ## Is any one effect real?
#
# A credible interval is no test: shrinkage hands part of each effect to the correlated terms.
# `inference` undoes that, and gives confidence intervals and p-values. With 50 rows and four
# predictors it comes to much the same as least squares; it is needed when predictors are many.

# %%
print(ridge.inference(exposures).round(3))
print(ols.anova()[["df", "F", "PR(>F)"]].round(3))

# %% [markdown]
# `single` stands on its own, even after multiplying its p-value by three for the three tests.
# `poverty` is borderline, and `dropout` adds nothing that the others do not say. That one term is
# significant and another is not does not show that they differ. For that, ask for the difference:

# %%
print(ols.contrast("single - poverty").round(3))

# %% [markdown]
# ## Is it a straight line?
#
# A spline's coefficients mean little, but `effect` and its plot go through the spline.

# %%
curved = ss.ols("log(murder) ~ poverty + dropout + ns(single, df=3) + urban", data, cov_type="HC3")
curved.plot.effect("single")
print(np.exp(curved.effect(exposures)[limits]).round(2))

# %% [markdown]
# The curve flattens at the top, where states are few and the band is wide. The joint effect is
# much as before, and so it is with the District put back:

# %%
print(np.exp(ss.ols(formula, states, cov_type="HC3").effect(exposures)[limits]).round(2))

# %% [markdown]
# ## Conclusion
#
# Among equally urban states, one at the upper quartile of all three measures of disadvantage has
# about 2.3 times the murder rate of one at the lower quartiles (95% confidence interval 1.8 to
# 2.9). Other methods, a curve, or the District move that only between 2.2 and 2.5.
# Only the share of single-headed families is clearly associated with the rate apart from the other
# two, and the data cannot say that it matters more than poverty. These are associations between
# states: they show neither a cause, nor anything about individual people.
#
# ## When rows come in clusters
#
# Each state was one row. Had we several years of each, the rows would not be independent, and
# ordinary errors would be far too small. Grunfeld's data, also in the public domain, follow 11
# firms for 20 years. Does investment grow in proportion to a firm's size? If so, the two
# elasticities add up to 1.

# %%
firms = datasets.grunfeld.load_pandas().data
for groups in (None, "firm"):
    fit = ss.ols("log(invest) ~ log(value) + log(capital)", firms, groups=groups)
    print(fit.contrast({fit.cov_type: "log(value) + log(capital) - 1"}).round(3))

# %% [markdown]
# Taken as 220 independent rows, the data reject proportionality outright. Taken as the 11 firms
# that they are, they do not. `groups` does the same for ridge's intervals, for `inference`, for the
# jackknife and for the folds.
