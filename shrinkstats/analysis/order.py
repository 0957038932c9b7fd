"""What the summary says about the order of the rows, when none was declared."""

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.notes import Note


@part("order_notes")
def order_notes(analysis: Analysis) -> tuple[Note, ...]:
    """Look for a pattern down the table. It takes a small fit, so only a summary asks."""
    return () if analysis.source is None else tuple(analysis.source.order_notes())
