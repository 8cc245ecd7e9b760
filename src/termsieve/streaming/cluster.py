"""Connecting to a Dask cluster and running tasks on its workers."""

import logging
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from termsieve.reading import Source
from termsieve.support.errors import InputError
from termsieve.support.parallel import stage, thread_count

CONNECT_SECONDS = 5
WORKER_SECONDS = 120  # an adaptive cluster may have to start its first one
_FAN_IN = 8


@dataclass(frozen=True)
class Cluster:
    """A Dask client whose workers all have this version of termsieve.

    No data is scattered, so Dask can compute again whatever a lost worker held.
    """

    client: Any
    _checked: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self.check_workers()

    def check_workers(self) -> None:
        """Refuse workers with another version of termsieve, or none. Each is asked only once.

        Clones of different days may have one version number, so their code is compared too.
        """

        def installed() -> str:  # local, so that it is sent by value and runs without termsieve
            try:
                package = import_module("termsieve")
            except ImportError:
                return "no termsieve"
            files = Path(package.__path__[0]).rglob("[a-z_]*.py")
            sources = sorted(path.read_bytes().replace(b"\r\n", b"\n") for path in files)
            return f"termsieve {package.__version__} (code {zlib.crc32(b''.join(sources)):08x})"

        if not (new := sorted(self.client.nthreads().keys() - self._checked)):
            return
        own = installed()
        # A worker that has just left gives no answer, which is no reason to stop.
        for worker, found in self.client.run(installed, workers=new, on_error="ignore").items():
            if found != own:
                raise InputError(
                    f"The Dask worker {worker} has {found}, but this program has {own}; "
                    "install the same version on every worker."
                )
            self._checked.add(worker)

    def map(self, work: Callable[..., Any], items: Iterable[Any]) -> list[Any]:
        """Submit `work` for each item, which may be a future or a list of futures."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return [self.client.submit(work, item, pure=False) for item in items]

    def tree(self, merge: Callable[[list[Any]], Any], futures: list[Any]) -> Any:
        """Merge the futures on the workers, a few at a time, into one future."""
        while len(futures) > 1:
            starts = range(0, len(futures), _FAN_IN)
            futures = self.map(merge, [futures[start : start + _FAN_IN] for start in starts])
        return futures[0]

    def finished(self, futures: Sequence[Any]) -> Iterator[Any]:
        """Yield the futures as they finish. The first failure is raised and cancels the rest."""
        from distributed import KilledWorker, as_completed
        from distributed.client import FutureCancelledError

        try:
            for batch in as_completed(futures, loop=self.client.loop).batches():
                if all(future.status != "cancelled" for future in batch):  # the scheduler lives
                    self.check_workers()  # one may have joined since, and done this work
                for future in batch:
                    if future.status != "finished":
                        future.result()
                    yield future
        except KilledWorker:
            self.client.cancel(futures)
            raise InputError(
                "Several workers died on the same task; give them more memory, or lower --memory."
            ) from None
        except FutureCancelledError:
            raise InputError("The Dask scheduler was lost or cancelled the work; rerun.") from None
        except BaseException:
            self.client.cancel(futures)
            raise

    def wait(self, title: str, futures: Sequence[Any]) -> None:
        """Wait for all futures, showing progress under `title`."""
        with stage(title, len(futures)) as advance:
            for _ in self.finished(futures):
                advance(1)

    def results(self, title: str, futures: Sequence[Any]) -> list[Any]:
        """Wait for all futures and return their results in order."""
        self.wait(title, futures)
        return list(self.client.gather(futures))


@contextmanager
def connected(scheduler: Any, n_jobs: int | None = None) -> Iterator[Cluster | None]:
    """Connect to `scheduler`: None, an address, "local", or a client, which is left open."""
    if not isinstance(scheduler, str):
        if scheduler is not None and not hasattr(scheduler, "submit"):
            raise InputError(f"The scheduler is {scheduler!r}; give a Dask client or an address.")
        yield None if scheduler is None else Cluster(scheduler)
        return
    try:
        from distributed import Client, LocalCluster
        from distributed.comm import resolve_address
    except ImportError:
        raise InputError(
            "A scheduler needs Dask; run pip install '.[dask]' in termsieve's clone."
        ) from None
    with ExitStack() as cleanup:
        address = scheduler
        if scheduler == "local":
            local = LocalCluster(
                n_workers=thread_count(n_jobs),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
            address = cleanup.enter_context(local).scheduler_address
        try:
            resolve_address(address)  # a client that fails at this does not close cleanly
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {scheduler}; check the address and that it runs."
            ) from error
        cleanup.callback(client.close)
        if not client.nthreads():
            logging.getLogger("termsieve").info("Waiting for a worker to join %s.", scheduler)
            try:
                client.wait_for_workers(1, timeout=WORKER_SECONDS)
            except TimeoutError:
                raise InputError(f"The scheduler {scheduler} has no workers; start some.") from None
        yield Cluster(client)


def shards_of(source: Source, cluster: Cluster) -> list[Source]:
    """Split files among the workers, who first agree on how each label is spelled."""
    return source.shards(
        lambda work, each: cluster.results("Reading labels", cluster.map(work, each))
    )
