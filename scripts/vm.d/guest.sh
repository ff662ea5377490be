# shellcheck shell=bash
# Runs in the guest as root: installs what is under test, and gives the stages their vocabulary.
# The user "listed" is in the group uinput, and "unlisted" is not.

program=/usr/local/bin/computer-use

install_product() {
  install -t /usr/local/bin /mnt/host/bin/*
  install -m644 -t /etc/udev/rules.d /mnt/host/data/udev/*
  install -Dm644 -t /etc/systemd/user /mnt/host/data/systemd/*
  install -Dm644 -t /usr/local/share/applications /mnt/host/data/applications/*
  sed -i "s|@program@|$program|" /etc/systemd/user/computer-use* /usr/local/share/applications/*
  systemctl --quiet --global enable computer-use.socket

  groupadd --system --users listed uinput
  udevadm control --reload
  modprobe uinput
  udevadm settle
}

# Usage: check DESCRIPTION COMMAND...
check() {
  if "${@:2}"; then
    echo "ok: $1"
  else
    echo "FAILED: $1"
    return 1
  fi
}

fails() {
  ! "$@" 2>/dev/null
}

# Usage: prints TEXT COMMAND...
prints() {
  local output
  output=$("${@:2}")
  [[ $output = "$1" ]] && return
  echo "expected \"$1\", got \"$output\""
  return 1
}

# Usage: eventually SECONDS COMMAND...
eventually() {
  local deadline=$((SECONDS + $1))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || return 1
    sleep 0.5
  done
}

# Usage: as_user USER COMMAND...
# With no more of an environment than the sparest MCP client gives.
as_user() {
  setpriv --reuid "$1" --regid "$1" --init-groups \
    env --chdir "/home/$1" --ignore-environment "HOME=/home/$1" "USER=$1" "PATH=$PATH" "${@:2}"
}

# Usage: user_systemctl USER ARGUMENT...
user_systemctl() {
  as_user "$1" env "XDG_RUNTIME_DIR=/run/user/$(id -u "$1")" systemctl --user --no-pager "${@:2}"
}

# Usage: log_in USER COMPOSITOR...
# The compositor gets seat0, and must import WAYLAND_DISPLAY into the user manager when it is ready.
log_in() {
  systemd-run --quiet --collect --unit graphical-login --uid "$1" --working-directory "/home/$1" \
    -p PAMName=login -p TTYPath=/dev/tty1 -p StandardInput=tty -p StandardOutput=journal \
    -p Conflicts=getty@tty1.service -p After=getty@tty1.service \
    -E XDG_SEAT=seat0 -E XDG_VTNR=1 -E XDG_SESSION_TYPE=wayland "${@:2}"
  check "the compositor starts" eventually 180 has_display "$1"
}

# Usage: log_in_to_sway USER
log_in_to_sway() {
  log_in "$1" env WLR_RENDERER=pixman XDG_CURRENT_DESKTOP=sway sway --config /mnt/host/vm.d/sway.conf
}

has_display() {
  user_systemctl "$1" show-environment | grep -q ^WAYLAND_DISPLAY=
}

# Usage: in_login USER COMMAND...
# With the variables of the graphical login.
in_login() {
  as_user "$1" env "XDG_RUNTIME_DIR=/run/user/$(id -u "$1")" \
    systemd-run --user --quiet --collect --wait --pipe "${@:2}" </dev/null 2>&1 | cat
}

# Usage: prefer_route ROUTE
prefer_route() {
  install -Dm644 <(echo "routes.prefer = \"$1\"") /etc/computer-use/config.toml
}

# Usage: route_of CAPABILITY
route_of() {
  as_user listed computer-use doctor --json | jq -r ".capabilities.$1.route"
}

# Usage: self_test USER PROFILE [ARGUMENT]...
# The guest lacks the applications of the jobs, and emulation is too slow for Firefox to start or for
# Chromium to begin scrolling before the screen counts as settled.
self_test() {
  in_login "$1" computer-use self-test --require "$2" --patience 10 --second-chance \
    --except jobs:: --except Firefox --except smooth_scrolling "${@:3}"
}

# Leaves the next stage no session, daemon or settings.
log_everyone_out() {
  loginctl terminate-user listed unlisted 2>/dev/null || true
  systemctl stop graphical-login.service user-{1000,1001}.slice user-runtime-dir@{1000,1001}.service 2>/dev/null || true
  rm -rf /etc/computer-use /home/*/.config/computer-use
}

# Runs shell code that ends at its first failure.
strictly() {
  (
    set -euo pipefail
    eval "$1"
  )
}

# Reports the job's exit status to the host.
finish() {
  echo "$1" >/mnt/host/status
  # A process left behind may hold the pipe open.
  exec >&- 2>&-
  timeout 2 tail --pid "$relay" -f /dev/null >/dev/null
}

prepare() {
  udevadm settle
  # The port can be opened only once, so /dev/stdout must be a pipe.
  exec > >(cat >/dev/virtio-ports/job) 2>&1
  relay=$!
  [[ ! -d /mnt/host/share ]] || mount -t 9p -o trans=virtio share /mnt/host/share
  strictly install_product
}

run_code() {
  prepare
  strictly "$1"
  finish $?
}

run_stages() {
  local stage status failed=0
  prepare
  for stage; do
    echo "== $stage"
    # Not in a condition, where bash would ignore set -e.
    strictly "source /mnt/host/vm.d/stages/$stage.sh"
    status=$?
    if ((status)); then
      failed=1
      journalctl --no-pager --lines 40 _UID=1000 _UID=1001
    fi
    log_everyone_out
  done
  finish $failed
}
