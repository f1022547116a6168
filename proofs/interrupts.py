"""Lets Ctrl-C through while a solver works. Python sees a signal only between its own steps."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from traceback import walk_stack
from types import FrameType
from typing import Any


def interruptibly(query: Callable[[], Any], stop: Callable[[], object] | None = None) -> Any:
    """The result of a native call that releases the GIL. It runs on a thread while this one waits.

    At Ctrl-C, `stop` is called until the query ends. With no `stop`, the query is left to finish,
    and Python waits for it before it exits.
    """
    answer: Future[Any] = Future()

    def work() -> None:
        try:
            answer.set_result(query())
        except BaseException as error:
            answer.set_exception(error)

    thread = threading.Thread(target=work, name="solver")
    try:
        thread.start()
        while not wait([answer], 0.1).done:
            pass
    finally:
        while stop and thread.is_alive() and not answer.done():
            stop()
            wait([answer], 0.01)
    return answer.result()


@contextmanager
def interrupts_outside_z3() -> Iterator[None]:
    """Z3's finalisers and ctypes calls swallow a KeyboardInterrupt, so it waits until they end."""

    def handle(_: int, frame: FrameType | None) -> None:
        modules = (caller.f_globals.get("__name__", "") for caller, _ in walk_stack(frame))
        if not any(module.startswith("z3.") for module in modules):
            raise KeyboardInterrupt
        sys.setprofile(lambda frame, *_: handle(0, frame))  # try again at each call and return

    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if is_ours := is_usual and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
