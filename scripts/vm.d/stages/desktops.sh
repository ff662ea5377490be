# shellcheck shell=bash
# Private desktops under the user's systemd: transient units, and a service in the foreground.

folders=/run/user/1000/computer-use/desktops

desktop() {
  as_user listed computer-use desktop "$@"
}

units() {
  user_systemctl listed list-units --all --plain --no-legend 'computer-use-desktop-*' | cut -d ' ' -f 1
}

# A program that has left its parent and dropped the desktop's variables, which only the cgroup still holds.
start_with_stray() {
  desktop start work >/dev/null
  desktop run work -- swaymsg --quiet exec 'setsid env --ignore-environment sleep 7777'
  check "a stray program runs" eventually 30 pgrep --full --exact 'sleep 7777'
}

nothing_is_left() {
  [[ -z $(units) && -z $(ls -A $folders) ]] && ! pgrep --uid listed --exact 'sway|sleep|computer-use'
}

loginctl enable-linger listed
check "the user's systemd starts" eventually 120 user_systemctl listed is-active default.target

start_with_stray
check "the supervisor is a unit's main process" \
  prints "$(desktop list --json | jq '.desktops[0].pid')" user_systemctl listed show "$(units)" --value --property MainPID
check "the desktop answers" as_user listed computer-use --desktop work screenshot --output /tmp/work.png
desktop stop work >/dev/null
check "a stop leaves nothing" eventually 60 nothing_is_left

start_with_stray
mapfile -t ours < <(pgrep --uid listed --exact computer-use)
kill -KILL "${ours[@]}"
check "nor does killing the supervisor and the daemon" eventually 60 nothing_is_left

install -Dm644 <(echo 'private_desktop.max_count = 0') /etc/computer-use/config.toml
check "a refusal reaches the caller" prints '"busy"' jq .error <(desktop start work --json)
rm /etc/computer-use/config.toml

as_user listed env XDG_RUNTIME_DIR=/run/user/1000 \
  systemd-run --user --quiet --unit kept --service-type notify --property KillMode=mixed \
  computer-use desktop start kept --foreground
check "a service is ready when its desktop is" prints '"kept"' jq '.desktops[0].name' <(desktop list --json)
user_systemctl listed stop kept.service
check "it stops cleanly" fails user_systemctl listed --quiet is-failed kept.service
check "and leaves nothing" eventually 60 nothing_is_left
loginctl disable-linger listed
