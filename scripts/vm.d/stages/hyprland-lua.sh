# shellcheck shell=bash
# Hyprland with a Lua config, which changes only how windows are given orders and keys are bound.

# shellcheck source=scripts/vm.d/hyprland.sh
source /mnt/host/vm.d/hyprland.sh

log_in_to_hyprland hyprland.lua
check "the scenarios pass" self_test listed hyprland \
  windows::{activation_reaches,'a_window_moves_and_resizes(python::TARGETS)',a_window_closes,fullscreen} \
  a_covered_window_is_raised keys_arrive_in_the_background
test_halt_shortcut 'hl.bind("SUPER + CTRL + code:9", hl.dsp.exec_cmd("touch /home/listed/pressed"))'
