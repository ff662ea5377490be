"""Usage: call_over_http.py HOST TOKEN-FILE TOOL ARGUMENTS

Makes one stateless MCP call, and prints the reply's JSON object or the status of a refusal.
"""

import json
import sys
from http.client import HTTPConnection
from pathlib import Path

REVISION = "2026-07-28"

host, token_file, tool, arguments = sys.argv[1:]
meta = {"io.modelcontextprotocol/protocolVersion": REVISION, "io.modelcontextprotocol/clientCapabilities": {}}
params = {"name": tool, "arguments": json.loads(arguments), "_meta": meta}
headers = {
    "Authorization": f"Bearer {Path(token_file).read_text().strip()}",
    "Accept": "application/json, text/event-stream",
    "Content-Type": "application/json",
    "MCP-Protocol-Version": REVISION,
    "Mcp-Method": "tools/call",
    "Mcp-Name": tool,
}
connection = HTTPConnection(host, 8765)
message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
connection.request("POST", "/mcp", json.dumps(message), headers)
answer = connection.getresponse()
print(json.load(answer)["result"]["content"][0]["text"] if answer.status == 200 else answer.status)
