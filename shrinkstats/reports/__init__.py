"""Self-contained HTML reports. The same input gives the same bytes."""

from shrinkstats.reports.pages import write_report

__all__ = ["write_report"]
