"""Store skmatter's fitted values: ``python -m tests.reference.pcovr``, with skmatter installed.

It pins scikit-learn, so the tests read these numbers and do not import it.
"""

import json
from importlib import metadata
from pathlib import Path

import numpy as np
from sklearn.linear_model import LinearRegression
from skmatter.decomposition import PCovR

from tests.methods.multivariate.data import centred, several

x, y = centred(several())
fitted = {}
for alpha in (0.1, 0.9):
    on_x, on_y = alpha / np.sum(x**2), (1 - alpha) / np.sum(y**2)
    regressor = LinearRegression(fit_intercept=False)
    peer = PCovR(on_x / (on_x + on_y), n_components=2, regressor=regressor).fit(x, y)
    fitted[alpha] = peer.predict(x).tolist()
stored = {"skmatter": metadata.version("skmatter"), "fitted": fitted}
Path(__file__).with_suffix(".json").write_text(json.dumps(stored) + "\n")
