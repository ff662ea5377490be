# shellcheck shell=bash
# Hyprland with a classic config. Its OpenGL is slow to emulate, so no scenario repeats what another asks of it.

# shellcheck source=scripts/vm.d/hyprland.sh
source /mnt/host/vm.d/hyprland.sh

scenarios=(
  doctor::nothing_is_missing
  windows::{'a_window_is_listed_as_it_is(python::TARGETS)',activation,'a_window_moves_and_resizes(python::TARGETS)'}
  windows::{a_window_closes,fullscreen,a_window_moves_to}
  screenshots::{the_,a_window_alone,a_covered,a_hidden} truth::the_screenshot_after_waits_for_a_late_repaint
  pointer::{a_click,buttons,a_drag,an_element_is_dropped,the_wheel,moves}
  keyboard::{printable,key_names,a_key_is_held,the_first,typing_stops}
  terminals::{unicode,a_control_chord,keys_arrive} clipboard:: position::small_targets
  interruptions::nothing_stays_held{'(Cancel)','(KillDaemon)'} 'halting::a_halt_lets_go_of_a_key(Shortcut)'
)

log_in_to_hyprland hyprland.conf
check "the scenarios pass" self_test listed hyprland "${scenarios[@]}"
test_halt_shortcut 'bind = SUPER CTRL, escape, exec, touch /home/listed/pressed'
