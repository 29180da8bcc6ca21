"""Asks a live MCP server for its tools, and calls none. Only a terminal's user may name one."""

import asyncio
import shlex
from typing import Any

from bot.errors import SettingsError, UsageError

_SECONDS = 60


async def list_tools(server: str) -> list[dict[str, Any]]:
    """Return the definitions of an MCP server's tools.

    `server` is a URL, or a command that is run without a shell, and with none of the user's secret variables.
    """
    try:
        from mcp import Client, MCPError, StdioServerParameters
    except ModuleNotFoundError:
        raise SettingsError('`--server` needs the `mcp` extra: `pip install ".[mcp]"` in a clone.') from None
    tools: list[dict[str, Any]] = []
    try:
        command, *arguments = shlex.split(server)
        is_url = server.startswith(("http://", "https://"))
        target = server if is_url else StdioServerParameters(command=command, args=arguments)
        async with asyncio.timeout(_SECONDS), Client(target) as client:
            cursor = None
            while True:
                page = await client.list_tools(cursor=cursor)
                tools += [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in page.tools]
                if not (cursor := page.next_cursor):
                    break
    except (ExceptionGroup, MCPError, OSError, ValueError) as error:
        cause: BaseException = error
        while isinstance(cause, ExceptionGroup):
            cause = cause.exceptions[0]
        reason = str(cause).partition("\n")[0] or f"no answer in {_SECONDS} seconds"
        raise UsageError(f"The MCP server did not list its tools: {reason.rstrip('.')}.") from None
    return tools
