"""The lifecycle of a call, which the guard and every adapter use."""

import os
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from interlock import _json
from interlock._errors import Refused, declined, invalid, unavailable
from interlock._output import Form, check_value, convert, enforce
from interlock._point import Point
from interlock._scope import Scope, object_json
from interlock.v1 import decision_pb2 as pb

R = TypeVar("R")
Args = dict[str, Any]

WhileHeld = Callable[[pb.DecideResponse], AbstractContextManager[object]]
"""Is entered for as long as a call waits for a person."""

_ALWAYS_SENT_BYTES = 64 << 10

# A framework may keep a call between its decision and its run. After this long it is decided again.
_FRESH_SECONDS = 1.0


class Call:
    """One use of a tool, a resource or a prompt.

    `run` is all of the lifecycle. Where the framework can ask its own user, `decide` comes first. If that leaves
    `asks_user` set, `run` must be told of the user's yes.
    """

    def __init__(
        self, scope: Scope, tool: str, args: Mapping[str, Any] | None, *, schema: object = None, kind: str = ""
    ) -> None:
        self._scope = scope
        self._args = {} if args is None else args
        self._decided_at = 0.0
        self._is_invalid = False
        self._counted: list[str] = []  # the decisions under which it has passed: each may have spent something
        self.request = scope.request()
        self.request.id = os.urandom(16).hex()
        self.decision: pb.DecideResponse | None = None
        try:
            if not isinstance(tool, str):
                raise ValueError(f"the tool's name must be a string, not a {type(tool).__name__}")
            self.request.kind = kind
            self.request.tool = tool
            self.request.args_json = object_json(self._args, "args")
            if schema is not None:
                self.request.input_schema_json = _json.encode(schema, "the schema")
        except ValueError as error:
            self._is_invalid = True
            self.decision = invalid("the call is not valid Unicode" if isinstance(error, UnicodeError) else error)

    @property
    def asks_user(self) -> bool:
        return self.decision is not None and self.decision.effect == "ask" and self.decision.ask_user

    @property
    def is_denied(self) -> bool:
        return self.decision is not None and self.decision.effect == "deny"

    def checked_args(self) -> Args:
        assert self.decision is not None
        try:
            checked = _json.decode(self.decision.args_json or self.request.args_json)
        except ValueError:
            raise Refused(unavailable("the arguments in its answer are not JSON")) from None
        args: Args = _json.restore(checked, self._args)
        return args

    async def decide(self, point: Point, *, can_ask_user: bool = False) -> pb.DecideResponse:
        if self.decision is None or not self._is_invalid:
            self.request.can_ask_user = can_ask_user
            self.decision = await point.decide(self.request)
            self._decided_at = time.monotonic()
        return self.decision

    async def run(
        self,
        point: Point,
        fn: Callable[[Args], Awaitable[R]],
        form: Form[R],
        *,
        user_agrees: bool = False,
        while_held: WhileHeld = nullcontext,
    ) -> R:
        decision = await self._current_decision(point, user_agrees)
        if decision.effect == "ask" and decision.approval_id:
            with while_held(decision):
                decision = await point.hold(self.request, decision)
        self.decision = decision
        if decision.effect == "allow":
            self._counted.append(decision.id)
        else:
            await self._report(point, "cancelled")
        enforce(self.request, decision)

        outcome = "cancelled"
        failure: Exception | None = None
        try:
            try:
                result = await fn(self.checked_args())
            except form.signals:
                raise
            except Exception as error:
                outcome = "error"
                failure = await self._check_error(point, form, error)
            else:
                outcome = "error" if form.is_failure(result) else "ok"
                result = await self._check_result(point, form, result, failed=outcome == "error")
        except Refused as refusal:
            failure = Refused(refusal.decision)
        except BaseException:
            for counted in self._counted:
                point.report_soon(counted, outcome)
            raise
        await self._report(point, outcome)
        if failure is not None:
            raise failure  # outside the handlers, so that it does not carry the unchecked error as its context
        return result

    async def _current_decision(self, point: Point, user_agrees: bool) -> pb.DecideResponse:
        earlier = self.decision
        if earlier is None:
            return await self.decide(point)
        self.request.can_ask_user = False
        is_stale = time.monotonic() - self._decided_at > _FRESH_SECONDS
        if not self.asks_user and not (earlier.effect == "allow" and is_stale):
            return earlier
        self._counted.append(earlier.id)
        if self.asks_user and not user_agrees:
            return declined()
        self.request.resumes.CopyFrom(pb.Resumption(approved_rules=earlier.approved_rules))
        return await self.decide(point)

    async def _report(self, point: Point, outcome: str) -> None:
        for counted in self._counted:
            await point.report(counted, outcome)

    def _output_request(self, kind: str, *, failed: bool) -> pb.DecideRequest:
        assert self.decision is not None
        request = self._scope.request()
        request.stage = "output"
        request.kind = kind
        request.result_of = self.decision.id
        request.failed = failed
        request.outcome = "error" if failed else "ok"
        if not self.request.kind:  # a tool's own settings do not apply to a prompt of its name
            request.tool = self.request.tool
        args = self.decision.args_json or self.request.args_json
        if self.decision.wants_args or len(args.encode()) <= _ALWAYS_SENT_BYTES:
            request.args_json = args
        return request

    async def _check_output(self, point: Point, request: pb.DecideRequest, shown: object) -> object:
        try:
            return await check_value(point, request, shown)
        finally:
            if not request.outcome:
                self._counted.remove(request.result_of)

    async def _check_result(self, point: Point, form: Form[R], result: R, *, failed: bool) -> R:
        shown = convert(lambda: form.show(result))
        checked = await self._check_output(point, self._output_request(self.request.kind, failed=failed), shown)
        return result if checked is shown else convert(lambda: form.read(checked, result))

    async def _check_error(self, point: Point, form: Form[R], error: Exception) -> Exception:
        shown = convert(lambda: form.show_error(error))
        checked: Any = await self._check_output(point, self._output_request("message", failed=True), shown)
        return error if checked is shown else convert(lambda: form.read_error(checked, error))
