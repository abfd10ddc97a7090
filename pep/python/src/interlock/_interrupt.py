"""Puts an ask to a graph's user, as an interrupt."""

import hashlib
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.types import interrupt

from interlock._call import Call
from interlock._point import AsyncPoint, Point
from interlock.v1 import decision_pb2 as pb


async def decide_or_interrupt(point: Point, call: Call, config: RunnableConfig) -> bool:
    """Returns whether the user has said yes. Without a checkpointer it does nothing, since no run could resume.

    Resuming runs a task again from its start. The interrupt in the checkpoint then stands for the first decision, so
    the call counts once in any process, and the answer covers only the rules that asked.
    """
    task = config.get("configurable", {})
    saver = task.get("__pregel_checkpointer")
    if not isinstance(saver, BaseCheckpointSaver):
        return False
    subject = hashlib.sha256(repr((call.request.tool, call.request.args_json)).encode()).hexdigest()
    question = await _earlier_question(point, saver, task)
    if question is not None and question["interlock"]["call"] == subject:
        asked = question["interlock"]
        call.decision = pb.DecideResponse(id=asked["id"], effect="ask", ask_user=True, approved_rules=asked["rules"])
    else:
        decision = await call.decide(point, can_ask_user=True)
        if not call.asks_user:
            return False
        question = _question(call, decision)
        question["interlock"] = {"call": subject, "id": decision.id, "rules": list(decision.approved_rules)}
    match interrupt(question):
        case {"decisions": [{"type": "approve"}]}:
            return True
        case _:
            return False


def _question(call: Call, decision: pb.DecideResponse) -> dict[str, Any]:
    """Has the form of LangChain's HumanInTheLoopMiddleware, so that the same front ends can answer."""
    tool = call.request.tool
    return {
        "action_requests": [{"name": tool, "args": call.checked_args(), "description": decision.message}],
        "review_configs": [{"action_name": tool, "allowed_decisions": ["approve", "reject"]}],
    }


async def _earlier_question(
    point: Point, saver: BaseCheckpointSaver[Any], task: dict[str, Any]
) -> dict[str, Any] | None:
    graph = task["checkpoint_ns"].rpartition("|")[0]
    step: RunnableConfig = {
        "configurable": {**task, "checkpoint_ns": graph, "checkpoint_id": task["checkpoint_map"][graph]}
    }
    saved = await saver.aget_tuple(step) if isinstance(point, AsyncPoint) else saver.get_tuple(step)
    for writer, channel, interrupts in (saved and saved.pending_writes) or ():
        if (writer, channel) == (task["__pregel_task_id"], "__interrupt__"):
            question = interrupts[0].value
            return question if isinstance(question, dict) and "interlock" in question else None
    return None
