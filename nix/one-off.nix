# What `nix run` starts: an MCP server that reaches one private desktop and ends it on leaving.
{
  writeShellScriptBin,
  computer-use,
  lib,
}:

writeShellScriptBin "computer-use-one-off" ''
  program=${lib.getExe computer-use}
  export COMPUTER_USE_DESKTOP=one-off-$$

  # Stdout belongs to the protocol.
  $program desktop start "$COMPUTER_USE_DESKTOP" >&2 </dev/null || exit
  trap '$program desktop stop "$COMPUTER_USE_DESKTOP" >&2' EXIT

  $program mcp "$@"
''
