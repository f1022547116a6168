"""Local worker processes that end quietly at Ctrl-C."""

import multiprocessing
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.process import BaseProcess
from typing import Any


class Pool(ProcessPoolExecutor):
    """Ctrl-C reaches the whole process group. These workers just stop, even as they start.

    Leaving its `with` block cancels the tasks that wait. Cancel them in no other way: a pool that
    breaks while it holds a cancelled future prints a traceback.
    """

    cancels_on_exit = True

    def __init__(self, workers: int) -> None:
        if sys.platform == "win32":
            workers = min(workers, 61)  # the most that Windows can wait for
        super().__init__(workers, multiprocessing.get_context("spawn"), _die_on_interrupt)
        self._started: set[BaseProcess] = set()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        others = set(multiprocessing.active_children())
        _hold_interrupts(True)  # a worker that starts here inherits this
        try:
            return super().submit(function, *arguments, **options)
        finally:
            self._started |= set(multiprocessing.active_children()) - others
            _hold_interrupts(False)

    def __exit__(self, kind: object, *_: object) -> None:
        for worker in self._started if kind is KeyboardInterrupt else ():
            worker.terminate()  # the signal may have been sent to this process alone
        self.shutdown(cancel_futures=True)


def _die_on_interrupt() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _hold_interrupts(False)


def _hold_interrupts(held: bool) -> None:
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK if held else signal.SIG_UNBLOCK, [signal.SIGINT])
