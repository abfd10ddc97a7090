"""Asks which tools an agent is to see."""

from collections.abc import Sequence

from interlock._json import encode, valid
from interlock._point import Point, log
from interlock._scope import Scope
from interlock.v1 import decision_pb2 as pb

_MAX_REPORTED = 10_000

_reported: set[tuple[str, str]] = set()


def tool_message(name: str, schema: object = None, definition: object = None) -> pb.Tool:
    """Describes a tool. A definition is pinned on first sight."""
    tool = pb.Tool(name=valid(name))
    if schema is not None:
        tool.input_schema_json = valid(encode(schema, f"the schema of {name}"))
    if definition is not None:
        tool.definition_json = valid(encode(definition, f"the definition of {name}"))
    return tool


async def list_tools(point: Point, scope: Scope, tools: Sequence[pb.Tool]) -> list[pb.ToolVisibility]:
    """Has one answer for each tool, and logs each hidden one once. It raises Refused if the decision point fails."""
    listings = await point.filter_tools(scope.filter_request(tools)) if tools else []
    for listing in listings:
        key = (listing.name, listing.reason)
        if not listing.visible and key not in _reported and len(_reported) < _MAX_REPORTED:
            _reported.add(key)
            log.warning("hiding the tool %r: %s", listing.name, listing.reason)
    return listings


def describe(description: str | None, listing: pb.ToolVisibility) -> str:
    """Adds the line with a tool's rules, if the policy asks for one."""
    return "\n\n".join(part for part in (description, listing.rules_note) if part)
