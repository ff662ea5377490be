# shellcheck shell=bash
# Giving way to a keyboard and mouse of the kernel's. A ydotoold that only root can reach plays the person.

export YDOTOOL_SOCKET=/run/person.socket
typed=/home/listed/typed

systemd-run --quiet --collect --unit persons-devices ydotoold --socket-path=$YDOTOOL_SOCKET
trap 'systemctl stop person persons-devices 2>/dev/null || true' EXIT
check "the person's devices appear" eventually 30 test -S $YDOTOOL_SOCKET

# Usage: person_repeats YDOTOOL-ARGUMENT...
person_repeats() {
  systemd-run --quiet --collect --unit person -E YDOTOOL_SOCKET sh -c "while sleep 0.05; do ydotool $*; done"
  check "the person is noticed" eventually 30 fails wait_for_person 0
}

# Usage: wait_for_person MILLISECONDS
wait_for_person() {
  as_user listed computer-use wait-for --condition human_idle --timeout-ms "$1" >/dev/null
}

# Usage: outcome TOOL ARGUMENT...
outcome() {
  as_user listed computer-use "$@" --json | jq -r 'if .ok then .route else "\(.error) \(.input_sent)" end'
}

# Usage: test_yielding PREFERENCE KEYBOARD-ROUTE POINTER-ROUTE
test_yielding() {
  prefer_route "$1"
  echo 'yielding.wait_ms = 0' >>/etc/computer-use/config.toml
  log_in_to_sway listed
  # With the mouse reported, a click reaches the file too.
  as_user listed env XDG_RUNTIME_DIR=/run/user/1000 systemd-run --user --quiet \
    foot --title Recorder sh -c "stty raw; printf '\\033[?1000h'; cat >$typed"
  as_user listed computer-use wait-for --condition window --title Recorder --timeout-ms 30000 >/dev/null

  for gesture in 'key 42:1 42:0' 'mousemove -x 1 -y 0'; do
    person_repeats "$gesture"
    check "$1: text is refused during $gesture" prints "human_active none" outcome type-text --text refused
    check "$1: and so is a click" prints "human_active none" outcome click --x 600 --y 400
    systemctl stop person
  done
  check "$1: the terminal got nothing" prints "" cat $typed

  check "$1: the pause is noticed" wait_for_person 10000
  for word in one two; do
    check "$1: text follows" prints "$2" outcome type-text --text $word
  done
  check "$1: and a click" prints "$3" outcome click --x 600 --y 400
  check "$1: which were not taken for the person's" wait_for_person 0
  check "$1: the terminal got them" eventually 10 grep -q $'^onetwo\e\\[M' $typed
  rm $typed
  log_everyone_out
}

test_yielding direct virtual-keyboard virtual-pointer
test_yielding uinput uinput uinput
