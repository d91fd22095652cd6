"""A run's inputs and outputs, checked before any work is done."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..formats import Options, list_files
from ..formats.sources import Paths
from .bad_rows import open_account
from .checkpoint import fingerprint, open_checkpoint
from .cluster import Cluster
from .outputs import check_outputs, is_folder, is_stream
from .running import CorpusRun, Route
from .shards import ShardedRun, shard_routes


class InputCorpus:
    """`outputs` are the place of the kept rows, and perhaps that of the rejected ones.

    Each is a file, or each is a folder that gets a file for every input file.
    """

    def __init__(
        self,
        inputs: Paths,
        outputs: Sequence[str | Path],
        output_format: str | None,
        bad_rows: str | Path | None,
        options: dict[str, Any],
    ) -> None:
        self._inputs = [str(inputs)] if isinstance(inputs, str | Path) else list(map(str, inputs))
        self._outputs, self._bad_rows = list(map(str, outputs)), bad_rows
        # A file of one sentence a line gives a row a line, where training would join the lines.
        by_line = {} if options.get("format") == "conllu" else {"sentences_per_record": 1}
        self._options: dict[str, Any] = (
            by_line | options | {"with_labels": False, "annotations": ()}
        )
        self.sources = list_files(self._inputs, **self._options)
        self._is_sharded = any(map(is_folder, self._outputs))
        self._routes = [Route(self.sources, self._outputs, output_format)]
        if self._is_sharded:
            self._routes = shard_routes(self._inputs, self._routes[0])
        written = [name for route in self._routes for name in route.outputs]
        check_outputs(written, self._inputs, self.sources, makes_folders=self._is_sharded)
        if bad_rows is not None:
            check_outputs([*written, str(bad_rows)], self._inputs, self.sources, self._is_sharded)
        self.formats = {writer.format for route in self._routes for writer in route.writers()}

    @contextlib.contextmanager
    def open(self, shared: Any, cluster: Cluster | None) -> Iterator[CorpusRun]:
        """Start the workers, each with a copy of `shared`, and take up any earlier progress."""
        with contextlib.ExitStack() as stack:
            # First, since a script with no main guard is run again by each new process.
            workers = stack.enter_context((cluster or Cluster()).start(shared))
            checkpoint, place = None, Path(self._outputs[0]).resolve()
            if self._is_sharded:
                for name in (name for route in self._routes for name in route.outputs):
                    Path(name).parent.mkdir(parents=True, exist_ok=True)
                place /= "shards"
            if self._is_sharded or not any(map(is_stream, self._outputs)):
                checkpoint = stack.enter_context(open_checkpoint(place, fingerprint(shared)))
            account = stack.enter_context(open_account(self._bad_rows))
            list_files(self._inputs, account, **self._options)  # counts the files left out
            run = ShardedRun if self._is_sharded else CorpusRun
            yield run(self._routes, Options(**self._options), account, workers, checkpoint)
