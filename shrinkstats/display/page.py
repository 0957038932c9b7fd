"""A report as one HTML page that needs no other file, script or network."""

import base64
import html
from collections.abc import Sequence
from dataclasses import dataclass

from shrinkstats.display.escaping import escape_html
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.summary import Summary

_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body{font:15px/1.5 system-ui,sans-serif;color:#1a1a1a;background:#fff;max-width:62em;
 margin:2em auto;padding:0 1em;overflow-wrap:break-word}
h1{font-size:1.6em;margin-bottom:0}
h2{font-size:1.2em;margin-top:1.8em;border-bottom:1px solid #ccc;break-after:avoid}
p{max-width:52em}
.figures{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(22em,100%),1fr));
 gap:1.5em 2em}
figure{margin:0;break-inside:avoid}
img{width:100%}
figcaption{font-size:.87em;color:#444}
pre{background:#f4f4f4;padding:.8em;white-space:pre-wrap}
dl{display:grid;grid-template-columns:max-content minmax(0,1fr);gap:.3em 1.5em}
dt{font-weight:600}
dd{margin:0}
</style>"""


@dataclass(frozen=True)
class Page:
    """What a report says. All of its text is plain, and is escaped here.

    Attributes
    ----------
    omissions
        Sentences about figures that were left out.
    call, record
        The code that repeats the analysis, and labelled facts such as versions.
    """

    title: str
    summary: Summary
    charts: Sequence[Chart]
    omissions: Sequence[str]
    methods: str
    call: str
    record: Sequence[tuple[str, str]]

    def as_html(self) -> str:
        """Return the whole document."""
        title = escape_html(self.title)
        record = [f"<dt>{escape_html(k)}</dt><dd>{escape_html(v)}</dd>" for k, v in self.record]
        lines = [
            _HEAD,
            f"<title>{title}</title>\n</head>\n<body>\n<h1>{title}</h1>",
            "<h2>Summary</h2>",
            self.summary.as_html(),
            '<h2>Figures</h2>\n<div class="figures">',
            *(_figure(number, chart) for number, chart in enumerate(self.charts, start=1)),
            "</div>",
            *(f"<p>{escape_html(sentence)}</p>" for sentence in self.omissions),
            f'<h2>Methods</h2>\n<p id="methods">{escape_html(self.methods)}</p>',
            f'<h2>To repeat this analysis</h2>\n<pre id="call">{html.escape(self.call)}</pre>',
            "<dl>",
            *record,
            "</dl>\n</body>\n</html>\n",
        ]
        return "\n".join(lines)


def _figure(number: int, chart: Chart) -> str:
    source = f"data:image/svg+xml;base64,{base64.b64encode(chart.as_svg()).decode()}"
    return (
        f'<figure><img alt="{escape_html(chart.title)}" src="{source}">\n'
        f"<figcaption><b>Figure {number}.</b> {escape_html(chart.caption)}</figcaption></figure>"
    )
