# Boots the appliance under QEMU, and passes it a token that is neither in the store nor on a command line.
{
  lib,
  writeShellScriptBin,
  coreutils,
  vm,
}:

writeShellScriptBin "computer-use-appliance" ''
  set -euo pipefail
  if [[ ! -f ''${1:-} || ! -s $1 ]]; then
    echo "Usage: computer-use-appliance TOKEN-FILE [QEMU-OPTION]..." >&2
    exit 2
  fi
  # The VM's script changes folder, and QEMU reads two commas as one.
  token=$(${coreutils}/bin/realpath -- "$1")
  exec ${lib.getExe vm} -fw_cfg "name=opt/io.systemd.credentials/computer-use.token,file=''${token//,/,,}" "''${@:2}"
''
