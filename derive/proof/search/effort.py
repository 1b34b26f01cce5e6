"""How hard z3 tries. Effort is counted in its own steps, so that a verdict does not depend on the machine."""

import time
from collections.abc import Iterator

LONG_TRY = 2_000_000
# z3's two methods in the order tried, and how many steps each try may take.
TRIES = (("qfnra-nlsat", 20_000), ("smt", 50_000), ("qfnra-nlsat", LONG_TRY))
# A theorem is given up once its fruitless tries have taken this many.
MOST_WASTED = 4 * LONG_TRY
# z3 does not count its work on long algebraic numbers, so processor time stops a try that is stuck in them.
MOST_SECONDS = 3.0
# z3 knows only the wall clock. If a busy machine ran it out, it is asked again with these multiples.
PATIENCE = (1.25, 5, 20, 80)


class Attempts:
    """The tries for one theorem."""

    def __init__(self) -> None:
        self.wasted = 0

    def tries(self) -> Iterator[tuple[str, int, int]]:
        """Yield a method, its steps and its milliseconds. The caller asks for more only if z3 gave up."""
        for method, steps in TRIES:
            for patience in PATIENCE if self.wasted < MOST_WASTED else ():
                seconds, clock, processor = patience * MOST_SECONDS, time.perf_counter(), time.thread_time()
                yield method, steps, int(1000 * seconds)
                stuck = time.thread_time() - processor >= MOST_SECONDS
                if stuck or time.perf_counter() - clock < 0.9 * seconds:
                    self.wasted += LONG_TRY if stuck else steps
                    break
