"""Python threads over work that releases the GIL."""

import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property, lru_cache, partial
from typing import Any, TypeAlias, TypeVar

from threadpoolctl import ThreadpoolController

from gk._utils.resources import usable_cores
from gk._utils.validation import check_int
from gk_core.common import interrupt

Item = TypeVar("Item")
Result = TypeVar("Result")
Turn: TypeAlias = Callable[[int], AbstractContextManager[None]]

_QUIET_SECONDS = 1.0


class Workers:
    """How one call runs: on how many threads, and whether with a progress bar.

    `progress=None` shows one on long runs in a terminal. `partners` is the number of graphs that each column will ever
    be compared with, if the call knows it. A kernel may then skip preparation that would not pay.
    """

    def __init__(self, n_jobs: int | None = None, progress: bool | None = None, partners: int | None = None) -> None:
        asked = -1 if n_jobs is None else check_int("n_jobs", n_jobs, -1024, 1024)
        if asked == 0:
            raise ValueError("n_jobs must not be 0. Use a number of threads, or None for every core.")
        self.n_jobs, self._asked, self.progress, self.partners = n_jobs, asked, progress, partners

    @cached_property
    def threads(self) -> int:
        return self._asked if self._asked > 0 else max(1, usable_cores() + 1 + self._asked)

    def quiet(self) -> "Workers":
        """The same threads with no bar, for the parts of a job that shows its own."""
        return Workers(self.threads, False, self.partners)

    def each(
        self,
        task: str,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        consume: Callable[[Result], object] = lambda result: None,
        lookahead: int = 32,
    ) -> None:
        """Runs `function` on the items in parallel, and `consume` on its results, in order, in this thread.

        A thread may run `lookahead` items ahead: enough to work on behind a slow one, few enough to hold their results.
        """
        if len(items) == 1:
            consume(function(items[0]))
            return
        with single_threaded_blas, ExitStack() as stack:
            results: Iterator[Result] = map(function, items)
            if self.threads > 1:
                pool = stack.enter_context(_pool(self.threads))
                results = in_order(lambda item: pool.submit(function, item), items, lambda: lookahead * self.threads)
            advance = stack.enter_context(self.bar(task, len(items)))
            for result in results:
                consume(result)
                advance()

    def map(self, task: str, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        results: list[Result] = []
        self.each(task, function, items, results.append)
        return results

    def pipeline(self, task: str, function: Callable[[Item, Turn], object], items: Sequence[Item]) -> None:
        """Runs `function(item, turn)` in parallel. Its block `with turn(stage):` runs for one item at a time, in order.

        So each stage may fill a table of its own. Every item must pass through every stage.
        """
        passed, changed, failed = Counter[int](), threading.Condition(), [len(items)]

        @contextmanager
        def turn(index: int, stage: int) -> Iterator[None]:
            with changed:
                changed.wait_for(lambda: passed[stage] == index or min(failed) < index)
                if passed[stage] < index:
                    raise CancelledError
            yield
            with changed:
                passed[stage] += 1
                changed.notify_all()

        def run(index: int) -> None:
            try:
                function(items[index], partial(turn, index))
            except BaseException:
                with changed:
                    failed.append(index)
                    changed.notify_all()
                raise

        self.each(task, run, range(len(items)))

    @contextmanager
    def bar(self, task: str, total: int) -> Iterator[Callable[..., None]]:
        """Gives a function to call after each step. The bar appears only once the run has proved long."""
        start, done = time.monotonic(), 0
        shown: Any = None

        def advance(steps: int = 1) -> None:
            nonlocal done, shown
            done += steps
            if shown is not None:
                shown.update(steps)
            elif time.monotonic() - start > _QUIET_SECONDS and done < total and self._shows_progress():
                from tqdm import tqdm

                layout = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"
                shown = tqdm(desc=task, total=total, initial=done, leave=False, bar_format=layout)

        try:
            yield advance
        finally:
            if shown is not None:
                shown.close()

    def _shows_progress(self) -> bool:
        return bool(sys.stderr and sys.stderr.isatty()) if self.progress is None else self.progress


@contextmanager
def _pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Threads that end with the call, so that none is lost in a fork. Ctrl-C or an error stops them all."""
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(threads, "gk", interrupt.watch, (cancelled,))
    try:
        yield pool
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def in_order(
    submit: Callable[[Item], Any], items: Iterable[Item], window: Callable[[], int]
) -> Generator[Any, None, None]:
    """The results of futures, of threads or of Dask, with only a `window` of them pending."""
    pending: deque[Any] = deque()
    size = 0
    try:
        for index, item in enumerate(items):
            size = size if index % 64 else window()
            pending.append(submit(item))
            while len(pending) > size:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


class _SingleThreadedBlas:
    """The limit is global to the process, so the first call in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limits = threading.Lock(), 0, ExitStack()
        self._limited: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if (libraries := _blas(len(sys.modules))) is not self._limited:
                self._limits.enter_context(libraries.limit(limits=1))
            self._users, self._limited = self._users + 1, libraries

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limited = None
                self._limits.close()


@lru_cache(maxsize=1)
def _blas(modules: int) -> Any:
    """Finding the libraries takes milliseconds, so it is repeated only after an import, which may have loaded one."""
    return ThreadpoolController().select(user_api="blas")


single_threaded_blas = _SingleThreadedBlas()
