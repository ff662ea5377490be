# shellcheck shell=bash
begin_session x11 i3
printf '%s\n' '# i3 config file (v4)' 'font pango:DejaVu Sans 9' >/tmp/i3.conf
start_x11 i3 -c /tmp/i3.conf
wait_until i3-msg -t get_version
