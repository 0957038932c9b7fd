"""Comparison, classification and resampling on the Tecator spectra."""

import numpy as np
import pandas as pd

import shrinkstats as ss
from benchmarks.harness import Contest, Job

SPECTRUM = "cols(850, 1050)"


def five_methods():
    meats, methods = ss.datasets.tecator(), ["ols", "ridge", "pcr", "pls", "lasso"]
    return Contest(lambda: ss.compare(f"fat ~ {SPECTRUM}", meats, methods=methods).table["se"])


def permutations():
    meats = ss.datasets.tecator()
    return Contest(lambda: ss.pls(f"fat ~ {SPECTRUM}", meats).permutation_test(199).null)


def discriminant():
    """The answer is the balanced error of 1 to 15 factors, held out in ten folds."""
    meats = ss.datasets.tecator().assign(fatty=lambda meats: meats["fat"] > 20)
    folds, counts = np.arange(len(meats)) % 10, np.arange(1, 16)

    def scikit_learn():
        from sklearn.cross_decomposition import PLSRegression
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        x, y = meats.iloc[:, 3:-1].to_numpy(), meats["fatty"].to_numpy()
        wrong = np.zeros((len(y), len(counts)))
        for test in folds == np.arange(10)[:, None]:
            scores = PLSRegression(counts[-1]).fit(x[~test], y[~test]).transform(x)
            for k in counts:
                lda = LinearDiscriminantAnalysis(priors=[0.5, 0.5]).fit(scores[~test, :k], y[~test])
                wrong[test, k - 1] = lda.predict(scores[test, :k]) != y[test]
        return pd.DataFrame(wrong).groupby(y).mean().mean()

    return Contest(
        lambda: ss.plsda(f"fatty ~ {SPECTRUM}", meats, ncomp=counts, cv=folds).cv_table["error"],
        {"scikit-learn": scikit_learn},
    )


JOBS = [
    Job("compare, five methods on Tecator", five_methods, budget=5, group="calls"),
    Job("permutation test of PLS on Tecator, 199 tunings", permutations, group="calls"),
    Job("PLS-DA on Tecator, 15 factors, 10 folds", discriminant, group="other shapes"),
]
