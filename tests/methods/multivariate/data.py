import json
from pathlib import Path

import pandas as pd

from tests.simulate import predictors, table

R = json.loads((Path(__file__).parents[2] / "reference" / "multivariate.json").read_text())
RESPONSES = ["y1", "y2", "y3"]
ALL = "y1 + y2 + y3 ~ ."
RAW = {"standardize": False, "standardize_y": False}


def several(n=30, p=6, seed=0, **options):
    return table(n, p, seed, RESPONSES, **options)


def frame(x, y):
    return (
        pd.DataFrame(x).add_prefix("x").join(pd.DataFrame(y).rename(columns=lambda j: f"y{j + 1}"))
    )


def centred(data):
    data = data - data.mean()
    return predictors(data).to_numpy(), data.filter(regex="^y").to_numpy()


def slopes(fit):
    return fit.params.to_numpy()[1:]
