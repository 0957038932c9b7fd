"""The study that ``refit`` asks for, for any kind of result."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.rebuilding import Response, design_of
from shrinkstats.analysis.study import Study
from shrinkstats.errors import OptionError
from shrinkstats.formula.text import updated


def study_again(
    old: Analysis, drop: Any, formula: Any, data: Any, options: Options, changed: Mapping[str, Any]
) -> Study:
    """Make a study with ``options``, of the old formula and table unless others are given."""
    recipe = old.recipe
    text = recipe.formula if formula is None else updated(recipe.formula, formula)
    if data is None:
        changed = changed if formula is None else {**changed, "formula": text}
        return old.study.redo(drop, options, changed)
    for name, values in options.row_values().items():
        if np.ndim(values) and name not in changed:
            raise OptionError(
                f"{name} was given for the rows of the old table. Give it again for the new data, "
                f"or pass {name}=None."
            )
    response: Response = "class" if recipe.classes else "numeric" if recipe.responses else "none"
    study = MemoryStudy(design_of(text, data, options, old.method.one_hot, response), options)
    return study if drop is None else study.redo(drop, options, {})
