# %% [markdown]
# # Several responses, and cointegration
#
# Both analyses here ask for the rank of a matrix of coefficients: how many separate things the
# predictors say about the responses.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import shrinkstats as ss

# %% [markdown]
# ## Water, fat and protein from one spectrum
#
# These meat samples were recorded on a Tecator Infratec Food and Feed Analyzer, and are in the
# public domain under [Tecator's terms](../shrinkstats/datasets/tecator_permission.txt). The three
# contents add up to nearly 100%, so they are strongly correlated.

# %%
meats = ss.datasets.tecator()
print(meats[["water", "fat", "protein"]].corr().round(2))

# %% [markdown]
# Reduced-rank regression predicts all three from a few combinations of the channels. Collinear
# channels also need a ridge penalty, which `delta=None` tunes along with the rank.

# %%
formula = "water + fat + protein ~ snv(cols(850, 1050))"
fit = ss.rrr(formula, meats, delta=None, standardize=False)
by_rank = {rank: fit.at(rank=rank).rsquared_cv for rank in (1, 2, 3)}
print(pd.DataFrame(by_rank).rename_axis(columns="rank").round(3))

# %% [markdown]
# One combination, lean against fatty, predicts most of all three. Protein needs a second. A third
# adds almost nothing, as it should if two contents fix the other.

# %%
two = fit.at(rank=2)
two.plot.predicted()

# %% [markdown]
# Does fitting the responses together beat fitting each alone? `ridge` tunes each response
# separately, while `rrr` and `pls` share factors among them.

# %%
found = ss.compare(
    {
        "reduced rank": fit,
        "joint PLS": ss.pls(formula, meats, standardize=False),
        "separate ridge": ss.ridge(formula, meats, standardize=False),
    }
)
print(found.by_response.join(found.table["within_noise"]).round(3))

# %% [markdown]
# Not detectably. The joint fit shows the structure, but with 215 samples each response has data
# enough of its own.
#
# ## Prices that move together
#
# Three simulated prices follow two random walks. Those in the north and south share one, so the gap
# between them is stationary. Only the south reacts to the gap, closing 30% of it each week.

# %%
shocks = np.random.RandomState(0).standard_normal((300, 3))
levels = np.tile([100.0, 105.0, 80.0], (300, 1))
for week in range(1, 300):
    north, south, _ = levels[week - 1]
    levels[week] = levels[week - 1] + [0, -0.3 * (south - north - 5), 0] + shocks[week]
prices = pd.DataFrame(levels, columns=["north", "south", "overseas"]).rename_axis("week")

# %% [markdown]
# `johansen` is reduced-rank regression of the weekly changes on last week's levels, and its rank is
# the number of stationary relations. The prices were given no drift, so the constant belongs inside
# the relations. The first series listed gets the coefficient 1.

# %%
system = ss.johansen("south + north + overseas", prices, deterministic="restricted constant")
print(system.summary())

_, (left, right) = plt.subplots(1, 2, figsize=(10, 3.5), layout="constrained")
system.plot.series(ax=left)
system.plot.relations(ax=right)

# %% [markdown]
# ## Conclusion
#
# The spectra say two things about the three contents of meat, and a model of rank 2 loses almost
# nothing. The prices have one relation: south follows north about one for one and does the
# adjusting, while the overseas price takes no part.
#
# See [several responses](../docs/several-responses.md) and
# [cointegration](../docs/cointegration.md).
