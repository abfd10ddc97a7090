"""Guards an AI agent's tool calls with an Interlock policy. Start at `Guard`.

The modules mcp, fastmcp, langchain, langgraph and openai_agents each guard one framework, which they need installed.
"""

from interlock._client import Client
from interlock._errors import Refused, ToolFailed
from interlock._guard import Guard
from interlock._scope import Principal

__all__ = ["Client", "Guard", "Principal", "Refused", "ToolFailed"]
