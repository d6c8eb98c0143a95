import time


def seconds(work):
    """The best of as many runs as fit in a second, up to five."""
    times = []
    while sum(times) < 1 and len(times) < 5:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
