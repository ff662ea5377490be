# shellcheck shell=bash disable=SC2154 # login.sh sets the variables
begin_session wayland sway
cat >/tmp/sway.conf <<CONFIG
output * resolution $size
exec env >$wlroots_environment
CONFIG
start_wlroots sway --config /tmp/sway.conf
