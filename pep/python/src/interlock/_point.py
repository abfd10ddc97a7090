"""Asks a decision point, and turns every failure into a deny.

The lifecycle is written once, as coroutines. With an `AsyncPoint` they need an event loop. With a `BlockingPoint`
they never suspend, and `complete` runs them.
"""

import abc
import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

import grpc

from interlock._client import Client, Method, Request, Response, finished
from interlock._errors import Refused, unavailable
from interlock.v1 import decision_pb2 as pb

T = TypeVar("T")

log = logging.getLogger("interlock")

# An approval is withdrawn only if the wait for it has reached the decision point.
_ARRIVAL_SECONDS = 0.25


def complete(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as end:
        value: T = end.value
        return value
    coroutine.close()
    raise RuntimeError("a blocking call awaited something")


class Point(abc.ABC):
    def __init__(self, client: Client, timeout: float) -> None:
        self._client = client
        self._timeout = timeout

    async def decide(self, request: pb.DecideRequest) -> pb.DecideResponse:
        """Takes the outcome out of a request once that has been reported."""
        try:
            answer = _usable(await self._decide(request))
        except Exception as error:
            return unavailable(_cause(error), has_run=request.stage == "output")
        if answer.reported:
            request.outcome = ""
        return answer

    async def hold(self, request: pb.DecideRequest, asked: pb.DecideResponse) -> pb.DecideResponse:
        """Waits for a person, and returns the decision that follows. Cancelling it withdraws the approval."""
        log.warning("%r waits for a person: run interlock approvals approve %s", request.tool, asked.approval_id)
        began = time.monotonic()
        try:
            wait = pb.AwaitApprovalRequest(approval_id=asked.approval_id, call=request)
            future = self._client.await_approval.start(wait, self._timeout + asked.hold_seconds)
            try:
                await self._finished(future)
            except BaseException:
                self._withdraw(future, began + _ARRIVAL_SECONDS - time.monotonic())
                raise
            return _usable(future.result().decision)
        except Exception as error:
            return unavailable(_cause(error))

    async def filter_tools(self, request: pb.FilterToolsRequest) -> list[pb.ToolVisibility]:
        try:
            listings = list((await self._send(self._client.filter_tools, request)).tools)
            if [listing.name for listing in listings] != [tool.name for tool in request.tools]:
                raise ValueError("its answer is not about the tools in the question")
        except Exception as error:
            log.warning("cannot filter the tool list: %s", _cause(error))
            raise Refused(unavailable(_cause(error))) from None
        return listings

    async def answer_prompt(self, request: pb.AnswerPromptRequest) -> None:
        try:
            await self._send(self._client.answer_prompt, request)
        except Exception as error:
            log.warning("the user's answer to approval %s was not taken: %s", request.approval_id, _cause(error))

    async def report(self, decision: str, outcome: str) -> None:
        try:
            await self._send(
                self._client.report_outcome, pb.ReportOutcomeRequest(decision_id=decision, outcome=outcome)
            )
        except Exception as error:
            log.warning("the outcome of decision %s is not on record: %s", decision, _cause(error))

    def report_soon(self, decision: str, outcome: str) -> None:
        """Is for a task that was cancelled, and so cannot wait."""
        request = pb.ReportOutcomeRequest(decision_id=decision, outcome=outcome)
        _in_background(self._client.report_outcome, request, self._timeout)

    def _withdraw(self, wait: Any, delay: float) -> None:
        def tidy(wait: Any) -> None:
            if not wait.cancelled() and wait.exception() is None and wait.result().decision.effect == "allow":
                self.report_soon(wait.result().decision.id, "cancelled")

        wait.add_done_callback(tidy)
        if delay > 0:
            threading.Timer(delay, wait.cancel).start()
        else:
            wait.cancel()

    async def _decide(self, request: pb.DecideRequest) -> pb.DecideResponse:
        return await self._send(self._client.decide, request)

    @abc.abstractmethod
    async def _send(self, method: Method[Request, Response], request: Request) -> Response: ...

    @abc.abstractmethod
    async def _finished(self, future: Any) -> None: ...


class BlockingPoint(Point):
    async def _send(self, method: Method[Request, Response], request: Request) -> Response:
        return method(request, self._timeout)

    async def _finished(self, future: Any) -> None:
        future.exception()


class AsyncPoint(Point):
    async def _send(self, method: Method[Request, Response], request: Request) -> Response:
        return await method.acall(request, self._timeout)

    async def _finished(self, future: Any) -> None:
        await finished(future)

    async def _decide(self, request: pb.DecideRequest) -> pb.DecideResponse:
        if request.stage:
            return await super()._decide(request)
        # The answer to a call that is cancelled may hold an approval to withdraw.
        asking = asyncio.ensure_future(super()._decide(request))
        try:
            return await asyncio.shield(asking)
        except asyncio.CancelledError:
            asking.add_done_callback(lambda _: self._discard(request, asking))
            raise

    def _discard(self, request: pb.DecideRequest, asking: asyncio.Future[pb.DecideResponse]) -> None:
        if asking.cancelled() or asking.exception() is not None:
            return
        answer = asking.result()
        if answer.effect == "allow":
            self.report_soon(answer.id, "cancelled")
        elif answer.effect == "ask" and answer.approval_id:
            wait = pb.AwaitApprovalRequest(approval_id=answer.approval_id, call=request)
            _in_background(self._client.await_approval, wait, _ARRIVAL_SECONDS)  # its deadline withdraws it


def _in_background(method: Method[Request, Any], request: Request, timeout: float) -> None:
    with contextlib.suppress(ValueError):  # the client is closed
        method.start(request, timeout).add_done_callback(lambda _: None)  # the callback keeps the call alive


def _usable(answer: pb.DecideResponse) -> pb.DecideResponse:
    if answer.effect not in ("allow", "ask", "deny"):
        raise ValueError(f"its answer has the effect {answer.effect!r}")
    if answer.HasField("args") or answer.HasField("result") or answer.args_json[:1] not in ("", "{"):
        raise ValueError("its answer is not in the form of the question")
    return answer


def _cause(error: Exception) -> str:
    """Leaves out gRPC's own text of an error, which may list the call's headers."""
    if isinstance(error, grpc.RpcError):
        return f"{error.code().name}: {error.details()}"
    return str(error)
