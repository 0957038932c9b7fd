"""The notebook's view of a result that has no summary, or none that is quick."""

import pandas as pd

from shrinkstats.display.summary import Summary

_MOST_ROWS = 20


def html_view(text: str, frame: pd.DataFrame | None = None) -> str:
    """Show the first line of ``text`` as a title, the others as notes, and then any frame."""
    title, *notes = (line.strip() for line in text.splitlines())
    html = Summary(title, notes=notes).as_html()
    if frame is None:
        return html
    table = frame.to_html(max_rows=_MOST_ROWS, max_cols=_MOST_ROWS, border=0)
    return f'{html}<div class="tex2jax_ignore mathjax_ignore">{table}</div>'
