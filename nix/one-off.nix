# What `nix run` starts: an MCP server that reaches one private desktop, and leaves nothing of it.
{
  lib,
  writeShellScriptBin,
  computer-use,
  coreutils,
  jq,
}:

# Absolute paths, because the desktop's applications would inherit a changed PATH.
writeShellScriptBin "computer-use-one-off" ''
  set -euo pipefail
  program=${lib.getExe computer-use}
  desktop=one-off-$$
  home=$($program desktop start $desktop --json </dev/null | ${lib.getExe jq} -er .desktop.home)

  leave() {
    kill "$server" 2>/dev/null || true
    $program desktop stop $desktop >/dev/null
    ${coreutils}/bin/rm -rf "$home"
    ${coreutils}/bin/rmdir "''${home%/*}"
  }

  # In the background, so that a signal to this script can be passed on.
  $program mcp --desktop $desktop "$@" <&0 &
  server=$!
  trap leave EXIT
  wait $server
''
