# shellcheck shell=bash
# The udev rule opens /dev/uinput to the group and to nobody else, not even the user at the seat.

opens_uinput() {
  as_user "$1" sh -c ': >/dev/uinput'
}

check "the device belongs to the group uinput" prints "root:uinput 660" stat -c '%U:%G %a' /dev/uinput
check "a listed user can open it" opens_uinput listed

log_in_to_sway unlisted
check "the unlisted user holds the seat" \
  prints unlisted loginctl show-session --value -p Name "$(loginctl show-seat seat0 --value -p ActiveSession)"
check "and cannot open it" fails opens_uinput unlisted
