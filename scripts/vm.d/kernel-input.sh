# shellcheck shell=bash
# Usage: test_kernel_input ROUTE
# Runs the scenarios that send input on Sway, with that route forced.
test_kernel_input() {
  install -Dm644 <(echo "routes.prefer = \"$1\"") /etc/computer-use/config.toml
  log_in_to_sway listed
  check "$1 is the route" prints "$1 $1" input_routes
  check "the scenarios pass" self_test listed sway keyboard:: pointer:: small_targets "${@:2}"
}

input_routes() {
  as_user listed computer-use doctor --json | jq -r '.capabilities | "\(.pointer.route) \(.keyboard.route)"'
}
