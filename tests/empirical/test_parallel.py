import json
import os
import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest

from onps.automata import InputError, OnpsError, processes
from onps.empirical import parallel
from onps.empirical.fitting import fit
from onps.empirical.parallel import distribute, workers
from onps.empirical.readers import read, sources
from onps.empirical.scoring import score


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "TASK_BYTES", 200)
    monkeypatch.setattr(parallel, "TASKS_AHEAD", 8)
    choose = random.Random(0).choice
    rows = [json.dumps({choose("abc"): [choose([1, "s", None])] * (i % 4)}) for i in range(200)]
    (tmp_path / "rows.jsonl").write_text("\n\n".join(rows))
    (tmp_path / "words.txt").write_text("\n".join(f"<a {choose('xyz')} >a" for _ in range(100)))
    for number in range(20):
        (tmp_path / f"{number}.xml").write_text(f"<a>{'<b>x</b>' * number}</a>")
    return tmp_path


@pytest.mark.parametrize("inputs", [sources, read])
def test_any_executor_gives_the_serial_results_in_order(corpus, inputs):
    model, serial, away = fit(inputs(corpus)), [], []
    expected = list(score(model, inputs(corpus), progress=serial.append))
    with ThreadPoolExecutor(3) as executor:
        assert fit(inputs(corpus), executor=executor) == model
        assert (
            list(score(model, inputs(corpus), executor=executor, progress=away.append)) == expected
        )
    assert len(expected) == 320
    assert away[-1] == serial[-1]
    assert away[-1].events == model.seen[1]


@pytest.mark.parametrize("inputs", [sources, read])
def test_an_error_comes_after_the_same_results(corpus, inputs):
    model = fit(sources(corpus))
    with (corpus / "rows.jsonl").open("a") as file:
        file.write("\n[1,]\n2\n")
    outcomes = []
    with ThreadPoolExecutor(2) as pool:
        for executor in (None, pool):
            outcomes.append([])
            with pytest.raises(InputError, match=r"rows\.jsonl:400: not valid JSON"):
                outcomes[-1].extend(score(model, inputs(corpus), top=0, executor=executor))
    assert outcomes[0] == outcomes[1]
    assert len(outcomes[0]) == 220


class Fatal:
    """A job that ends the process that receives it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_local_processes(corpus):
    model = fit(sources(corpus))
    with workers(2) as executor:
        assert fit(sources(corpus), executor=executor) == model
        assert list(score(model, sources(corpus), executor=executor)) == list(
            score(model, sources(corpus))
        )
        with pytest.raises(OnpsError, match="a worker ended"):
            list(distribute(Fatal(), sources(corpus), executor))


def test_a_cluster_that_loses_a_worker_midway_gives_the_serial_results(corpus):
    distributed = pytest.importorskip("distributed")
    psutil = pytest.importorskip("psutil")
    model = fit(sources(corpus))
    expected = list(score(model, sources(corpus)))
    local = partial(distributed.LocalCluster, host="127.0.0.1", dashboard_address=None)
    with (
        local(n_workers=2, threads_per_worker=1, scheduler_port=0, silence_logs=100) as cluster,
        workers(scheduler=cluster.scheduler_address) as executor,
    ):
        results = score(model, sources(corpus), executor=executor)
        found = [next(results)]
        victim = psutil.Process(cluster.workers[0].pid)
        victim.kill()
        found.extend(results)
        assert found == expected
        victim.wait(10)
        assert fit(sources(corpus), executor=executor) == model


def test_bad_settings():
    with pytest.raises(InputError, match="number of workers"), workers(0):
        pass
    with pytest.raises(InputError, match="not both"), workers(2, "tcp://127.0.0.1:1"):
        pass


@pytest.mark.parametrize("fault", ["no workers at all", "no workers left", "no scheduler"])
def test_a_cluster_that_cannot_work_says_so(corpus, monkeypatch, fault):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "PATIENCE_SECONDS", 2)
    count = int(fault != "no workers at all")
    local = partial(distributed.LocalCluster, host="127.0.0.1", dashboard_address=None)
    with (
        local(
            n_workers=count,
            threads_per_worker=1,
            scheduler_port=0,
            processes=False,
            protocol="tcp",
            silence_logs=100,
        ) as cluster,
        pytest.raises(
            OnpsError, match="lost the Dask" if fault == "no scheduler" else "no workers"
        ),
        workers(scheduler=cluster.scheduler_address) as executor,
    ):
        for _ in score(fit(sources(corpus)), sources(corpus), executor=executor):
            if fault == "no scheduler":
                cluster.close()
            else:
                cluster.scale(0)


def test_a_pool_on_windows_takes_no_more_workers_than_it_can_wait_for(monkeypatch):
    sizes = []
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(ProcessPoolExecutor, "__init__", lambda _, size, *rest: sizes.append(size))
    processes.Pool(100)
    assert sizes == [61]
