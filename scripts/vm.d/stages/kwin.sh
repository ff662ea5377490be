# shellcheck shell=bash
# KWin's screenshots, which need OpenGL on a graphics device, and the grant that allows them.

# KWin knows only the desktop files that a menu includes, and Plasma's own is not installed.
install -Dm644 <(echo '<Menu><Name>All</Name><DefaultAppDirs/><Include><All/></Include></Menu>') \
  /etc/xdg/menus/applications.menu
install -Dm644 <(printf '%s\n' '[Desktops]' Number=4 '[Plugins]' {fade,fullscreen,scale,slide}Enabled=false) \
  /etc/xdg/kwinrc
# Emulated, a few frames take longer than the screen is given to come to rest.
install -Dm644 <(echo 'timing.settle_limit_ms = 5000') /etc/computer-use/config.toml

log_in listed env XDG_CURRENT_DESKTOP=KDE KWIN_COMPOSE=O2 kwin_wayland --drm --no-lockscreen \
  'systemctl --user import-environment WAYLAND_DISPLAY XDG_CURRENT_DESKTOP XDG_SESSION_TYPE'
check "ScreenShot2 is the route" prints kwin-screenshot route_of capture
check "the scenarios pass" self_test listed kwin \
  screenshots::{the_,a_window_alone,a_monitor,a_covered,a_hidden} late_repaint
