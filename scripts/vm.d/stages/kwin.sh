# shellcheck shell=bash
# KWin's screenshots, which need OpenGL on a graphics device, and the grant that allows them.

log_in listed env XDG_CURRENT_DESKTOP=KDE KWIN_COMPOSE=O2 kwin_wayland --drm --no-lockscreen \
  'systemctl --user import-environment WAYLAND_DISPLAY XDG_CURRENT_DESKTOP XDG_SESSION_TYPE'
check "the screenshot scenarios pass" self_test listed kwin doctor::nothing screenshots::the_ \
  screenshots::a_window_alone screenshots::a_covered screenshots::a_hidden position::small_targets_are_hit
