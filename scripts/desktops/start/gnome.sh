# shellcheck shell=bash disable=SC2154 # login.sh sets the variables
begin_session wayland GNOME
# The Shell needs a system bus, and for its lock screen a login manager on it.
DBUS_SYSTEM_BUS_ADDRESS=$(dbus-daemon --session --fork --print-address 2>>"$log")
export DBUS_SYSTEM_BUS_ADDRESS XDG_SESSION_ID=test
mkdir -p /run/systemd/seats
spawn python3 /mnt/desktops/login_manager.py
gdbus wait --system --timeout 60 org.gnome.DisplayManager
gsettings set org.gnome.desktop.input-sources sources "[('xkb', 'us')]"
gsettings set org.gnome.desktop.interface enable-animations false
# In GNOME 50 the pointer starts in the hot corner, and its first move would open the overview.
gsettings set org.gnome.desktop.interface enable-hot-corners false
gsettings set org.gnome.desktop.screensaver lock-enabled false
gsettings set org.gnome.desktop.session idle-delay 0
gsettings set org.gnome.shell welcome-dialog-last-shown-version 999
gsettings set org.gnome.mutter dynamic-workspaces false
gsettings set org.gnome.mutter experimental-features "['scale-monitor-framebuffer']"
mkdir -p ~/.local/share/gnome-shell/extensions
cp -r /mnt/desktops/onlooker ~/.local/share/gnome-shell/extensions/onlooker@computer-use.invalid
start_pipewire
spawn gnome-shell --headless --wayland --no-x11 --virtual-monitor "$size"
use_wayland_socket wayland-0
wait_until grep -q 'GNOME Shell started' "$log"
gdbus call --session --dest org.gnome.Shell --object-path /org/gnome/Shell \
  --method org.freedesktop.DBus.Properties.Set org.gnome.Shell OverviewActive '<false>' >/dev/null
