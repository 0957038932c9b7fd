# %% [markdown]
# # A near-infrared calibration
#
# Can a spectrum replace the laboratory's measurement of fat in meat, and can the calibration be
# moved to a second instrument? These 215 samples were recorded on a Tecator Infratec Food and Feed
# Analyzer, and are in the public domain under
# [Tecator's terms](../shrinkstats/datasets/tecator_permission.txt).

# %%
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import shrinkstats as ss

meats = ss.datasets.tecator()

# %% [markdown]
# ## Look first
#
# Principal components show how the spectra vary, before any model of fat. The channels share a
# unit, so they are not standardized.

# %%
raw = ss.pca("~ cols(850, 1050)", meats, standardize=False)
print(raw.components[["r2x", "r2x_cum"]].round(3))

# %% [markdown]
# One component holds 99% of the variance. The left plot below shows what it is: the spectra differ
# mostly in level, which is typical of light scatter. The standard normal variate, `snv`, removes
# that, and the spectra then line up by their fat near 930 nm.

# %%
corrected = ss.pca("~ snv(cols(850, 1050))", meats, standardize=False)
corrected.plot.spectra(color="fat")

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
corrected.plot.scores(color="fat", ax=left)
corrected.plot.outliers(ax=right)

# %% [markdown]
# In the outlier map, T² measures how far out a spectrum lies along the components, and Q how far it
# lies from them. The limits are set to flag 5% of good samples, so a few flags are no reason to
# drop rows. We keep them all.
#
# ## Set a test set aside
#
# The duplex method deals the most different spectra to each set in turn, so that both span the
# data. Some samples occur twice in the table, and `split` keeps each pair together.

# %%
train, test = ss.split("fat ~ snv(cols(850, 1050))", meats, test=50, method="duplex")
print(len(train), "to calibrate and", len(test), "to test")

# %% [markdown]
# ## Search pretreatments and ranges
#
# `compare` fits PLS after each pretreatment, on the whole spectrum and on each fifth of it. It
# lists the best range for each, and the best combination of ranges.

# %%
found = ss.compare(
    "fat ~ cols(850, 1050)",
    train,
    methods=["pls"],
    standardize=False,
    pretreatments=[None, "snv", "msc", "savgol(x, 11, 2, deriv=2)"],
    ranges=5,
)
print(found.summary())

# %% [markdown]
# The second derivative of the whole spectrum has the least error, though its lead could be noise.
# Its own R² of 0.974 flatters it, since it was picked for being the best. The figure to quote is
# the 0.963 in the header, for which the whole search was repeated in each outer fold.
#
# ## Read the calibration
#
# The winner carries that figure with it. It has the fewest factors whose RMSECV is within 2% of the
# least.

# %%
fit = found.best
print(fit.summary())

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
fit.plot.cv(ax=left)
fit.plot.coefficients(ax=right)

# %% [markdown]
# The band that matters most lies around 930 nm, where fat absorbs.
#
# ## Test it once

# %%
print(fit.validate(test))

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
fit.plot.predicted(test, ax=left)
fit.plot.outliers(test, ax=right)

# %% [markdown]
# There is no sign of a bias or a wrong slope. But the error, `rmsep`, is 3.3 percentage points,
# where the nested R² corresponds to 2.4, and the 95% intervals cover only 86%. Duplex gave the test
# set many of the most unusual spectra, so it is a hard test. Two warnings come with each
# prediction, and need no reference value: `outlier` for an unusual spectrum, and `extrapolated` for
# a prediction beyond the calibration's range.

# %%
checked = fit.get_prediction(test).summary_frame().assign(fat=test["fat"])
warned = checked["extrapolated"] | (checked["outlier"] != "none")
print(checked.loc[warned, ["fat", "mean", "outlier", "extrapolated"]].round(1))
print(f"RMSEP of the other {(~warned).sum()}: {fit.validate(test[~warned])['rmsep']:.1f}")

# %% [markdown]
# They catch the worst error, a sample with 48% fat that is predicted at 61%.
#
# ## Report it and save it
#
# The report is one HTML page for a colleague to check, with the test set's figures in it. The model
# file holds the pretreatment, the coefficients, and what intervals and outlier flags need, so the
# loaded model takes raw spectra. Here the second has a simulated fault in one channel.

# %%
with tempfile.TemporaryDirectory() as folder:
    fit.report(Path(folder, "fat.html"), test=test)
    fit.save(Path(folder, "fat.model"))
    model = ss.load(Path(folder, "fat.model"))

new = test.loc[:, "850":"1050"].iloc[[-1, -1]].set_axis(["as measured", "faulty channel"])
new.loc["faulty channel", "928.79"] += 0.05
predictions = model.get_prediction(new).summary_frame()
print(predictions[["mean", "obs_ci_lower", "obs_ci_upper", "outlier"]].round(1))

# %% [markdown]
# ## Move it to a second instrument
#
# Tecator's data come from one instrument, so the second is simulated. Its wavelengths are off by
# 1 nm, it reads 2% high, its baseline slopes, and it adds a little noise.

# %%
random = np.random.RandomState(0)


def on_second_instrument(samples):
    spectra = samples.loc[:, "850":"1050"]
    nm = spectra.columns.astype(float).to_numpy()
    shifted = np.array([np.interp(nm + 1, nm, spectrum) for spectrum in spectra.to_numpy()])
    measured = samples.copy()
    noise = random.normal(0, 1e-4, spectra.shape)
    measured[spectra.columns] = 1.02 * shifted + 2e-4 * (nm - 850) + noise
    return measured


# %% [markdown]
# `transfer` needs a few samples that were run on both instruments, and no reference values for
# them. We take 15 calibration samples that span the spectra. It tries three corrections, and keeps
# the one that does best on standards that it left out.

# %%
distinct = train.drop_duplicates()
_, standards = ss.split("~ snv(cols(850, 1050))", distinct, test=15, method="duplex")
moved = fit.transfer(source=standards, target=on_second_instrument(standards))
print(moved.summary())

# %%
second = on_second_instrument(test)
checks = {
    "first instrument": fit.validate(test),
    "second, as it is": fit.validate(second),
    "second, transferred": moved.validate(second),
}
print(pd.DataFrame(checks).loc[["rmsep", "bias", "coverage", "outlying"]].astype(float).round(2))

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained", sharey=True)
fit.plot.predicted(second, ax=left).set_title("Second instrument (simulated), as it is")
moved.plot.predicted(second, ax=right).set_title("After the transfer")

# %% [markdown]
# ## Conclusion
#
# Ten PLS factors on second derivatives predict fat to about 2.4 percentage points by nested
# validation, and to 3.3 on a deliberately hard test set, where the intervals were a little too
# narrow. Send a sample to the laboratory if it is flagged as an outlier or as extrapolated.
#
# On the simulated second instrument the calibration reads 7 points too high, and flags most samples
# as outliers. Fifteen standards bring its error back to that of the first. A real instrument
# differs in more ways, so validate a transfer on samples with reference values, as here. See
# [what validation cannot show](../docs/validation.md#what-validation-cannot-show).
