# shellcheck shell=bash
# Input through devices of our own.

# shellcheck source=scripts/vm.d/kernel-input.sh
source /mnt/host/vm.d/kernel-input.sh
test_kernel_input uinput
