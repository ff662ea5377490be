# shellcheck shell=bash disable=SC2154 # login.sh sets the variables
begin_session wayland labwc:wlroots
start_wlroots labwc --startup "sh -c 'env >$wlroots_environment'"
wlr-randr --output HEADLESS-1 --custom-mode "$size"
