import threading
from concurrent.futures import ThreadPoolExecutor

import matplotlib

from shrinkstats.display.plots.chart import Chart


def test_charts_drawn_in_threads_leave_the_style_alone():
    inside, overlapped, first_done = (threading.Event() for _ in range(3))

    def first(_):
        inside.set()
        # If the second chart could start now, it would take our style for the user's.
        overlapped.wait(0.3)

    def second(_):
        overlapped.set()
        assert first_done.wait(30)

    with matplotlib.rc_context({"font.size": 23}), ThreadPoolExecutor(2) as pool:
        early = pool.submit(Chart("first", first, "").as_svg)
        assert inside.wait(30)
        late = pool.submit(Chart("second", second, "").as_svg)
        early.result()
        first_done.set()
        late.result()
        assert matplotlib.rcParams["font.size"] == 23
