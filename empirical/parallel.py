"""Runs a job over documents, here or on any `concurrent.futures` executor, with results in order.

Work is split by document. Files are grouped into tasks of about `TASK_BYTES` and opened by the
workers, which must therefore see the same paths. A long file with one document a line is cut into
runs of lines, which travel with their tasks. Only a few tasks are out at a time.
"""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

from onps.automata.errors import InputError, OnpsError
from onps.automata.extras import import_extra
from onps.empirical.inputs import Input
from onps.empirical.readers import FORMATS, Document, Source, read_source

__all__ = ["Progress", "workers"]

TASK_BYTES = 1 << 20
TASKS_AHEAD = 64
MAX_WORKERS = 1024
CONNECT_SECONDS = 10
PATIENCE_SECONDS = 30
"""How long a job waits on a cluster that has no workers, or whose scheduler is silent."""

_Result = TypeVar("_Result")
Job = Callable[[Iterator[Document]], Iterable[_Result]]
Reader = Callable[[Iterable[Input], Counter[str]], Iterable[Document]]
"""A function like `read_each`. It must pickle."""


def read_each(inputs: Iterable[Input], notes: Counter[str]) -> Iterator[Document]:
    for given in inputs:
        yield from read_source(given, notes) if isinstance(given, Source) else [given]


class Progress(NamedTuple):
    done: int
    """Inputs that are finished."""
    total: int | None
    events: int


def distribute(
    job: Job[_Result],
    inputs: Iterable[Input],
    executor: Executor | None = None,
    progress: Callable[[Progress], None] | None = None,
    notes: Counter[str] | None = None,
    reader: Reader = read_each,
) -> Iterator[_Result]:
    """What the job yields on consecutive runs of the documents. The job must pickle.

    An error comes after the results of the documents before it, as it does with no executor.
    What the readers of sources count is added to `notes`.
    """
    meter = _Meter(len(inputs) if isinstance(inputs, Sized) else None, progress)
    meter.notes = meter.notes if notes is None else notes
    if executor is None:
        yield from job(_documents(inputs, meter, reader))
        return
    pending: deque[Future[_Outcome[_Result]]] = deque()

    def collect(down_to: int) -> Iterator[_Result]:
        while len(pending) > down_to or (pending and pending[0].done()):
            future = pending.popleft()
            outcome = executor.fetch(future) if isinstance(executor, _Cluster) else future.result()
            meter.add(outcome.events, outcome.done)
            meter.notes.update(outcome.notes)
            yield from outcome.results
            if outcome.error:
                raise outcome.error

    try:
        for task in _tasks(inputs):
            if isinstance(task, list):
                pending.append(executor.submit(_work, job, task, reader))
                yield from collect(TASKS_AHEAD)
                continue
            yield from collect(0)
            if isinstance(task, OnpsError):
                raise task
            yield from job(_documents([task], meter, reader))
        yield from collect(0)
    except BrokenExecutor:
        raise OnpsError("a worker ended abruptly, perhaps for want of memory") from None
    finally:
        for future in () if getattr(executor, "cancels_on_exit", False) else pending:
            future.cancel()


def in_order(
    executor: Executor, function: Callable[[Any], _Result], items: Iterable[object]
) -> Iterator[_Result]:
    """`executor.map`, but with only a few items out at a time, however many there are."""
    waiting = (executor.submit(function, item) for item in items)
    try:
        pending = deque(islice(waiting, TASKS_AHEAD))
        while pending:
            future = pending.popleft()
            yield executor.fetch(future) if isinstance(executor, _Cluster) else future.result()
            pending.extend(islice(waiting, 1))
    except BrokenExecutor:
        raise OnpsError("a worker ended abruptly, perhaps for want of memory") from None


