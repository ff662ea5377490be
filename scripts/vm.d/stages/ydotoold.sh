# shellcheck shell=bash
# Input through ydotoold, at the socket where NixOS has it.

# shellcheck source=scripts/vm.d/kernel-input.sh
source /mnt/host/vm.d/kernel-input.sh
systemd-run --quiet --collect --unit test-ydotoold -p RuntimeDirectory=ydotoold -p Group=uinput \
  ydotoold --socket-path=/run/ydotoold/socket --socket-perm=0660
trap 'systemctl stop test-ydotoold' EXIT
check "ydotoold listens" eventually 30 test -S /run/ydotoold/socket
# A relative mouse is refused where there are several monitors, and this keyboard has no key to switch layouts.
# The mouse reaches only every second pixel, and on a scaled screen the scenario's own aim is one more off.
test_kernel_input ydotoold --except unlike_monitors --except a_gap_and --except ENGLISH_THEN_RUSSIAN \
  --except small_targets_are_hit_at_scale
