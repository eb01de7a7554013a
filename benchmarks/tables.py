"""Results as Markdown tables, ready for docs/."""

import statistics
import time


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def share(flags):
    flags = [bool(flag) for flag in flags]
    return f"{sum(flags)} of {len(flags)} ({sum(flags) / max(len(flags), 1):.0%})"


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_ms(times):
    return f"{1000 * statistics.median(times):,.0f} ms"
