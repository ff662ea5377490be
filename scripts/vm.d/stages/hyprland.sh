# shellcheck shell=bash
# The conformance scenarios on Hyprland with a classic config.

log_in listed Hyprland --config /mnt/host/vm.d/hyprland.conf
check "the scenarios pass" self_test listed hyprland
