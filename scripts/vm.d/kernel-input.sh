# shellcheck shell=bash
# Usage: test_kernel_input ROUTE [ARGUMENT]...
# Runs the scenarios that send input on Sway, with that route forced.
test_kernel_input() {
  prefer_route "$1"
  log_in_to_sway listed
  check "$1 is the route" prints "$1 $1" echo "$(route_of pointer) $(route_of keyboard)"
  check "the scenarios pass" self_test listed sway keyboard:: position:: interruptions:: \
    pointer::{a_click,buttons,a_drag,an_element_is_dropped,the_wheel,moves} terminals::{unicode,a_control_chord} "${@:2}"
}
