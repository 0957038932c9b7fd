# %% [markdown]
# # A near-infrared calibration
#
# Can a spectrum replace the laboratory's measurement of fat in meat? These 215 samples were
# recorded on a Tecator Infratec Food and Feed Analyzer, and are in the public domain under
# [Tecator's terms](../shrinkstats/datasets/tecator_permission.txt). The last 43 are set aside until
# the model is final.

# %%
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt

import shrinkstats as ss

meats = ss.datasets.tecator()
train, test = meats[:172], meats[172:]

spectra = train.loc[::4, "850":"1050"]
_, ax = plt.subplots(figsize=(7, 3.5), layout="constrained")
ax.plot(spectra.columns.astype(float), spectra.T, color="#0072B2", linewidth=0.6)
ax.set(xlabel="Wavelength (nm)", ylabel="Absorbance", title="Every fourth calibration spectrum")

# %% [markdown]
# ## Choose a pretreatment
#
# The spectra differ mostly in level, which is typical of light scatter. `compare` tries corrections
# for it on the same folds. The channels share a unit, so they are not standardized.

# %%
found = ss.compare(
    "fat ~ cols(850, 1050)",
    train,
    methods=["pls"],
    standardize=False,
    pretreatments=[None, "snv", "msc", "savgol(x, 11, 2, deriv=2)"],
)
print(found.summary())

# %% [markdown]
# MSC and SNV have the least error, though with ten folds even their lead over the raw spectra could
# be noise. We take MSC. Because it is written in the formula, its reference spectrum is learned
# again in each fold and applied to new samples.
#
# The last note reports repeated rows in the data. Had they been split between folds, each would
# have helped to predict its twin.
#
# ## Choose the number of factors
#
# The error is least at 11 factors, but hardly falls after three. `select="1se"` takes the fewest
# that are within a standard error of the best.

# %%
fit = ss.pls("fat ~ msc(cols(850, 1050))", train, standardize=False, select="1se")
print(fit.summary(max_terms=5))

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
fit.plot.cv(ax=left)
fit.plot.coefficients(ax=right)

# %% [markdown]
# The largest coefficients are near 930 nm, where fat absorbs.
#
# ## Look for outliers
#
# T² measures how far out a spectrum lies along the factors, and Q how far it lies from them. The
# limits are set to flag 5% of good samples, so a few flags are no reason to drop rows.

# %%
print(fit.outliers()["outlier"].value_counts())

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
fit.plot.scores(ax=left)
fit.plot.outliers(ax=right)

# %% [markdown]
# ## Test it once

# %%
print(fit.validate(test).round(2))

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
fit.plot.predicted(test, ax=left)
fit.plot.residuals(held_out=True, ax=right)

# %% [markdown]
# ## Save it
#
# The file holds the pretreatment, the coefficients, and what intervals and outlier flags need. The
# loaded model takes raw spectra. Here the second has a simulated fault in one channel.

# %%
with tempfile.TemporaryDirectory() as folder:
    fit.save(Path(folder, "fat.model"))
    model = ss.load(Path(folder, "fat.model"))

new = test.loc[[173, 173], "850":"1050"].set_axis(["as measured", "faulty channel"])
new.loc["faulty channel", "928.79"] += 0.05
print(model.get_prediction(new).summary_frame().round(1))

# %% [markdown]
# ## Conclusion
#
# Four PLS factors on MSC spectra predict fat in the test samples to 2.4 percentage points, as
# cross-validation foretold, and the 95% intervals cover 95% of them. The errors are not even,
# though. The residuals bend, and predictions above 50% are about 5 points too high. Send such
# samples to the laboratory, with any that are flagged.
#
# The test samples come from the same instrument as the rest, so they say nothing about another. See
# [what validation cannot show](../docs/validation.md#what-validation-cannot-show).
