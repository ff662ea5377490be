name: Nix

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: nix-${{ github.ref }}
  cancel-in-progress: true

jobs:
  package:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: cachix/install-nix-action@v31
      - run: nix build --print-build-logs
      - run: nix flake check --no-build

  list-vm-tests:
    runs-on: ubuntu-24.04
    outputs:
      tests: ${{ steps.list.outputs.tests }}
    steps:
      - uses: actions/checkout@v4
      - uses: cachix/install-nix-action@v31
      - id: list
        run: |
          tests=$(nix eval --json .#checks.x86_64-linux --apply builtins.attrNames | jq -c 'map(select(startswith("vm-")))')
          echo "tests=$tests" >>"$GITHUB_OUTPUT"

  vm-test:
    needs: [package, list-vm-tests]
    strategy:
      fail-fast: false
      matrix:
        test: ${{ fromJSON(needs.list-vm-tests.outputs.tests) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: Make room for a desktop's closure
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - uses: cachix/install-nix-action@v31
        with:
          enable_kvm: true
          extra_nix_config: system-features = kvm nixos-test
      - run: nix build --print-build-logs .#checks.x86_64-linux.${{ matrix.test }}
