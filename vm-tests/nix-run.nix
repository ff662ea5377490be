# What `nix run` starts, on a machine with no desktop and neither module.
{
  nodes.machine =
    { self, pkgs, ... }:
    {
      environment.etc."one-off".source = self.apps.${pkgs.stdenv.hostPlatform.system}.default.program;
    };

  testScript = ''
    ${builtins.readFile ./session.py}
    client = {"name": "vm-test", "version": "1"}
    messages: list[dict] = [
        {
            "id": 1,
            "method": "initialize",
            "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client},
        },
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "screenshot", "arguments": {}}},
    ]
    lines = shlex.join(json.dumps(dict(message, jsonrpc="2.0")) for message in messages)
    # Closing stdin would cancel the call.
    answered = "until grep -qs '\"id\":2' /tmp/replies; do sleep 1; done"

    machine.wait_for_unit("multi-user.target")
    machine.succeed(
        as_user("unlisted", f"(printf '%s\\n' {lines}; {answered}) | /etc/one-off >/tmp/replies"),
        timeout=180,
    )
    result = json.loads(machine.succeed("grep '\"id\":2' /tmp/replies"))["result"]
    assert json.loads(result["content"][0]["text"])["ok"], result
    assert any(block["type"] == "image" for block in result["content"])

    with subtest("the desktop ends with the server"):
        machine.wait_until_fails("pgrep --uid unlisted sway", timeout=30)
        machine.fail("ls -d /home/unlisted/.local/share/computer-use/desktops/*")
  '';
}
