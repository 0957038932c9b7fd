"""Self-contained HTML reports. The same input gives the same bytes."""

from shrinkstats.results.reports.pages import write_comparison_report, write_report

__all__ = ["write_comparison_report", "write_report"]
