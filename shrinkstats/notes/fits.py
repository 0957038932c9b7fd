"""Notes about what a method did."""

from shrinkstats.notes.phrases import Wording


def _rank_is_full(full: int, penalized: bool) -> str:
    plain = "ridge regression" if penalized else "least squares"
    return f"The rank can be at most {full} here, and at {full} the fit is {plain}."


def _ridge_by_gcv(forced: bool) -> str:
    reason = "There are too few rows for least squares, so the" if forced else "The"
    return f"{reason} fit starts from ridge, with delta chosen by GCV (in each fold too)."


def _search(search: str, forced: bool) -> str:
    if search == "exhaustive":
        return "The search was exhaustive: no subset of this size fits better."
    why = ", as an exhaustive one would be slow" * forced
    return f"The search was {search}{why}; another subset of this size may fit better."


def _all_slopes_zero(rule: str) -> str:
    margin = "a standard error" if rule == "1se" else rule * rule.endswith("%")
    by = f" by more than {margin}" * bool(margin)
    return f"No candidate beat the model without these predictors{by}, so their slopes are all 0."


WORDING: Wording = {
    "rank_deficient": "The {columns} varying columns have rank {rank}, so many coefficient vectors "
    "fit equally well; this is the shortest. collinearity() names the dependencies.",
    "saturated": "The fit passes through every row, so the error variance is unknown.",
    "interpolates": "The fit passes through nearly every row, so in-sample R² says nothing.",
    "collinear": "The predictors are collinear (condition number {condition:.3g}), and without a "
    "penalty this method is as unstable as least squares. Use {remedy}, which chooses a ridge "
    "penalty, or pls.",
    "factors_run_out": "The data hold only {found:g} of the {asked} factors asked for: with those, "
    "the fit is already least squares.",
    "tied_components": lambda count: (
        f"Components {count} and {count + 1} have almost the same variance, so which of them is "
        "kept is nearly arbitrary."
    ),
    "is_least_squares": "At delta = 0 this is least squares.",
    "is_one_factor": "At infinite delta this is PLS with one factor.",
    "rank_is_full": _rank_is_full,
    "maximum_likelihood": "The fit is by maximum likelihood.",
    "ridge_by_gcv": _ridge_by_gcv,
    "search": _search,
    "all_slopes_zero": _all_slopes_zero,
    "at_boundary": "The chosen {parameter} is at a boundary: it is the {end} of the candidates.",
    "reml_in_folds": "Each delta is chosen by REML, again in each fold, so the cross-validated R² "
    "allows for tuning.",
    "side_by_side": "Intervals are in brackets. Only confidence intervals are tests: credible ones "
    "rest on the prior, and stability ones ignore the bias of shrinkage.",
    "more_coefficients": "{count} smaller coefficients are left out; max_terms=None shows them.",
    "see_one_response": "fit[{response!r}].summary() and the like give intervals and details.",
}
