from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage


class Model(GenericFakeChatModel):
    def bind_tools(self, *_, **__):
        return self


def read_file(path: str) -> str:
    """Reads a file."""
    return open(path).read()


calls = [{"name": "read_file", "args": {"path": path}, "id": path} for path in ("notes.txt", ".env")]
model = Model(messages=iter([AIMessage("", tool_calls=calls), "done"]))
tools = [read_file]

# EXAMPLE

allowed, denied = agent.invoke({"messages": ["go"]})["messages"][2:4]
assert allowed.content == "notes\n"
print(denied.content)
