# shellcheck shell=bash
# Hyprland with a Lua config, which changes only how windows are given orders.

log_in listed Hyprland --config /mnt/host/vm.d/hyprland.lua
check "the scenarios pass" self_test listed hyprland \
  windows::{activation_reaches,'a_window_moves_and_resizes(python::TARGETS)',a_window_closes,fullscreen} \
  a_covered_window_is_raised keys_arrive_in_the_background
