# shellcheck shell=bash
# No graphical login, no bus and no runtime folder, as in a container.
rmdir "/run/user/$UID"
