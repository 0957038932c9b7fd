"""From a formula and a table to a numeric design, and a recipe that repeats it on new rows.

``syntax`` parses the text, ``binding`` ties its names to columns and functions, ``algebra``
expands the terms, ``coding`` lays them out as columns, and ``build`` runs those steps in turn.
"""

from shrinkstats.formula.build import build_design
from shrinkstats.formula.design import Design
from shrinkstats.formula.recipe import NewRows, Recipe
from shrinkstats.formula.tables import as_frame

__all__ = ["Design", "NewRows", "Recipe", "as_frame", "build_design"]