@contextmanager
def workers(count: int = 1, scheduler: str | None = None) -> Iterator[Executor | None]:
    """The Dask cluster at `scheduler`, or `count` local processes, or None for this one alone."""
    if not 1 <= count <= MAX_WORKERS:
        raise InputError(f"the number of workers is from 1 to {MAX_WORKERS:,}, not {count}")
    if scheduler is not None:
        if count != 1:
            raise InputError("give a number of workers or a scheduler, not both")
        with _cluster(scheduler) as executor:
            yield executor
    elif count == 1:
        yield None
    else:
        from onps.automata.processes import Pool

        with Pool(count) as pool:
            yield pool


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    dask = import_extra("distributed", "dask")
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True  # it prints tracebacks for a lost scheduler
    try:
        with client:
            yield _Cluster(client, address)
    except dask.KilledWorker:
        raise OnpsError("one task ended several workers, perhaps for want of memory") from None
    finally:
        log.disabled = was_disabled


class _Cluster(Executor):
    """Gives Dask's own futures, which ride out a lost worker.

    Those of `Client.get_executor` fail if a result is lost between its making and its fetching.
    """

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        with self._connected():
            return self.client.submit(partial(function, *arguments, **options), pure=False)

    def fetch(self, future: Any) -> Any:
        """A task's result. Left to itself, Dask would wait for a worker for ever."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self._connected():
            while time.monotonic() < deadline:
                with suppress(TimeoutError):
                    if future.exception(timeout=1) is None:
                        return future.result(timeout=PATIENCE_SECONDS)  # it may be lost meanwhile
                if future.status == "error":
                    return future.result()
                if self.client.nthreads(callback_timeout=PATIENCE_SECONDS):
                    deadline = time.monotonic() + PATIENCE_SECONDS
        raise OnpsError(
            f"the Dask cluster at {self.address} has had no workers for {PATIENCE_SECONDS} s"
        )

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, TimeoutError):
                raise
            raise OnpsError(f"lost the Dask scheduler at {self.address}") from None


@dataclass
class _Meter:
    total: int | None = None
    report: Callable[[Progress], None] | None = None
    done: int = 0
    events: int = 0
    notes: Counter[str] = field(default_factory=Counter)

    def add(self, events: int, done: int = 0) -> None:
        self.events += events
        self.done += done
        if self.report:
            self.report(Progress(self.done, self.total, self.events))


@dataclass
class _Outcome(Generic[_Result]):
    results: list[_Result]
    done: int
    events: int
    notes: Counter[str]
    error: OnpsError | None


def _documents(inputs: Iterable[Input], meter: _Meter, reader: Reader) -> Iterator[Document]:
    def metered() -> Iterator[Input]:
        for given in inputs:
            yield given
            meter.add(0, isinstance(given, Document) or given.first_line == 1)

    for document in reader(metered(), meter.notes):
        yield document.watched(meter.add)
        if document.tap.notes:
            meter.notes.update(document.tap.notes)


def _work(job: Job[_Result], task: list[Input], reader: Reader) -> _Outcome[_Result]:
    meter, results = _Meter(), list[_Result]()
    try:
        results.extend(job(_documents(task, meter, reader)))
    except OnpsError as error:
        return _Outcome(results, meter.done, meter.events, meter.notes, error)
    return _Outcome(results, meter.done, meter.events, meter.notes, None)


def _tasks(inputs: Iterable[Input]) -> Iterator[list[Input] | Input | OnpsError]:
    """Lists to send out, and between them what must be read here and the error that ends it all."""
    task: list[Input] = []
    load = 0
    try:
        for piece, size in (pair for given in inputs for pair in _pieces(given)):
            if size is not None:
                task.append(piece)
                load += size
            if task and (size is None or load >= TASK_BYTES):
                yield task
                task, load = [], 0
            if size is None:
                yield piece
    except OnpsError as error:
        yield task
        yield error
    else:
        yield from [task] if task else []


def _pieces(given: Input) -> Iterator[tuple[Input, int | None]]:
    """The parts of an input with their sizes, or with None if only this process can read it."""
    if isinstance(given, Document):
        yield given.keep(), sum(chunk.lines.nbytes for chunk in given.chunks())
    elif FORMATS[given.format].by_line:
        line = given.first_line
        with given.open() as stream:
            while data := stream.read(TASK_BYTES) + stream.readline():
                yield replace(given, data=data, first_line=line), len(data)
                line += data.count(b"\n")
    elif given.data is not None:
        yield given, len(given.data)
    elif given.path != "-" and given.file.is_file():
        yield replace(given, location=str(given.file.resolve())), given.file.stat().st_size
    else:
        yield given, None
