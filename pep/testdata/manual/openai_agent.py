from agents import Agent, Model, ModelResponse, Runner, Usage, function_tool, set_tracing_disabled
from openai.types.responses import ResponseFunctionToolCall


class Scripted(Model):
    stream_response = None

    async def get_response(self, *_, **__):
        call = {"type": "function_call", "name": "read_file"}
        paths = ("notes.txt", ".env")
        calls = [ResponseFunctionToolCall(**call, call_id=p, arguments=f'{{"path": "{p}"}}') for p in paths]
        return ModelResponse(calls, Usage(), None)


@function_tool
def read_file(path: str) -> str:
    return open(path).read()


set_tracing_disabled(True)
model = Scripted()
tools = [read_file]

# EXAMPLE

allowed, denied = Runner.run_sync(agent.clone(tool_use_behavior="stop_on_first_tool"), "go").new_items[2:]
assert allowed.output == "notes\n"
print(denied.output)
