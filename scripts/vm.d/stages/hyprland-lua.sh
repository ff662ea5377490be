# shellcheck shell=bash
# Hyprland with a Lua config, which changes only how windows are given orders.

log_in listed Hyprland --config /mnt/host/vm.d/hyprland.lua
check "the scenarios pass" self_test listed hyprland windows:: background
