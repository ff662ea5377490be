# shellcheck shell=bash
# The system units of the appliance: a desktop that starts at boot, and its HTTP server.

desktop=computer-use-desktop@agent.service server=computer-use-http@agent.service
home=/var/lib/computer-use/agent/.local/share/computer-use/desktops/agent/home

# Usage: post TOKEN-FILE TOOL ARGUMENTS
post() {
  python3 /mnt/host/vm.d/call_over_http.py 127.0.0.1 "$@"
}

call() {
  post /etc/credstore/computer-use.token "$@" | jq -e 'if .ok then . else halt_error end' >/dev/null
}

is_in_no_log_or_command_line() {
  ! journalctl | grep -qFf "$1" && ! grep -qsFf "$1" /proc/[0-9]*/{cmdline,environ}
}

useradd --system --home-dir /var/lib/computer-use/agent --shell /bin/bash computer-use-agent
install -m644 -t /etc/systemd/system /mnt/host/data/systemd-system/*
# shellcheck disable=SC2154 # set by guest.sh
sed -i "s|@program@|$program|" /etc/systemd/system/computer-use-*@.service
systemctl --quiet enable "$desktop" "$server"
trap 'journalctl --no-pager --lines 12 --unit "$desktop" --unit "$server"; systemctl --quiet disable --now "$desktop" "$server"' EXIT

check "the desktop starts" systemctl start "$desktop"
check "without a token the server does not" eventually 60 systemctl is-failed "$server"
(umask 077 && mkdir -p /etc/credstore && head -c 24 /dev/urandom | base64 >/etc/credstore/computer-use.token)
check "with one in the credential store it does" systemctl restart "$server"
check "a wrong token is refused" prints 401 post /etc/machine-id list_windows '{}'

check "a terminal is launched" call launch_app '{"app": "foot"}'
eventually 60 call type_text '{"app_id": "foot", "text": "touch /var/tmp/typed ~/typed\n"}'
check "what is typed there writes to the desktop's home" eventually 60 test -e "$home/typed"
check "and not to the machine's /var/tmp" fails ls /var/tmp/typed
check "the token is in no log or command line" is_in_no_log_or_command_line /etc/credstore/computer-use.token

systemctl restart "$server"
check "applications outlive the server" prints 1 pgrep --count --uid computer-use-agent foot
systemctl kill --kill-whom main --signal KILL "$desktop"
check "a crash ends them" eventually 60 fails pgrep --uid computer-use-agent foot
check "and both units come back" eventually 120 call list_windows '{}'

systemctl stop "$desktop"
check "stopping leaves no process" eventually 30 fails pgrep --uid computer-use-agent
check "and keeps the home" test -e "$home/typed"
