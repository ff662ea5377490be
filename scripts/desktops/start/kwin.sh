# shellcheck shell=bash disable=SC2154 # login.sh sets the variables
begin_session wayland KDE
export KDE_SESSION_VERSION=6
mkdir -p ~/.config
printf '%s\n' '[Desktops]' 'Number=4' >~/.config/kwinrc
start_pipewire
spawn kwin_wayland --virtual --no-lockscreen --socket wayland-0 --width "${size%x*}" --height "${size#*x}"
use_wayland_socket wayland-0
gdbus wait --session --timeout 120 org.kde.KWin
