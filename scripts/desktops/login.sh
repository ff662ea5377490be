# shellcheck shell=bash
# The first program in with-desktop's sandbox: starts one desktop, then becomes the command.
# Usage: login.sh SIZE BEFORE NAME COMMAND...
set -euo pipefail
# shellcheck disable=SC2034 # read by the start files
size=$1 before=$2 name=$3
shift 3
log=/tmp/desktop.log

spawn() {
  "$@" </dev/null >>"$log" 2>&1 &
}

wait_until() {
  local deadline=$((SECONDS + 120))
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > deadline)); then
      echo "$name did not start; still failing: $*" >&2
      tail -n 30 "$log" >&2
      exit 1
    fi
    sleep 0.05
  done
}

# Usage: begin_session TYPE DESKTOP
begin_session() {
  export XDG_SESSION_TYPE=$1 XDG_CURRENT_DESKTOP=$2 XDG_RUNTIME_DIR=/run/user/$UID GIO_USE_VFS=local
  # A bus of its own, so that no service it activates is left without the display's variables.
  [ -z "$before" ] || dbus-run-session -- bash -ec "$before"
  export DBUS_SESSION_BUS_ADDRESS=unix:path=$XDG_RUNTIME_DIR/bus
  spawn dbus-daemon --session --address="$DBUS_SESSION_BUS_ADDRESS"
  wait_until test -S "$XDG_RUNTIME_DIR/bus"
  gsettings set org.gnome.desktop.interface toolkit-accessibility true
}

start_pipewire() {
  # After PipeWire has restarted, the portal can wait on its own request for real time, and the Shell on the portal.
  export DISABLE_RTKIT=1
  spawn pipewire
  wait_until test -S "$XDG_RUNTIME_DIR/pipewire-0"
  spawn wireplumber
}

# Usage: start_wlroots COMMAND...
# COMMAND must run "env >$wlroots_environment" once it is ready.
wlroots_environment=/tmp/compositor.env
start_wlroots() {
  local variable
  WLR_BACKENDS=headless WLR_RENDERER=pixman WLR_LIBINPUT_NO_DEVICES=1 spawn "$@"
  wait_until grep -q ^WAYLAND_DISPLAY= "$wlroots_environment"
  while read -r variable; do
    export "${variable?}"
  done < <(grep -E '^(WAYLAND_DISPLAY|DISPLAY|SWAYSOCK|I3SOCK)=' "$wlroots_environment")
}

use_wayland_socket() {
  wait_until test -S "$XDG_RUNTIME_DIR/$1"
  export WAYLAND_DISPLAY=$1
}

# Usage: start_x11 WINDOW-MANAGER...
start_x11() {
  export DISPLAY=:7
  spawn Xvfb "$DISPLAY" -noreset -screen 0 "${size}x24"
  wait_until xdpyinfo
  spawn "$@"
  wait_until sh -c 'xprop -root _NET_SUPPORTING_WM_CHECK | grep "window id"'
}

# shellcheck source=/dev/null
source "$(dirname "$0")/start/$name.sh"
[ -z "${DBUS_SESSION_BUS_ADDRESS:-}" ] || dbus-update-activation-environment --all
exec "$@"
