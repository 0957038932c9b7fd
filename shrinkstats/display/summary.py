"""One plain description of a summary, rendered as text, HTML, LaTeX, Markdown or CSV."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass

from shrinkstats.display import markup, text
from shrinkstats.display.console import printable
from shrinkstats.display.escaping import escape_csv, escape_html, escape_latex, escape_markdown
from shrinkstats.display.layout import wrap
from shrinkstats.display.tables import Table

__all__ = ["Summary", "Table"]

# The rules are those of booktabs if the document loads it, and plain lines if not.
_LATEX_OPENING = r"""\begin{flushleft}
\small\setlength{\tabcolsep}{3pt}
\providecommand{\toprule}{\hline\noalign{\smallskip}}
\providecommand{\midrule}{\noalign{\smallskip}\hline\noalign{\smallskip}}
\providecommand{\bottomrule}{\noalign{\smallskip}\hline}"""

# The classes keep MathJax from reading the dollar signs in users' names as mathematics.
_HTML_OPENING = (
    '<div class="shrinkstats-summary tex2jax_ignore mathjax_ignore" '
    'style="max-width:52em;overflow-wrap:break-word">'
)


@dataclass(frozen=True, repr=False)
class Summary:
    """A title, two columns of labelled facts, tables and notes.

    It prints as text, and shows as HTML in a notebook.

    Examples
    --------
    >>> table = Table(["", "coef"], [["pH", "-1.25"], ["Cu", "0.50"]])
    >>> print(Summary("A fit", [], [], [table], ["A note."]).as_markdown())
    **A fit**
    <BLANKLINE>
    |    |   coef |
    |:---|-------:|
    | pH |  -1.25 |
    | Cu |   0.50 |
    <BLANKLINE>
    A note.
    """

    title: str
    left: Sequence[tuple[str, str]] = ()
    right: Sequence[tuple[str, str]] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()

    def as_text(self) -> str:
        """Return plain text, at most 80 columns wide."""
        sections = [text.fact_lines(self.left, self.right)]
        for table in self.tables:
            heading = wrap(table.title, text.WIDTH) if table.title else []
            sections.append(heading + text.table_lines(table))
        sections.append([line for note in self.notes for line in wrap(note, text.WIDTH, "  ")])
        body = [line for section in sections if section for line in ("-" * text.WIDTH, *section)]
        lines = [*text.title_lines(self.title), "=" * text.WIDTH, *body[1:], "=" * text.WIDTH]
        return "\n".join(line.rstrip() for line in lines)

    def as_html(self) -> str:
        """Return an HTML fragment that needs no style sheet."""
        title = escape_html(self.title)
        parts = [_HTML_OPENING, f'<p style="text-align:center;font-weight:bold">{title}</p>']
        if self.left or self.right:
            parts.append(markup.html_facts(self.left, self.right))
        parts += [markup.html_table(table) for table in self.tables]
        parts += [
            f'<p style="margin:0.2em 0;font-size:90%">{escape_html(note)}</p>'
            for note in self.notes
        ]
        return "\n".join([*parts, "</div>"])

    def as_latex(self) -> str:
        """Return a LaTeX fragment that needs no package, and uses booktabs if it is loaded."""
        title = escape_latex(self.title)
        parts = [_LATEX_OPENING, rf"{{\centering\textbf{{{title}}}\par}}\nopagebreak\smallskip"]
        if self.left or self.right:
            parts.append(markup.latex_facts(self.left, self.right))
        parts += [markup.latex_table(table) for table in self.tables]
        parts += [rf"{{\footnotesize {escape_latex(note)}\par}}" for note in self.notes]
        return "\n".join([*parts, r"\end{flushleft}"])

    def as_markdown(self) -> str:
        """Return Markdown with pipe tables."""
        parts = [f"**{escape_markdown(self.title)}**"]
        if self.left or self.right:
            parts.append(markup.markdown_table(["", ""], [*self.left, *self.right]))
        for table in self.tables:
            if table.title:
                parts.append(f"**{escape_markdown(table.title)}**")
            parts.append(markup.markdown_table(table.header, table.rows))
        return "\n\n".join([*parts, *map(escape_markdown, self.notes)])

    def as_csv(self) -> str:
        """Return CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
        rows: list[Sequence[str]] = [[self.title], *self.left, *self.right]
        for table in self.tables:
            rows += [[], [table.title]] if table.title else [[]]
            rows += [table.header, *table.rows]
        if self.notes:
            rows += [[], *([note] for note in self.notes)]
        buffer = io.StringIO()
        csv.writer(buffer, lineterminator="\n").writerows(map(escape_csv, row) for row in rows)
        return buffer.getvalue()

    def __repr__(self) -> str:
        # Stand-ins may be longer, so they go in before the layout.
        def each(cells: Sequence[str]) -> list[str]:
            return list(map(printable, cells))

        left, right = (
            [(printable(k), printable(v)) for k, v in f] for f in (self.left, self.right)
        )
        tables = [
            Table(each(t.header), list(map(each, t.rows)), printable(t.title), each(t.optional))
            for t in self.tables
        ]
        spelled = Summary(printable(self.title), left, right, tables, each(self.notes))
        return printable(spelled.as_text())

    def _repr_html_(self) -> str:
        return self.as_html()
