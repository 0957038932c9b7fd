"""Save a small model of every method, with what it gives: python -m tests.storage.make_models

The files go to models/VERSION. Run this once for each release, and never change or remove the
folder of a version that has been released: its files are what later releases must open.
"""

import json
from pathlib import Path

import pandas as pd

import shrinkstats as ss
from shrinkstats.classification.foreign import knows_outliers
from shrinkstats.classification.plsda_result import PLSDAResult
from shrinkstats.results.view import view_of
from tests.storage.families import NAMES, NEW, WITHOUT_ROWS, fitted

MODELS = Path(__file__).with_name("models")
_OF_LIMITS = ("outliers", "contributions")
_OF_ROWS = ("resid", "fittedvalues", "scores", "observed", "cv_predictions", "relations")


def outputs(fit, new):
    """Give the tables and numbers that docs/saving.md promises of any saved model."""
    found = {}
    # PLS-DA had no outlier limits in 0.1.0, so such a file has them only through its rows.
    lacks_limits = isinstance(fit, PLSDAResult) and not knows_outliers(view_of(fit).analysis)
    for name, arguments in WITHOUT_ROWS.items():
        if hasattr(type(fit), name) and not (lacks_limits and name in _OF_LIMITS):
            member = getattr(fit, name)
            rows = [new[: len(given)] for given in arguments or ()]
            found[name] = member if arguments is None else member(*rows)
    if hasattr(fit, "get_prediction"):
        one = fit[fit.responses[0]]
        found["cv.table"] = one.cv.table
        found["get_prediction"] = one.get_prediction(new).summary_frame()
        found["orthogonality"] = one.orthogonality().table
    if hasattr(fit, "posterior"):
        found["posterior"] = fit.posterior().interval()
    if hasattr(fit, "membership"):
        found["pvalues"] = fit.pvalues(new)
    assert found.pop("summary").tables
    return found


def outputs_of_rows(fit, new):
    """Give what needs ``data=True`` too."""
    found = {name: getattr(fit, name) for name in _OF_ROWS if hasattr(type(fit), name)}
    if hasattr(fit, "get_prediction"):
        one = fit[fit.responses[0]]
        found["cv.predictions"] = one.cv.predictions
        found["at"] = one.at().params
        found["refit"] = one.refit(drop=one.resid.index[0]).params
        found["impute"] = one.predict(new, missing="impute")
        found["bootstrap"] = one.bootstrap(4).sd
    return found


def as_json(values):
    if isinstance(values, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(values)
        frame = frame.set_axis(map(str, frame.index)).set_axis(map(str, frame.columns), axis=1)
        return json.loads(frame.to_json(orient="split", double_precision=12))
    return json.loads(json.dumps(values))


def main():
    folder = MODELS / ss.__version__
    folder.mkdir(parents=True, exist_ok=True)
    NEW.to_csv(folder / "new.csv")
    new, expected = pd.read_csv(folder / "new.csv", index_col=0), {}
    for name in NAMES:
        fit = fitted(name)
        fit.save(folder / f"{name}.model")
        fit.save(folder / f"{name}.rows.model", data=True)
        found = outputs(fit, new) | outputs_of_rows(fit, new)
        expected[name] = {key: as_json(values) for key, values in found.items()}
    lines = ",\n".join(
        f"{json.dumps(name)}: {json.dumps(values, separators=(',', ':'))}"
        for name, values in expected.items()
    )
    (folder / "expected.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
