"""The typed client of the decision API."""

import asyncio
import contextlib
import os
import re
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import grpc

from interlock._channel import Endpoint, File
from interlock.v1 import decision_pb2 as pb
from interlock.v1.decision_pb2_grpc import DecisionServiceStub

Request = TypeVar("Request")
Response = TypeVar("Response")

DEFAULT_TIMEOUT = 3.0


class Client:
    """A decision point in another process. Its methods are those of decision.proto, and raise `grpc.RpcError`.

    It connects on first use, and is safe to share between threads and event loops.
    """

    def __init__(
        self,
        address: str,
        *,
        token: str | None = None,
        ca: File | None = None,
        cert: File | None = None,
        key: File | None = None,
    ) -> None:
        if token is not None and not re.fullmatch(r"[!-~]+", token):
            raise ValueError("the token must be one word of ASCII characters")
        metadata = (("authorization", f"Bearer {token}"),) if token else None
        self._stubs = stubs = _Stubs(Endpoint(address, ca, cert, key), metadata)
        self.decide = Method[pb.DecideRequest, pb.DecideResponse](stubs, "Decide")
        self.filter_tools = Method[pb.FilterToolsRequest, pb.FilterToolsResponse](stubs, "FilterTools")
        self.await_approval = Method[pb.AwaitApprovalRequest, pb.AwaitApprovalResponse](stubs, "AwaitApproval")
        self.answer_prompt = Method[pb.AnswerPromptRequest, pb.AnswerPromptResponse](stubs, "AnswerPrompt")
        self.report_outcome = Method[pb.ReportOutcomeRequest, pb.ReportOutcomeResponse](stubs, "ReportOutcome")

    def watch_tools(self, request: pb.WatchToolsRequest) -> Iterator[pb.WatchToolsResponse]:
        """Yields at once, and each time that `filter_tools` may answer differently."""
        yield from self._stubs.blocking().WatchTools(request, metadata=self._stubs.metadata)

    def close(self) -> None:
        self._stubs.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Method(Generic[Request, Response]):
    """One method: call it to block, or await its `acall`. Timeouts are in seconds."""

    def __init__(self, stubs: "_Stubs", name: str) -> None:
        self._stubs = stubs
        self._name = name

    def __call__(self, request: Request, timeout: float = DEFAULT_TIMEOUT) -> Response:
        method = getattr(self._stubs.blocking(), self._name)
        return cast(Response, method(request, timeout=timeout, metadata=self._stubs.metadata))

    def start(self, request: Request, timeout: float = DEFAULT_TIMEOUT) -> Any:
        """Returns a `grpc.Future`, which needs no event loop. The call is cancelled if nothing refers to it."""
        method = getattr(self._stubs.blocking(), self._name)
        return method.future(request, timeout=timeout, metadata=self._stubs.metadata)

    async def acall(self, request: Request, timeout: float = DEFAULT_TIMEOUT) -> Response:  # noqa: ASYNC109
        stub = self._stubs.of_running_loop()
        if stub is not None:
            method = getattr(stub, self._name)
            return cast(Response, await method(request, timeout=timeout, metadata=self._stubs.metadata))
        future = self.start(request, timeout)
        try:
            await finished(future)
            return cast(Response, future.result())
        finally:
            future.cancel()


async def finished(future: Any) -> None:
    """Waits for a `grpc.Future`, and leaves it running if this is cancelled."""
    loop = asyncio.get_running_loop()
    done = asyncio.Event()
    future.add_done_callback(lambda _: loop.is_closed() or loop.call_soon_threadsafe(done.set))
    await done.wait()


class _Stubs:
    """Opens channels late, so that a process may fork after it has made a client."""

    _process: ClassVar[int | None] = None  # the first to use any channel

    def __init__(self, endpoint: Endpoint, metadata: object) -> None:
        self.metadata = metadata
        self._endpoint = endpoint
        self._lock = threading.Lock()
        self._closed = False
        self._channel: Any = None
        self._stub: Any = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._loop_stub: Any = None
        self._close_loop_channel: Callable[[], object] = lambda: None

    @classmethod
    def _claim_process(cls) -> None:
        """After a fork, even a new channel of gRPC hangs, and an old one may read another process's answers."""
        cls._process = cls._process or os.getpid()
        if cls._process != os.getpid():
            raise ValueError("gRPC cannot be used after a fork: fork before the first call, or use spawn or forkserver")

    def blocking(self) -> Any:
        self._claim_process()
        with self._lock:
            if self._closed:
                raise ValueError("the client is closed")
            if self._stub is None:
                self._channel = self._endpoint.open(grpc)
                self._stub = _stub_of(self._channel)
            return self._stub

    def of_running_loop(self) -> Any:
        """Serves one loop of the main thread, and is otherwise None: grpc.aio logs errors when two threads use it."""
        if self._closed or threading.current_thread() is not threading.main_thread():
            return None
        self._claim_process()
        loop = asyncio.get_running_loop()
        if self._loop is None or self._loop.is_closed():
            self._close_loop_channel()
            channel = self._endpoint.open(grpc.aio)
            self._close_loop_channel = weakref.finalize(self, _close_now, channel)
            self._loop_stub = _stub_of(channel)
            self._loop = loop
        return self._loop_stub if loop is self._loop else None

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._close_loop_channel()
        if self._channel is not None:
            self._channel.close()


def _close_now(channel: Any) -> None:
    """Closes a channel of grpc.aio, which needs a running loop for that, but not its own, and never waits."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        with contextlib.closing(asyncio.new_event_loop()) as loop:
            loop.run_until_complete(channel.close())
    else:
        with contextlib.suppress(StopIteration):
            channel.close().send(None)


def _stub_of(channel: Any) -> Any:
    return DecisionServiceStub(channel)  # type: ignore[no-untyped-call]
