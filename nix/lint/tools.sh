# shellcheck shell=bash
# Puts the programs of scripts/lint-nix on PATH, installing those that are missing.
# Needs the functions of scripts/lib/install.sh.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/computer-use/lint-nix
PATH=$tools/bin:$PATH:$tools/conda/bin

install_nixfmt() {
  command -v nixfmt >/dev/null && return
  install_build_tools
  # Unoptimised, it compiles in a fraction of the time and still formats these files at once.
  cargo install --quiet --locked --debug --root "$tools" nixfmt_rs --version 0.5.3
}

install_conda_linters() {
  hash actionlint deadnix statix 2>/dev/null && return
  if ! command -v micromamba >/dev/null; then
    echo "actionlint, deadnix and statix come from conda-forge, and micromamba is not installed." >&2
    echo "Install micromamba, or put those three on PATH, as \`nix develop\` does." >&2
    return 1
  fi
  micromamba create --quiet --yes --prefix "$tools/conda" --override-channels --channel conda-forge \
    actionlint=1.7 deadnix=1.3 statix=0.5
}

# Debian 12's udevadm cannot verify, so trixie's programs are unpacked and run with its libraries.
install_trixie_programs() {
  hash nix nix-instantiate systemd-analyze 2>/dev/null && udevadm verify --help &>/dev/null && return
  local root=$tools/trixie libraries name
  install_packages debian-archive-keyring mmdebstrap
  as_root rm -rf --one-file-system "$root"
  mkdir -p "$tools/bin"
  as_root mmdebstrap --quiet --variant=extract --include=nix-bin,systemd,udev trixie "$root"

  libraries=$root/usr/lib/$(uname -m)-linux-gnu
  for name in nix nix-instantiate systemd-analyze udevadm; do
    printf '#!/bin/sh\nexec %q --library-path %q %q "$@"\n' "$libraries"/ld-linux-*.so.? \
      "$libraries:$libraries/systemd:$root/usr/lib" "$root/usr/bin/$name" >"$tools/bin/$name"
    chmod +x "$tools/bin/$name"
  done
  hash -r
}

install_nix_linters() {
  install_nixfmt
  install_conda_linters
  install_trixie_programs
}
