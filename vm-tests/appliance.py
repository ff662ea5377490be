# The test driver provides the machines and its own functions.
# ruff: noqa: F821
import json
import secrets
import shlex

URL = "http://appliance:8765"
HOME = "/var/lib/computer-use/agent/.local/share/computer-use/desktops/agent/home"
token = secrets.token_hex()


def post(token_file: str, tool: str, arguments: dict) -> str:
    words = ["python3", "/etc/call_over_http.py", "appliance", token_file, tool, json.dumps(arguments)]
    return client.succeed(shlex.join(words))


def call(tool: str, **arguments: object) -> dict:
    facts = json.loads(post("/root/token", tool, arguments))
    assert facts["ok"], facts
    return facts


def windows_of(app: str) -> list[int]:
    windows = call("list_windows")["windows"]
    return [window["window_id"] for window in windows if app in window["app_id"].lower()]


def launch(app: str, *files: str) -> int:
    call("launch_app", app=app, files=list(files))
    retry(lambda _: bool(windows_of(app)))
    return windows_of(app)[0]


def wait_until_served() -> None:
    client.wait_until_succeeds(f"curl --silent --fail {URL}/health", timeout=120)


start_all()
client.wait_for_unit("multi-user.target")
appliance.wait_for_unit("computer-use-desktop@agent.service")

with subtest("without a token it serves nothing"):
    appliance.wait_until_succeeds("systemctl is-failed computer-use-http@agent.service", timeout=120)
    client.fail(f"curl --silent {URL}/health")

appliance.succeed(
    f"umask 077 && mkdir -p /etc/credstore && echo {token} >/etc/credstore/computer-use.token",
    "systemctl restart computer-use-http@agent.service",
)
client.succeed(f"echo {token} >/root/token")
wait_until_served()

with subtest("a wrong token is refused"):
    assert post("/etc/machine-id", "list_windows", {}).strip() == "401"

with subtest("the terminal runs a command"):
    call("type_text", window_id=launch("foot"), text="echo first >~/note.txt\n")
    appliance.wait_until_succeeds(f"grep -x first {HOME}/note.txt", timeout=60)

with subtest("the editor saves a file"):
    editor = launch("mousepad", f"{HOME}/note.txt")
    call("press_key", window_id=editor, key="Ctrl+A")
    call("type_text", window_id=editor, text="second")
    call("press_key", window_id=editor, key="Ctrl+S")
    appliance.wait_until_succeeds(f"grep -x second {HOME}/note.txt", timeout=60)

with subtest("the browser shows a page"):
    appliance.succeed(f"echo '<title>third</title>' >{HOME}/page.html")
    launch("firefox", f"{HOME}/page.html")
    call("wait_for", condition="window", title="third", timeout_ms=50000)

with subtest("the desktop comes back after a crash, with its home"):
    appliance.succeed("systemctl kill --signal KILL computer-use-desktop@agent.service")
    appliance.wait_until_fails("pgrep mousepad", timeout=60)
    wait_until_served()
    assert call("list_windows")["windows"] == []
    appliance.succeed(f"grep -x second {HOME}/note.txt")
