"""A `map` that runs on this machine's cores, or on a Dask cluster."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from surgeme.core.errors import InputError
from surgeme.core.types import Mapper

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 600  # a batch queue may take minutes to start its first worker


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Mapper]:
    """`jobs` processes, by default one for each core; or the workers of a Dask `scheduler`."""
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"--jobs must be 1 or more, not {jobs}.")
    if scheduler is None:
        yield map if jobs == 1 else partial(_on_cores, jobs or -1)
        return
    with _connect(scheduler) as client:
        yield partial(_on_cluster, client)


def _on_cores(jobs: int, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
    items = list(items)
    if len(items) < 2:
        return map(function, items)
    from joblib import Parallel, delayed, effective_n_jobs

    # joblib renews a worker that has grown by 300 MB. No work is lost, so that is no news.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")
    # joblib shares the cores out among the workers' thread pools. Arrays are sent whole, since
    # a memory-mapped one would be read-only.
    run = Parallel(min(effective_n_jobs(jobs), len(items)), return_as="generator", max_nbytes=None)
    here = Path.cwd()
    return run(delayed(_in_folder)(here, function, item) for item in items)


def _in_folder(folder: Path, function: Callable[[Any], Any], item: Any) -> Any:
    """A worker outlives the call that started it, and the caller may have moved since."""
    os.chdir(folder)
    return function(item)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install Surgeme with [cluster].") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one, or check the address."
        ) from None


def _on_cluster(client: Any, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    from distributed import KilledWorker

    # Bound to its item, so that Dask does not look for tasks or keys inside lists and tuples.
    calls = [partial(function, item) for item in items]
    if not calls:
        return
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise InputError("The Dask scheduler has no workers. Start some.") from None
    futures = client.map(_call, calls, pure=False)[::-1]
    try:
        while futures:
            yield futures.pop().result()
    except KilledWorker:
        raise InputError(
            "One task ended every Dask worker that tried it. Give the workers more memory, and "
            "run again: finished trials are kept."
        ) from None


def _call(call: Callable[[], Any]) -> Any:
    return call()
