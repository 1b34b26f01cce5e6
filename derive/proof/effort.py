"""How hard z3 tries. Effort is counted in its own steps and in processor time, so load changes no verdict."""

import time
from collections.abc import Iterator

# z3's two methods in the order tried, and how many of its own steps each try may take.
TRIES = (("qfnra-nlsat", 20_000), ("smt", 50_000), ("qfnra-nlsat", 3_000_000))
# Processor time, for the rare search whose steps z3 does not count.
MOST_SECONDS = 1.0
# A theorem is given up once its fruitless tries have taken this many times as long.
MOST_WASTED = 8
# z3 knows only the wall clock. If a busy machine ran it out, it is asked again with these multiples.
PATIENCE = (1.25, 5, 20, 80)


class Effort:
    """The tries for one theorem."""

    def __init__(self) -> None:
        self.wasted = 0.0

    def tries(self) -> Iterator[tuple[str, int, int]]:
        """Yield a method, its steps and its milliseconds. The caller asks for more only if z3 gave up."""
        for method, steps in TRIES:
            for patience in PATIENCE:
                if self.wasted >= MOST_WASTED * MOST_SECONDS:
                    return
                seconds, clock, processor = patience * MOST_SECONDS, time.perf_counter(), time.thread_time()
                yield method, steps, int(1000 * seconds)
                used = time.thread_time() - processor
                if used >= MOST_SECONDS or time.perf_counter() - clock < 0.9 * seconds:
                    self.wasted += used
                    break
