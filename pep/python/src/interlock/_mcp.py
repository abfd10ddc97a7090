"""What the adapters for the two MCP libraries share: callers, sessions, held calls and lists."""

import asyncio
import contextlib
import dataclasses
import hashlib
import itertools
import json
import uuid
import weakref
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from mcp import McpError, types
from mcp.server.lowlevel.server import request_ctx
from mcp.server.session import ServerSession
from mcp.shared.context import RequestContext

from interlock._call import Args, Call
from interlock._errors import Refused, invalid
from interlock._guard import Guard
from interlock._listing import list_tools, tool_message
from interlock._mcp_sent import checking, send_unchecked
from interlock._output import Form, check_value, convert
from interlock._scope import Principal
from interlock.v1 import decision_pb2 as pb

R = TypeVar("R")
Context = RequestContext[ServerSession, Any, Any]

_PROGRESS_SECONDS = 5
_PROGRESS_STEP = 2**-20  # progress must rise, and steps this small leave room for the tool's own

# It has a field, so that a client which accepts every form by itself approves nothing.
_APPROVAL_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve", "default": False}},
    "required": ["approve"],
}

_session_names: weakref.WeakKeyDictionary[ServerSession, str] = weakref.WeakKeyDictionary()


def wire_form(model: Any) -> dict[str, Any]:
    """Returns a message as the SDK will send it."""
    sent: dict[str, Any] = model.model_dump(mode="json", by_alias=True, exclude_none=True)
    return sent


class McpForm(Form[R]):
    """Keeps the code and the data of a protocol error."""

    def show_error(self, error: Exception) -> dict[str, Any]:
        return wire_form(error.error) if isinstance(error, McpError) else super().show_error(error)

    def read_error(self, masked: dict[str, Any], error: Exception) -> Exception:
        if isinstance(error, McpError):
            return McpError(types.ErrorData.model_validate(masked))
        return super().read_error(masked, error)


def refusal_data(refusal: Refused) -> dict[str, Any]:
    return {"interlock/decision": {"id": refusal.decision.id, "effect": refusal.effect, "rule": refusal.rule}}


def withheld(refusal: Refused) -> McpError:
    return McpError(types.ErrorData(code=types.INTERNAL_ERROR, message=str(refusal), data=refusal_data(refusal)))


def read_json(masked: Any) -> Any:
    """Turns exact fractions into floats, since pydantic would write them as strings."""
    return json.loads(json.dumps(masked, default=float))


class Exchange:
    """The request that a server is answering now. It has no context if the server's own code made the call."""

    def __init__(self, guard: Guard, server_name: str) -> None:
        self._point = guard._async
        self._context = request_ctx.get(None)
        origin = hashlib.sha256(server_name.encode()).hexdigest()[:32]
        self._scope = dataclasses.replace(guard._scope, origin=origin, origin_label=server_name)
        if self._context is not None:
            self._scope = self._scope.or_else(_session(self._context), _caller(self._context))

    async def list_tools(self, tools: Sequence[types.Tool]) -> list[pb.ToolVisibility]:
        messages = [tool_message(tool.name, tool.inputSchema, wire_form(tool)) for tool in tools]
        return await list_tools(self._point, self._scope, messages)

    async def serve(
        self,
        kind: str,
        name: str,
        args: Mapping[str, Any] | None,
        fn: Callable[[Args], Awaitable[R]],
        form: Form[R],
        schema: object = None,
    ) -> R:
        call = Call(self._scope, name, args, kind=kind, schema=schema)
        context = self._context
        if context is None:
            return await call.run(self._point, fn, form)
        if getattr(context.experimental, "is_task", False):
            raise Refused(invalid("the result of a task cannot be checked, so send it without `task`"))
        traceparent = getattr(context.meta, "traceparent", None)
        if isinstance(traceparent, str) and traceparent.isascii():
            call.request.trace.traceparent = traceparent

        async def run(checked: Args) -> R:
            with checking(context.session, self._check_sent):
                return await fn(checked)

        return await call.run(self._point, run, form, while_held=lambda asked: self._inform(context, asked))

    async def _check_sent(self, message: Any) -> Any:
        sent = wire_form(message)
        if not sent.get("params"):
            return message
        request = self._scope.request()
        request.stage = "output"
        request.kind = "message"
        params = await check_value(self._point, request, sent["params"])
        if params is sent["params"]:
            return message
        return convert(lambda: message.model_validate({**sent, "params": read_json(params)}))

    @contextlib.contextmanager
    def _inform(self, context: Context, asked: pb.DecideResponse) -> Iterator[None]:
        tasks = [asyncio.create_task(_send_progress(context)), asyncio.create_task(self._elicit(context, asked))]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()

    async def _elicit(self, context: Context, asked: pb.DecideResponse) -> None:
        client = context.session.client_params
        if not asked.approval_prompt or client is None or client.capabilities.elicitation is None:
            return
        send_unchecked()
        try:
            answer = await context.session.elicit(asked.approval_prompt, _APPROVAL_FORM, context.request_id)
        except Exception:
            return  # the approval is left to the other channels
        if answer.action == "cancel":
            return
        approve = answer.action == "accept" and (answer.content or {}).get("approve") is True
        await self._point.answer_prompt(
            pb.AnswerPromptRequest(approval_id=asked.approval_id, approve=approve, principal=self._scope.principal)
        )


async def _send_progress(context: Context) -> None:
    token = context.meta.progressToken if context.meta else None
    if token is None:
        return
    with contextlib.suppress(Exception):  # the call can wait without it
        for step in itertools.count(1):
            await context.session.send_progress_notification(
                token,
                step * _PROGRESS_STEP,
                message="Waiting for a person to approve this call",
                related_request_id=str(context.request_id),
            )
            await asyncio.sleep(_PROGRESS_SECONDS)


def _session(context: Context) -> str | None:
    """Is None on stateless HTTP, where the SDK makes a new session for each request."""
    if context.request is None:
        return _session_names.setdefault(context.session, f"mcp-{uuid.uuid4()}")
    name: str | None = context.request.headers.get("mcp-session-id") or context.request.query_params.get("session_id")
    return name


def _caller(context: Context) -> Principal | None:
    """Reads this request's own token. In a session, `get_access_token` has that of the first request."""
    user = None if context.request is None else context.request.scope.get("user")
    token = getattr(user, "access_token", None)
    if token is None:
        return None
    claims = token.claims or {}
    roles = claims.get("roles")
    names = [role for role in roles if isinstance(role, str)] if isinstance(roles, list) else []
    return Principal(str(token.subject or claims.get("sub") or token.client_id), names, token.scopes, claims)
