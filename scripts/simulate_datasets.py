"""Write the simulated example tables in shrinkstats/datasets.

Run ``python scripts/simulate_datasets.py``. The generator is ``RandomState``, whose stream numpy
keeps the same from release to release.
"""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[1] / "shrinkstats" / "datasets"

# Mean concentration in µg/L, decimals reported, and the effect on toxicity of one standard
# deviation.
METALS = {
    "Cd": (1.8, 2, 1.5),
    "Cr": (24.0, 1, 1.0),
    "Cu": (85.0, 1, 4.0),
    "Fe": (920.0, 0, 0.5),
    "Ni": (31.0, 1, 1.5),
    "Pb": (14.0, 1, 2.0),
    "Zn": (240.0, 0, 3.5),
}


def wastewater(seed: int = 1) -> pd.DataFrame:
    """Simulate 19 effluent samples whose metals rise and fall with one common discharge."""
    random = np.random.RandomState(seed)
    rows = 19
    discharge = random.standard_normal(rows)
    table = pd.DataFrame({"pH": (7.2 - 0.2 * discharge + random.normal(0, 0.3, rows)).round(1)})
    toxicity = 45 - 12 * (table["pH"] - 7.2) + random.normal(0, 6, rows)
    for metal, (mean, decimals, effect) in METALS.items():
        relative = np.exp(0.35 * (discharge + random.normal(0, 0.17, rows)))
        measured = (mean * relative).round(decimals)
        table[metal] = measured if decimals else measured.astype(int)
        toxicity += effect * (relative - 1) / 0.35
    table.insert(0, "tox", toxicity.round(1))
    return table


def qsar(seed: int = 1) -> pd.DataFrame:
    """Simulate 154 compounds whose 52 descriptors and activity share two latent factors."""
    random = np.random.RandomState(seed)
    rows, columns, measured = 154, 52, 27
    factors = random.standard_normal((rows, 2))
    loadings = random.standard_normal((2, columns)) * [[1.0], [0.7]]
    noise = random.normal(0, 0.3, (rows, columns))
    order = random.permutation(rows)
    unmeasured = order[measured:]
    within, off, both = unmeasured[:2], unmeasured[2:5], unmeasured[5:6]
    factors[within] = [[4.6, 2.5], [-3.0, 4.4]]
    factors[both] = [-4.2, -3.4]
    noise[np.concatenate([off, both])] *= 3.5

    units = 10 ** random.uniform(-0.5, 1.5, columns)
    descriptors = (factors @ loadings + noise + random.uniform(0, 10, columns)) * units
    activity = 6 + factors @ [0.6, -0.8] + random.normal(0, 0.25, rows)
    activity[unmeasured] = np.nan
    table = pd.DataFrame(
        descriptors.round(3),
        index=pd.Index([f"C{number:03d}" for number in range(1, rows + 1)], name="compound"),
        columns=[f"d{number:02d}" for number in range(1, columns + 1)],
    )
    table.insert(0, "activity", activity.round(2))
    return table


if __name__ == "__main__":
    wastewater().to_csv(FOLDER / "wastewater.csv", index=False)
    qsar().to_csv(FOLDER / "qsar.csv")
