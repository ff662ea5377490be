# Logs in at boot, with the programs that the conformance scenarios use.
{ lib, pkgs, ... }:

{
  services.displayManager.autoLogin.user = "listed";

  environment.systemPackages = [
    (pkgs.callPackage ./fixture-python.nix { })
    pkgs.chromium
    pkgs.firefox
    pkgs.foot
    pkgs.setxkbmap
    pkgs.wtype
    pkgs.xdotool
    pkgs.xterm
  ];
  fonts.packages = [
    pkgs.noto-fonts-cjk-sans
    pkgs.noto-fonts-color-emoji
  ];

  # The default adapter has no render node, without which most compositors do not start.
  virtualisation.qemu.options = lib.optionals pkgs.stdenv.hostPlatform.isx86 [
    "-vga none -device virtio-gpu-pci,xres=1920,yres=1080"
  ];
  environment.sessionVariables.WLR_RENDERER = "pixman";
}
