"""Guards an agent of the OpenAI Agents SDK: `protect(agent, guard)`."""

import copy
import inspect
import json
from collections.abc import Collection
from typing import Any, TypeVar

from agents import Agent, FunctionTool, RunContextWrapper, Tool
from agents.agent_tool_state import get_agent_tool_state_scope, peek_agent_tool_run_result
from agents.tool import (
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
    ValidToolOutputPydanticModelsTypeAdapter,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from pydantic import ValidationError

from interlock import _json
from interlock._call import Args, Call
from interlock._errors import Refused, invalid
from interlock._guard import GuardFor, guard_for
from interlock._listing import describe, list_tools, tool_message
from interlock._output import Form

AnyAgent = TypeVar("AnyAgent", bound=Agent[Any])
Source = GuardFor[RunContextWrapper[Any]]

_PART = (ToolOutputText, ToolOutputImage, ToolOutputFileContent)


def protect(agent: AnyAgent, guard: Source, *, unguarded: Collection[str] = ()) -> AnyAgent:
    """Guards the function tools and the MCP tools of this agent and its clones, and returns it.

    An ask is one of the run's `interruptions`. Agents that it hands off to need their own `protect`. Other kinds of
    tool, such as hosted ones, cannot be checked, and are an error unless `unguarded` names them.
    """
    if "get_all_tools" in vars(agent):
        raise ValueError(f"the agent {agent.name} is guarded already")
    _require_functions(agent.tools, unguarded)
    own_tools = agent.get_all_tools
    own_clone = agent.clone

    async def get_all_tools(run_context: RunContextWrapper[Any]) -> list[Tool]:
        tools = await own_tools(run_context)
        _require_functions(tools, unguarded)
        functions = [tool for tool in tools if isinstance(tool, FunctionTool)]
        others = [tool for tool in tools if not isinstance(tool, FunctionTool)]
        current = guard_for(guard, run_context)
        messages = [tool_message(tool.name, tool.params_json_schema) for tool in functions]
        listings = await list_tools(current._async, current._scope, messages)
        visible = [
            _guarded(tool, guard, describe(tool.description, listing))
            for tool, listing in zip(functions, listings, strict=True)
            if listing.visible
        ]
        return [*visible, *others]

    def clone(**changes: Any) -> Agent[Any]:
        return protect(own_clone(**changes), guard, unguarded=unguarded)

    vars(agent).update(get_all_tools=get_all_tools, clone=clone)
    return agent


def _require_functions(tools: list[Tool], unguarded: Collection[str]) -> None:
    for tool in tools:
        if not isinstance(tool, FunctionTool) and tool.name not in unguarded:
            raise TypeError(
                f"{tool.name} is no function tool, so it cannot be guarded: remove it, or list it in unguarded"
            )


def _guarded(tool: FunctionTool, source: Source, description: str) -> FunctionTool:
    async def decide(context: RunContextWrapper[Any], args: Args, call_id: str, *, can_ask_user: bool) -> Call:
        guard = guard_for(source, context)
        call = Call(guard._scope, tool.name, args, schema=tool.params_json_schema)
        # After always_approve, any ID is approved, and no call is interrupted.
        was_interrupted = context.is_tool_approved(tool.name, call_id) != context.is_tool_approved(tool.name, "")
        return await guard._asks.decide(
            guard._async, call, call_id, can_ask_user=can_ask_user, was_interrupted=was_interrupted
        )

    async def needs_approval(context: RunContextWrapper[Any], args: Args, call_id: str) -> bool:
        call = await decide(context, args, call_id, can_ask_user=True)
        guard_for(source, context)._asks.keep(call, call_id)
        if call.asks_user or call.is_denied:
            return call.asks_user
        own = tool.needs_approval
        return bool(await _resolved(own(context, args, call_id)) if callable(own) else own)

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        guard = guard_for(source, context)
        agrees = context.is_tool_approved(tool.name, context.tool_call_id) is True
        run = _Run(tool, context)
        try:
            call = await decide(context, _parse(arguments), context.tool_call_id, can_ask_user=agrees)
            return await call.run(guard._async, run.invoke, run, user_agrees=agrees)
        except Refused as refusal:
            return f"Unknown tool: {tool.name}" if refusal.decision.hidden else str(refusal)
        finally:
            _use_up_yes(tool, context)

    guarded = copy.copy(tool)
    guarded.description = description
    guarded.needs_approval = needs_approval
    guarded.on_invoke_tool = invoke
    return guarded


def _use_up_yes(tool: FunctionTool, context: ToolContext[Any]) -> None:
    """The SDK would apply it to any later call with the same ID, and some models repeat their IDs."""
    scope = get_agent_tool_state_scope(context)
    inner = context.tool_call and peek_agent_tool_run_result(context.tool_call, scope_id=scope)
    if inner and inner.interruptions:  # the tool is an agent, which goes on after its own ask
        return
    answers = context._approvals.get(tool.name)
    if answers is not None and isinstance(answers.approved, list):
        answers.approved = [call_id for call_id in answers.approved if call_id != context.tool_call_id]


def _parse(arguments: str) -> Any:
    """Reads arguments as the SDK does for `needs_approval` and for the tool."""
    try:
        return json.loads(arguments or "{}")
    except ValueError as error:
        raise Refused(invalid(f"the arguments are not JSON: {error}")) from None


async def _resolved(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


class _Run(Form[Any]):
    """One run of a tool. It notices a failure that the SDK turns into a text for the model."""

    def __init__(self, tool: FunctionTool, context: ToolContext[Any]) -> None:
        self._tool = tool
        self._context = context
        self._failed = False

    async def invoke(self, checked: Args) -> Any:
        watched = set_function_tool_failure_error_function(copy.copy(self._tool), self._explain)
        return _checkable(await watched.on_invoke_tool(self._context, _json.encode(checked, "args")))

    def _explain(self, context: RunContextWrapper[Any], error: Exception) -> Any:
        self._failed = True
        explain = resolve_function_tool_failure_error_function(self._tool)
        return None if explain is None else explain(context, error)

    def is_failure(self, result: Any) -> bool:
        return self._failed

    def show(self, result: Any) -> object:
        parts = _content_parts(result)
        return {"content": parts} if parts else result

    def read(self, masked: Any, result: Any) -> Any:
        return masked["content"] if _content_parts(result) else super().read(masked, result)


def _checkable(result: object) -> object:
    """The model reads `str()` of data, which shows what its JSON leaves out, such as an excluded field."""
    if isinstance(result, str) or _content_parts(result):
        return result
    try:
        return _json.restore(_json.plain(result), result, shares=False)
    except ValueError:
        return str(result)


def _content_parts(result: object) -> list[object]:
    """Returns the texts, images and files that a result consists of, or nothing if it is data."""
    parts = result if isinstance(result, list | tuple) else [result]
    if not all("type" in part if isinstance(part, dict) else isinstance(part, _PART) for part in parts):
        return []
    try:
        models = [ValidToolOutputPydanticModelsTypeAdapter.validate_python(part) for part in parts]
    except ValidationError:
        return []
    return [model.model_dump(exclude_none=True) for model in models]
