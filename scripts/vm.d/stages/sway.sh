# shellcheck shell=bash
# The conformance scenarios on Sway with a real seat, through the socket-activated daemon.

log_in_to_sway listed
check "the scenarios pass" self_test listed sway
