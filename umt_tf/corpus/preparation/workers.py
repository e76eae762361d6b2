"""Runs one function over a stream of chunks on every core, in order and in bounded memory.

Each worker has a pipe of its own. The standard library's pools share a queue, and may wait for
ever on its lock when the system kills a worker.
"""

import collections
import contextlib
import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Self

from umt_tf.errors import UserError


class Workers[Task, Result]:
    """`function` is sent to each process once. With one process, it runs in this one."""

    def __init__(self, function: Callable[[Task], Result], processes: int) -> None:
        self._function = function
        self._count = processes
        self._processes: list[BaseProcess] = []
        self._pipes: list[Connection] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process, pipe in zip(self._processes, self._pipes, strict=True):
            process.kill()
            process.join()
            pipe.close()

    def map(self, tasks: Iterable[Task]) -> Iterator[Result]:
        if self._count == 1:
            yield from map(self._function, tasks)
            return
        busy: collections.deque[Connection] = collections.deque()
        for task, turn in zip(tasks, itertools.cycle(range(self._count))):
            if not self._pipes:
                self._start()
            done = [self._receive(busy.popleft())] if len(busy) == self._count else []
            with _noticing_death():
                self._pipes[turn].send(task)
            busy.append(self._pipes[turn])
            yield from done
        yield from map(self._receive, busy)

    def _start(self) -> None:
        # Spawned, because a fork would copy TensorFlow's threads and the run's lock.
        context = multiprocessing.get_context("spawn")
        for _ in range(self._count):
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(theirs,), daemon=True)
            with theirs:  # once the worker alone holds its end, its death closes the pipe
                process.start()
            self._processes.append(process)
            self._pipes.append(ours)
        with _noticing_death():
            for pipe in self._pipes:
                pipe.send(self._function)

    def _receive(self, pipe: Connection) -> Result:
        with _noticing_death():
            result, error = pipe.recv()
        if error:
            raise error
        return result


@contextlib.contextmanager
def _noticing_death() -> Iterator[None]:
    try:
        yield
    except EOFError, OSError:
        raise UserError(
            "A preparation worker was killed, perhaps for want of memory. "
            "The same command continues from where it stopped."
        ) from None


def _work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):  # the parent has gone
        function = pipe.recv()
        while True:
            task = pipe.recv()
            try:
                result = function(task)
            except Exception as error:
                pipe.send((None, error))
            else:
                pipe.send((result, None))


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
