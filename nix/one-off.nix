# What `nix run` starts: an MCP server that reaches one private desktop and ends it on leaving.
{
  writeShellScriptBin,
  computer-use,
  lib,
}:

writeShellScriptBin "computer-use-one-off" ''
  program=${lib.getExe computer-use}
  desktop=one-off-$$

  # Stdout belongs to the protocol.
  $program desktop start $desktop >&2 </dev/null || exit
  trap '$program desktop stop $desktop >&2' EXIT

  $program mcp --desktop $desktop "$@"
''
