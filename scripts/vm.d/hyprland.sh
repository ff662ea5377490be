# shellcheck shell=bash
# What the stages for Hyprland's two kinds of config share.

# Usage: log_in_to_hyprland CONFIG
log_in_to_hyprland() {
  config=/home/listed/$1
  install -o listed -m644 "/mnt/host/vm.d/$1" "$config"
  # Each frame of the indicator repaints the monitor, which takes long to emulate.
  install -Dm644 <(echo 'timing.settle_limit_ms = 5000') /etc/computer-use/config.toml
  log_in listed Hyprland --config "$config"
}

shortcut_route() {
  as_user listed computer-use doctor --json | jq -r .capabilities.presence.halt_shortcut.route
}

is_halted() {
  as_user listed computer-use status --json | jq -e .halted >/dev/null
}

bindings() {
  in_login listed hyprctl binds | grep -c 'description: computer-use halt' || true
}

press_shortcut() {
  in_login listed wtype -M logo -M ctrl -k Escape -m ctrl -m logo
}

# Usage: check_halting WHEN
check_halting() {
  press_shortcut
  check "the shortcut halts $1" eventually 30 is_halted
  as_user listed computer-use resume >/dev/null
}

# Usage: test_halt_shortcut LINE
# LINE is the person's own binding of the chord, which makes ~/pressed.
test_halt_shortcut() {
  check "the shortcut is bound" prints hyprland-ipc shortcut_route
  user_systemctl listed stop computer-use.service
  check "and by the next daemon" prints hyprland-ipc shortcut_route
  check "but only once, and once with Shift" prints 2 bindings
  check_halting "under that daemon"

  in_login listed hyprctl reload >/dev/null
  check "it is bound again after a reload" eventually 30 prints 2 bindings
  check_halting "after it"

  echo "$1" >>"$config"
  in_login listed hyprctl reload >/dev/null
  check "it is given up to the person's own binding" eventually 30 prints null shortcut_route
  press_shortcut
  check "which works" eventually 30 rm /home/listed/pressed
  check "and halts nothing" fails is_halted
}
