"""The parts of a summary in HTML, LaTeX and Markdown. Every function escapes what it is given."""

import re
from collections.abc import Sequence
from itertools import groupby

from shrinkstats.display.escaping import NUMBER, escape_html, escape_latex, escape_markdown
from shrinkstats.display.layout import Entries, column_widths, fact_rows, panels, side_by_side, wrap
from shrinkstats.display.tables import Table

# Styles are inline because notebooks and mail programs drop style sheets. They name no colour,
# so dark themes work.
_HTML_TABLE = (
    '<table style="border-collapse:collapse;table-layout:auto;width:100%;margin:0 0 0.8em;'
    'border-top:1.5px solid;border-bottom:1.5px solid;font-variant-numeric:tabular-nums">'
)
_HTML_LEFT = "padding:0.15em 0.6em;text-align:left;overflow-wrap:break-word;max-width:24em"
_HTML_RIGHT = "padding:0.15em 0.6em;text-align:right"

# What fits the text block of LaTeX's article class in small type.
_LATEX_COLUMNS = 76
_LATEX_ROWS = 45


def html_facts(left: Entries, right: Entries) -> str:
    """Set two lists of facts side by side."""
    styles = [_HTML_LEFT, _HTML_LEFT, _HTML_LEFT, _HTML_RIGHT]
    rows = [_html_row("td", row, styles) for row in fact_rows(left, right)]
    return "\n".join([_HTML_TABLE, *rows, "</table>"])


def html_table(table: Table) -> str:
    """Set a table with rules above, below and under its header."""
    header, rows, title = table.own_headings, table.rows, table.title
    spans = "".join(
        f'<th colspan="{count}" style="{_HTML_RIGHT}">{escape_html(span)}</th>'
        for span, count in _runs(table.spans)
    )
    above = f"<tr>{spans}</tr>" * any(table.spans)
    styles = [_HTML_LEFT, *[_HTML_RIGHT] * (len(header) - 1)]
    caption = (
        '<caption style="caption-side:top;text-align:left;font-weight:bold;padding:0.2em 0">'
        f"{escape_html(title)}</caption>"
    )
    return "\n".join(
        [
            f'<div style="overflow-x:auto">{_HTML_TABLE}{caption if title else ""}',
            f'<thead style="border-bottom:1px solid">{above}'
            f"{_html_row('th', header, styles)}</thead>",
            "<tbody>",
            *(_html_row("td", row, styles) for row in rows),
            "</tbody></table></div>",
        ]
    )


def latex_facts(left: Entries, right: Entries) -> str:
    """Set two lists of facts side by side, or one under the other where they do not fit."""
    rows = fact_rows(left, right)
    joined = [[label, value, f"{other} {figure}"] for label, value, other, figure in rows]
    if sum(column_widths(joined)) <= _LATEX_COLUMNS:
        template = r"{} & {} & {}\hfill\ {} \\"
        return _tabular("lll", [template.format(*map(escape_latex, row)) for row in rows])
    half = _LATEX_COLUMNS // 2
    stacked = [side_by_side([wrap(a, half), wrap(b, half)]) for a, b in (*left, *right)]
    return _tabular("lr", [_latex_row(line) for fact in stacked for line in fact])


def latex_table(table: Table) -> str:
    """Set a table as one ``tabular*``, or as several if it is too wide or long for a page."""
    table, title, parts = table.within(_LATEX_COLUMNS), table.title, []
    each = panels(table.own_headings, table.rows, _LATEX_COLUMNS, table.spans)
    for columns, (head, *body) in each:
        alignment = "l" + "r" * (len(head[0]) - 1)
        spans = _runs([table.spans[column] for column in columns])
        above = " & ".join(rf"\multicolumn{{{n}}}{{r}}{{{escape_latex(s)}}}" for s, n in spans)
        top = [*[above + r" \\"] * (len(spans) > 1), *map(_latex_row, head), r"\midrule"]
        lines = [_latex_row(line) for row in body for line in row]
        for start in range(0, max(len(lines), 1), _LATEX_ROWS):
            parts.append(_tabular(alignment, top + lines[start : start + _LATEX_ROWS]))
    heading = f"\\textbf{{{escape_latex(title)}}}\\par\\nopagebreak\\smallskip\n" if title else ""
    return heading + "\n".join(parts)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Set a pipe table."""
    from tabulate import tabulate

    head, *body = ([escape_markdown(cell) for cell in row] for row in (header, *rows))
    alignment = ["left", *["right"] * (len(head) - 1)] if body else None
    return tabulate(body, head, tablefmt="pipe", disable_numparse=True, colalign=alignment)


def _runs(spans: Sequence[str]) -> list[tuple[str, int]]:
    return [(span, len(list(run))) for span, run in groupby(spans)]


def _html_row(tag: str, cells: Sequence[str], styles: Sequence[str]) -> str:
    inner = "".join(
        f'<{tag} style="{style}{";white-space:nowrap" if NUMBER.fullmatch(cell) else ""}">'
        f"{escape_html(cell)}</{tag}>"
        for cell, style in zip(cells, styles, strict=True)
    )
    return f"<tr>{inner}</tr>"


def _tabular(alignment: str, lines: Sequence[str]) -> str:
    begin = rf"\begin{{tabular*}}{{\linewidth}}{{@{{\extracolsep{{\fill}}}}{alignment}@{{}}}}"
    return "\n".join([begin, r"\toprule", *lines, r"\bottomrule", r"\end{tabular*}\par\medskip"])


def _latex_row(cells: Sequence[str]) -> str:
    name, *others = cells
    return " & ".join([escape_latex(name), *map(_latex_cell, others)]) + r" \\"


def _latex_cell(cell: str) -> str:
    """Give numbers a true minus sign and a power of ten."""
    if not NUMBER.fullmatch(cell):
        return escape_latex(cell)
    number = re.sub(r"e([-+]?\d+)", lambda match: rf"{{\times}}10^{{{int(match[1])}}}", cell)
    return "$" + number.replace("inf", r"\infty").replace("%", r"\%") + "$"
