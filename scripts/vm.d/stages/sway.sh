# shellcheck shell=bash
# The scenarios that depend on who starts the daemon, on Sway with a real seat and socket activation.

log_in_to_sway listed
check "the scenarios pass" self_test listed sway \
  doctor:: clients::{two_clients,a_bare,a_silent} cli::indices launching:: the_first_ch Daemon
