# The start of every test's script. The test driver provides `machine`.
# ruff: noqa: F821
import json
import shlex


def as_user(user: str, command: str) -> str:
    """The command, with no more of an environment than the sparest MCP client gives."""
    path = f"/etc/profiles/per-user/{user}/bin:/run/current-system/sw/bin"
    environment = f"env --ignore-environment HOME=/home/{user} USER={user} PATH={path}"
    return f"runuser --user {user} -- {environment} sh -c {shlex.quote(command)}"


def to_user_manager(user: str, command: str) -> str:
    return as_user(user, f"XDG_RUNTIME_DIR=/run/user/$(id -u) {command}")


def in_login(user: str, command: str) -> str:
    """The command, with the variables of the user's graphical login."""
    run = f"systemd-run --user --quiet --wait --pipe /bin/sh -lc {shlex.quote(command)}"
    return to_user_manager(user, f"{run} </dev/null")


def wait_for_login(user: str) -> None:
    variables = to_user_manager(user, "systemctl --user show-environment")
    machine.wait_until_succeeds(f"{variables} | grep -E '^(WAYLAND_)?DISPLAY='")


def check_socket_activation(user: str) -> None:
    machine.wait_for_unit("computer-use.socket", user)
    machine.succeed(as_user(user, "computer-use list-windows"))
    status = json.loads(machine.succeed(as_user(user, "computer-use status --json")))
    assert machine.get_unit_info("computer-use.service", user)["MainPID"] == str(status["pid"])


def check_desktop(user: str, profile: str) -> None:
    wait_for_login(user)
    machine.wait_until_succeeds(as_user(user, "computer-use doctor"), timeout=180)
    check_socket_activation(user)
    self_test = f"computer-use self-test --require {profile} --patience 3 --except jobs:: >&2"
    machine.succeed(in_login(user, self_test), timeout=3000)
