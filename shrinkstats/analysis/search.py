"""The error of a whole search: the winner is picked again in each outer fold, without its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.comparison import has_inner_folds
from shrinkstats.analysis.estimates import facts
from shrinkstats.analysis.figures import nested_score
from shrinkstats.analysis.new_rows.transfer import notes_of
from shrinkstats.analysis.tuning import choice, nested, plans_of
from shrinkstats.arrays import Floats
from shrinkstats.notes import find, note
from shrinkstats.validation.nested import OuterErrors, inner_losses


@part("inner_loss")
def inner_loss(analysis: Analysis) -> Floats:
    """Give the cross-validated loss within each outer training set that has folds of its own."""
    if (known := nested(analysis).inner) is not None:
        return known
    tuned, losses = choice(analysis), []
    for plan in (plan.outer for plan in plans_of(analysis)):
        mean = inner_losses(plan, analysis.model, tuned.grid, tuned.rule)[0]
        losses.append(mean[has_inner_folds(plan), 0])
    return np.concatenate(losses)


def search_errors(fits: Sequence[Sequence[tuple[Analysis, int]]]) -> OuterErrors:
    """Test in each outer fold the fit with the least inner loss.

    Each fit is given as the analysis and the column of every response, all on the same folds.
    """
    usable = np.concatenate([has_inner_folds(plan.outer) for plan in plans_of(fits[0][0][0])])

    def common(values: Floats) -> Floats:
        return values[usable] if len(values) == len(usable) else values

    losses = [np.mean([inner_loss(analysis) for analysis, _ in fit], axis=0) for fit in fits]
    errors = np.array([[common(nested(a).errors)[:, column] for a, column in fit] for fit in fits])
    plain = max(fits, key=lambda fit: (fit[0][0].recipe.intercept, not fit[0][0].recipe.offsets))
    totals = [common(nested(analysis).total_squares)[:, column] for analysis, column in plain]
    first, winners = nested(fits[0][0][0]), np.argmin(losses, axis=0)
    chosen = errors[winners, :, np.arange(len(winners))]
    return OuterErrors(chosen, np.transpose(totals), common(first.weights), first.rounds)


def after_search(analysis: Analysis, errors: OuterErrors, **searched: int) -> Analysis:
    """Copy an analysis, giving it the nested errors of the search that it won."""
    sums = facts(analysis)
    notes = (
        *(each for each in sums.notes if each.kind != "searched"),
        note("searched", **searched),
    )
    stale = {nested_score.key, inner_loss.key}
    parts = {key: value for key, value in analysis.parts.items() if key not in stale}
    return replace(
        analysis, parts=parts | {facts.key: replace(sums, notes=notes), nested.key: errors}
    )


def was_searched_for(analysis: Analysis) -> bool:
    """Tell whether the nested errors are those of a search."""
    return find(notes_of(analysis), "searched") is not None


def winner_of(
    fits: Sequence[Sequence[tuple[Analysis, int]]], n_fits: int, n_ranges: int
) -> dict[Analysis, Analysis]:
    """Give each analysis of the first fit its copy with the errors of the search among all.

    Responses with rows of their own share no folds, so each of them picks its own winners.
    """
    copies, places = {}, fits[0]
    for analysis in dict.fromkeys(analysis for analysis, _ in places):
        together = [k for k, (each, _) in enumerate(places) if each.study is analysis.study]
        found = search_errors([[fit[k] for k in together] for fit in fits])
        # Of a joint fit, only some responses may have been compared.
        errors, totals = np.full((2, len(found.weights), len(analysis.response_names)), np.nan)
        for at, (each, column) in enumerate(places[k] for k in together):
            if each is analysis:
                errors[:, column], totals[:, column] = (
                    found.errors[:, at],
                    found.total_squares[:, at],
                )
        own = replace(found, errors=errors, total_squares=totals)
        copies[analysis] = after_search(analysis, own, fits=n_fits, ranges=n_ranges)
    return copies
