# The appliance as a whole virtual machine, with the disk layout of NixOS's qemu-efi image.
{ lib, modulesPath, ... }:

{
  imports = [
    ./.
    "${modulesPath}/profiles/qemu-guest.nix"
  ];

  networking.hostName = "computer-use";
  documentation.enable = false;
  boot.loader.systemd-boot.enable = lib.mkDefault true;
  fileSystems."/" = {
    device = lib.mkDefault "/dev/disk/by-label/nixos";
    fsType = lib.mkDefault "ext4";
  };
  system.stateVersion = "26.05";
}
