"""Has a message scored by a scoring process. If that fails or none is free, the reserve reads it plainly.

The reserve is one more scoring process, which never runs a parser and so is always about to be free.
"""

import os
import signal
from contextlib import suppress
from queue import Empty, LifoQueue
from time import monotonic

from bayesmilter.processes.channel import receive_frame, send_frame, wake_every
from bayesmilter.processes.limits import Fault
from bayesmilter.service.child import WorkerHandle
from bayesmilter.service.worker.protocol import (
    ScoringFailure,
    ScoringRequest,
    ScoringResult,
    decode_reply,
    encode,
)

# Both count from a message's end, so with any wait for DNS. The plain reading then fits within 3 s.
QUEUE_SECONDS = 1.2
READING_SECONDS = 2.7
SHORTEST_QUEUE_SECONDS = 0.2
WAKE_SECONDS = 0.05

Scored = ScoringResult | Fault


class Workers:
    """Any thread may call it."""

    def __init__(self) -> None:
        # The process that was used last has the warmest caches.
        self._idle: LifoQueue[WorkerHandle] = LifoQueue()
        self._reserve: LifoQueue[WorkerHandle] = LifoQueue()

    def add(self, worker: WorkerHandle) -> None:
        wake_every(worker.channel, WAKE_SECONDS)
        (self._reserve if worker.is_reserve else self._idle).put(worker)

    def score(self, request: ScoringRequest, body: bytes, ended: float, deadline: float) -> Scored:
        """`ended` is when the message did, on the monotonic clock. It has `deadline` seconds from now."""
        began = monotonic()
        start = max(ended, began + SHORTEST_QUEUE_SECONDS - QUEUE_SECONDS)  # after a long wait for DNS
        free_by = min(start + QUEUE_SECONDS, began + deadline / 4)
        result = _ask(
            self._idle, request, body, free_by, min(start + READING_SECONDS, began + deadline * 3 / 4)
        )
        if isinstance(result, ScoringResult):
            return result
        request.fault = result
        return _ask(self._reserve, request, body, began + deadline * 0.9, began + deadline)


def _ask(
    idle: LifoQueue[WorkerHandle], request: ScoringRequest, body: bytes, free_by: float, until: float
) -> Scored:
    while True:
        try:
            worker = idle.get(timeout=max(free_by - monotonic(), 0))
        except Empty:
            return "time"
        try:
            send_frame(worker.channel, encode(request), body, until)
        except TimeoutError:
            return _kill(worker)
        except OSError:  # it had ended while it was idle
            worker.channel.close()
        else:
            break
    try:
        reply: ScoringResult | ScoringFailure = decode_reply(receive_frame(worker.channel, until)[0])
    except TimeoutError:
        return _kill(worker)
    except (EOFError, OSError):
        reply = ScoringFailure("time", has_ended=True)
    if isinstance(reply, ScoringFailure) and reply.has_ended:
        worker.channel.close()
    else:
        idle.put(worker)
    return reply if isinstance(reply, ScoringResult) else reply.fault


def _kill(worker: WorkerHandle) -> Fault:
    """The pid is still its own: the supervisor would have closed the channel on reaping it."""
    with suppress(ProcessLookupError):
        os.kill(worker.pid, signal.SIGKILL)
    worker.channel.close()
    return "time"
