"""A real MCP server over a small API: `python orders.py BASE_URL`."""

import json
import sys
from urllib.request import Request, urlopen

from mcp.server import MCPServer

server = MCPServer("orders")


def call(method, path, body=None):
    headers = {"Authorization": "Bearer the-servers-own-token", "Content-Type": "application/json"}
    with urlopen(Request(sys.argv[1] + path, body and json.dumps(body).encode(), headers, method=method)) as response:
        return json.load(response)


@server.tool()
def list_orders(status: str) -> list[dict]:
    """List the orders that have a status."""
    return call("GET", f"/orders?status={status}")["items"]


@server.tool()
def refund_order(order_id: int, reason: str) -> dict:
    """Refund an order in full."""
    return call("POST", f"/orders/{order_id}/refunds", {"reason": reason})


@server.tool()
def guess_mood(text: str) -> str:
    """Guess how a customer feels, on the server's own rules."""
    return "cross" if "!" in text else "calm"


@server.tool()
def delete_shop() -> str:
    """Delete everything."""
    return "no"


if __name__ == "__main__":
    server.run()
