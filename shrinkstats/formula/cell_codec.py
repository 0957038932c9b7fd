"""How dates, intervals and the like are saved, as cells of a table or as levels."""

import datetime
import decimal
from typing import Any

import pandas as pd

from shrinkstats.tagged import Codec, Custom


def _iso(value: Any) -> str:
    return str(value.isoformat())


CELL_TYPES: dict[str, Custom] = {
    "timestamp": Custom(datetime.datetime, _iso, pd.Timestamp),
    "date": Custom(datetime.date, _iso, datetime.date.fromisoformat),
    "time": Custom(datetime.time, _iso, datetime.time.fromisoformat),
    "duration": Custom(datetime.timedelta, lambda span: _iso(pd.Timedelta(span)), pd.Timedelta),
    "decimal": Custom(decimal.Decimal, str, decimal.Decimal),
    "period": Custom(pd.Period, lambda p: [str(p), p.freqstr], lambda pair: pd.Period(*pair)),
    "interval": Custom(
        pd.Interval,
        lambda interval: CELLS.encode([interval.left, interval.right, interval.closed]),
        lambda ends: pd.Interval(*CELLS.decode(ends)),
    ),
}
CELLS: Codec = Codec({}, CELL_TYPES)
