"""The contract that every regression method passes.

Subclass `Battery` as ``Test...`` and fill in its attributes. A check that cannot hold for a method
goes in ``exceptions``, by test or scenario name, with the reason.
"""

import inspect
import pickle
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shrinkstats as ss
from tests.methods.routes import FOLDS, TABLES, held_out_rmse, route_case, some_splits
from tests.simulate import assert_close, predictors, table


def _collinear(data):
    data["x5"] = data["x0"] + data["x1"]


def _huge_means(data):
    data[["x0", "x3"]] += 1e6


def _extreme_row(data):
    data.loc[0, "x2"] = 1e7


def _constant_in_a_fold(data):
    data["x4"] = np.where(np.arange(len(data)) == 1, 7.3, 0.1)


def _constant_off_centre(data):
    # The first and middle rows, which set the column's shift, are held out together.
    data["x4"] = np.where(np.isin(np.arange(len(data)), [0, len(data) // 2]), 2.5, 0.1)


# Name: rows, predictors, folds (None leaves one out), and a change to the table. The shapes
# reach every representation: rows, pooled cross-products, halving, kernels and rotation.
SCENARIOS = {
    "small": (16, 6, None, None),
    "tall": (1600, 8, 4, None),
    "many_folds": (400, 14, 100, None),
    "square": (48, 40, 4, None),
    "wide": (12, 30, 4, None),
    "very_wide": (32, 120, 4, None),
    "collinear": (24, 6, 4, _collinear),
    "collinear_tall": (1600, 8, 4, _collinear),
    "huge_means": (24, 6, 4, _huge_means),
    "huge_means_tall": (1600, 8, 4, _huge_means),
    "extreme_row": (16, 6, None, _extreme_row),
    "extreme_row_tall": (1600, 8, 4, _extreme_row),
    "constant_in_a_fold": (16, 6, None, _constant_in_a_fold),
    "constant_in_a_fold_tall": (1600, 8, 4, _constant_in_a_fold),
    "constant_off_centre": (1600, 8, 4, _constant_off_centre),
}


class Battery:
    method = None  # staticmethod(ss.ridge)
    fixed: ClassVar[dict] = {}  # arguments that leave nothing to tune
    candidates: ClassVar[dict] = {}  # arguments that list a few candidates
    responses = ("y",)
    exceptions: ClassVar[dict] = {}

    @pytest.fixture(autouse=True)
    def _skip_exceptions(self, request):
        parameters = getattr(request.node, "callspec", None)
        scenario = parameters.params.get("scenario") if parameters else None
        for name in (request.node.originalname, scenario):
            if name in self.exceptions:
                pytest.skip(self.exceptions[name])

    def data(self, n=30, p=6, seed=0):
        return table(n, p, seed, self.responses)

    def fit(self, data, rhs=".", **options):
        return self.method(f"{' + '.join(self.responses)} ~ {rhs}", data, **options)

    def observed(self, data):
        return data[list(self.responses)].to_numpy()

    def literal_predictions(self, data, folds, weights=None, **options):
        predicted = np.zeros((len(data), len(self.responses)))
        for fold in np.unique(folds):
            test = folds == fold
            own = None if weights is None else weights[~test]
            fit = self.fit(data[~test], weights=own, **options)
            predicted[test] = fit.predict(data[test]).to_numpy().reshape(test.sum(), -1)
        return predicted

    def check_folds(self, data, folds, weights=None, **options):
        fit = self.fit(data, cv=folds, weights=weights, **self.fixed, **options)
        literal = self.literal_predictions(data, folds, weights, cv=False, **self.fixed, **options)
        predicted = fit.cv.predictions.to_numpy().reshape(literal.shape)
        sd = self.observed(data).std(axis=0)
        assert (np.abs(predicted - literal) <= 1e-8 * (np.abs(literal) + sd)).all()
        mse = np.average((self.observed(data) - literal) ** 2, axis=0, weights=weights)
        np.testing.assert_allclose(np.atleast_1d(fit.rmse_cv), np.sqrt(mse), rtol=1e-8)

    @pytest.mark.parametrize("standardize", [True, False])
    @pytest.mark.parametrize("scenario", SCENARIOS)
    def test_fast_folds_equal_literal_refits(self, scenario, standardize):
        n, p, n_folds, change = SCENARIOS[scenario]
        data = self.data(n, p)
        if change:
            change(data)
        self.check_folds(data, np.arange(n) % (n_folds or n), standardize=standardize)

    @pytest.mark.parametrize("scenario", ["small", "tall", "very_wide"])
    def test_weighted_folds_equal_literal_refits(self, scenario):
        n, p, n_folds, _ = SCENARIOS[scenario]
        weights = np.random.default_rng(1).uniform(0.2, 3, n)
        self.check_folds(self.data(n, p), np.arange(n) % (n_folds or n), weights, standardize=False)

    @pytest.mark.parametrize("folds", FOLDS)
    @pytest.mark.parametrize("scenario", TABLES)
    def test_every_route_under_every_kind_of_fold(self, scenario, folds):
        data, dealing = route_case(scenario, folds, self.responses)
        options, y = self.fixed | {"standardize": False}, self.observed(data)
        fit = self.fit(data, **dealing, **options)
        np.testing.assert_allclose(np.atleast_1d(fit.rmse_cv), held_out_rmse(fit), rtol=1e-7)
        for train, test, residuals in some_splits(fit):
            literal = self.fit(data.iloc[train], cv=False, **options).predict(data.iloc[test])
            assert_close(y[test] - residuals, literal.to_numpy().reshape(residuals.shape))

    def test_folds_without_an_intercept(self):
        self.check_folds(self.data(), np.arange(30) % 3, rhs="0 + .")

    def test_learned_terms_are_learned_in_each_fold(self):
        self.check_folds(self.data(), np.arange(30) % 3, rhs="poly(x0, 2) + x1 + x2 + x3")

    def test_nested_equals_literal_nesting(self):
        data, folds = self.data(40), np.arange(40) % 4
        fit = self.fit(data, cv=folds, **self.candidates)
        predicted = np.zeros((40, len(self.responses)))
        for fold in range(4):
            test = folds == fold
            inner = self.fit(data[~test], cv=folds[~test], **self.candidates)
            predicted[test] = inner.predict(data[test]).to_numpy().reshape(test.sum(), -1)
        y = self.observed(data)
        assert_close(
            np.atleast_1d(fit.rsquared_nested), 1 - ((y - predicted) ** 2).mean(0) / y.var(0)
        )

    @pytest.mark.parametrize("scenario", ["small", "tall", "very_wide"])
    def test_intercept_plus_slopes_is_predict(self, scenario):
        n, p, _, _ = SCENARIOS[scenario]
        data, new = self.data(n, p), self.data(7, p, seed=5)
        fit = self.fit(data, **self.fixed)
        params = fit.params.to_numpy()
        assert_close(fit.predict(new), params[0] + predictors(new).to_numpy() @ params[1:], 1e-12)
        assert np.all(np.abs(fit.ssr - (fit.resid**2).sum()) < 1e-9 * fit.centered_tss)
        assert np.abs(fit.resid.sum()).max() < 1e-8 * n

    def test_row_and_column_order_do_not_matter(self):
        data, folds = self.data(), np.arange(30) % 5
        order = np.random.default_rng(2).permutation(30)
        fit = self.fit(data, cv=folds)
        shuffled = self.fit(data.iloc[order, ::-1], cv=folds[order])
        assert_close(shuffled.params.loc[fit.params.index], fit.params, 1e-7)
        assert_close(shuffled.rsquared_cv, fit.rsquared_cv, 1e-7)

    def test_units_do_not_matter_when_standardized(self):
        data = self.data()
        converted = data.assign(x0=data["x0"] * 1e6 + 5e6, x1=data["x1"] * -1e-5)
        fit, other = self.fit(data, cv=5), self.fit(converted, cv=5)
        assert_close(other.fittedvalues, fit.fittedvalues, 1e-7)
        assert_close(other.rsquared_cv, fit.rsquared_cv, 1e-7)

    @pytest.mark.parametrize(
        ("x_unit", "y_unit", "standardize"),
        [(1e80, 1e80, False), (1e-80, 1e-80, False), (1e-80, 1e80, True)],
    )
    def test_extreme_units_do_not_matter(self, x_unit, y_unit, standardize):
        data = self.data(150, 20)
        converted = data * np.where(data.columns.isin(self.responses), y_unit, x_unit)
        options = {"cv": 3, "standardize": standardize, "select": "1se"}
        fit, other = self.fit(data, **options), self.fit(converted, **options)
        assert_close(other.fittedvalues / y_unit, fit.fittedvalues, 1e-7)
        assert_close(other.rsquared_nested, fit.rsquared_nested, 1e-7)

    def test_integer_weights_are_repeated_rows(self):
        @settings(max_examples=12, deadline=None, derandomize=True, database=None)
        @given(seed=st.integers(0, 10_000), n=st.integers(14, 40), p=st.integers(4, 9))
        def check(seed, n, p):
            data = self.data(n, p, seed)
            counts = np.random.default_rng(seed).integers(1, 4, n)
            weighted = self.fit(data, weights=counts, **self.fixed)
            repeated = self.fit(data.loc[data.index.repeat(counts)], **self.fixed)
            assert_close(weighted.params, repeated.params, 1e-7)

        check()

    def test_residual_identity(self):
        data = self.data()
        fit = self.fit(data, **self.fixed)[self.responses[0]]
        check = fit.orthogonality()
        literal = fit.resid @ (fit.fittedvalues - fit.fittedvalues.mean())
        assert abs(check.inner_product - literal) < 1e-9 * fit.centered_tss
        assert abs(check.expected - literal) < 1e-8 * fit.centered_tss
        assert check.is_orthogonal == (check.expected == 0)

    def test_path_and_at_agree(self):
        fit = self.fit(self.data(), cv=5, **self.candidates)[self.responses[0]]
        table_, path = fit.cv.table, fit.path
        names = [name for name in table_.columns if name in path.index.names]
        for row in (0, len(path) - 1):
            other = fit.at(**{name: table_[name].tolist()[row] for name in names})
            assert_close(other.params, path.iloc[row])
            assert_close(other.rsquared_cv, table_["rsquared_cv"][row])

    def test_constant_column_gets_zero_and_is_named(self):
        data = self.data()
        fit = self.fit(data.assign(flat=0.1), **self.fixed)
        assert np.all(fit.params.loc["flat"] == 0)
        assert_close(fit.params.drop("flat"), self.fit(data, **self.fixed).params)
        assert any("flat" in note for note in fit.summary().notes)

    def test_every_member_works_on_noise(self):
        data = self.data(24, 5)
        data[list(self.responses)] = np.random.default_rng(4).normal(size=(24, len(self.responses)))
        fit = self.fit(data, cv=4, select="1se" if self.candidates else "min")
        for name, member in inspect.getmembers(type(fit)):
            if isinstance(member, property) and not name.startswith("_"):
                getattr(fit, name)
        assert fit.conf_int().shape[0] == fit.cov_params().shape[0] == 6
        assert max(map(len, fit.summary().as_text().splitlines())) <= 80
        assert "R²" in repr(fit)

    def test_later_changes_to_the_frame_change_nothing(self):
        data = self.data()
        expected = self.fit(data.copy(), **self.fixed)
        fit = self.fit(data, **self.fixed)
        data.iloc[:, :] = 0.0
        assert_close(fit.rsquared_cv, expected.rsquared_cv, 1e-14)
        assert_close(fit.refit(drop=0).params, expected.refit(drop=0).params, 1e-14)

    def test_pickles(self):
        fit = self.fit(self.data(), cv=3, **self.candidates)
        copy = pickle.loads(pickle.dumps(fit))
        assert copy.summary().as_text() == fit.summary().as_text()

    def test_constant_response_is_refused(self):
        with pytest.raises(ss.DataError, match="same value"):
            self.fit(self.data().assign(**{self.responses[0]: 2.5}), **self.fixed)

    def test_signature_shows_the_shared_options(self):
        assert {"cv", "weights", "standardize"} <= set(inspect.signature(self.method).parameters)
        assert "strata" in self.method.__doc__
        with pytest.raises(ss.OptionError, match="Did you mean 'standardize'"):
            self.fit(pd.DataFrame(), standardise=False)
