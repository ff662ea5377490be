# shellcheck shell=bash
# The user units: activation, readiness, the journal and idle exit.

socket=/run/user/1000/computer-use/daemon.sock

service_property() {
  user_systemctl listed show computer-use.service --value --property "$1"
}

daemon_pid() {
  as_user listed computer-use status --json | jq .pid
}

call_a_tool() {
  as_user listed computer-use list-windows --json | jq -e .ok >/dev/null
}

call_is_in_journal() {
  journalctl --output json _SYSTEMD_USER_UNIT=computer-use.service TOOL=list_windows |
    jq -se 'any(.OUTCOME and .CLIENT and .MILLISECONDS)'
}

log_in_to_sway listed
check "the socket and its folder are the user's alone" \
  prints "listed 700 listed 600 " stat --printf '%U %a ' "${socket%/*}" "$socket"
check "no daemon runs before the first client" prints inactive service_property ActiveState

check "a call succeeds" call_a_tool
check "systemd started the daemon that answered" prints "$(daemon_pid)" service_property MainPID
check "it reported readiness" prints "notify active" echo "$(service_property Type) $(service_property ActiveState)"
check "the journal has the call's fields" eventually 10 call_is_in_journal
check "another user cannot connect" fails as_user unlisted test -w "$socket"

kill -KILL "$(daemon_pid)"
check "systemd sees a crash" eventually 20 prints failed service_property ActiveState
check "the next call starts it again" call_a_tool

as_user listed computer-use launch-app --app foot >/dev/null
user_systemctl listed stop computer-use.service 2>/dev/null
check "it stops cleanly" prints success service_property Result
check "and leaves systemd's socket in place" test -S "$socket"
check "and the application that it launched" prints 1 pgrep --exact --count foot

install -Dm644 <(echo 'daemon.idle_exit_seconds = 2') /etc/computer-use/config.toml
user_systemctl listed start computer-use.service
check "it exits when idle, as /etc says" eventually 30 prints inactive service_property ActiveState
check "which is no failure" prints success service_property Result
