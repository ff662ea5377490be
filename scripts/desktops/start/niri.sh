# shellcheck shell=bash disable=SC2154 # login.sh sets the variables
# Debian has no niri, so it must come by --path. It has no headless mode either, and is a window of Sway.
begin_session wayland niri
cat >/tmp/niri.kdl <<CONFIG
hotkey-overlay { skip-at-startup; }
workspace "1"
workspace "2"
workspace "3"
workspace "4"
animations { off; }
xwayland-satellite { off; }
spawn-sh-at-startup "env >$wlroots_environment"
CONFIG
cat >/tmp/sway.conf <<CONFIG
output * resolution $size
default_border none
xwayland disable
exec env -u SWAYSOCK -u I3SOCK niri --config /tmp/niri.kdl
CONFIG
start_wlroots sway --config /tmp/sway.conf
