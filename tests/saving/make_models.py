"""Save a small model of every method, with what it predicts: python -m tests.saving.make_models

The files go to models/VERSION. Run this once for each release, and never change or remove the
folder of a version that has been released: its files are what later releases must open.
"""

import json
import shutil
from pathlib import Path

import pandas as pd

import shrinkstats as ss
from tests.saving.families import NAMES, NEW, fitted

MODELS = Path(__file__).with_name("models")
WITH_ROWS = ("ridge", "johansen")


def outputs(fit, new):
    """Give, as frames, what a saved model must go on giving."""
    if not hasattr(fit, "predict"):
        return {"tests": fit.tests, "beta": fit.beta}
    if hasattr(fit, "classes"):
        scores = fit.predict_proba(new) if hasattr(fit, "predict_proba") else fit.pvalues(new)
        return {"predict": fit.predict(new), "scores": scores, "confusion": fit.confusion()}
    one = fit[fit.responses[0]]
    return {
        "predict": fit.predict(new),
        "conf_int": one.conf_int(),
        "cv": one.cv.table,
        "intervals": one.get_prediction(new).summary_frame(),
        "outliers": one.outliers(new),
    }


def as_json(values):
    return pd.DataFrame(values).to_json(orient="split", double_precision=15)


def main():
    folder = MODELS / ss.__version__
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    NEW.to_csv(folder / "new.csv")
    new, expected = pd.read_csv(folder / "new.csv", index_col=0), {}
    for name in NAMES:
        fit = fitted(name)
        fit.save(folder / f"{name}.model", data=name in WITH_ROWS)
        expected[name] = {key: json.loads(as_json(v)) for key, v in outputs(fit, new).items()}
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(v)}" for name, v in expected.items())
    (folder / "expected.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
