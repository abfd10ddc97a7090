from langchain_core.messages import AIMessage
from langgraph.graph import MessagesState, StateGraph


def read_file(path: str) -> str:
    """Reads a file."""
    return open(path).read()


graph = StateGraph(MessagesState)
tools = [read_file]

# EXAMPLE

calls = [{"name": "read_file", "args": {"path": path}, "id": path} for path in ("notes.txt", ".env")]
state = graph.set_entry_point("tools").compile().invoke({"messages": [AIMessage("", tool_calls=calls)]})
assert state["messages"][1].content == "notes\n"
print(state["messages"][2].content)
