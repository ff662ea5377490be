# Logs in at boot, with the programs that the conformance scenarios use.
{ lib, pkgs, ... }:

{
  services.displayManager.autoLogin.user = "listed";

  environment.systemPackages = [
    (pkgs.callPackage ./fixture-python.nix { })
    pkgs.chromium
    pkgs.ffmpeg-headless
    pkgs.firefox
    pkgs.foot
    pkgs.glib
    pkgs.grim
    pkgs.setxkbmap
    pkgs.wlr-randr
    pkgs.wtype
    pkgs.xclip
    pkgs.xdotool
    pkgs.xmodmap
    pkgs.xprop
    pkgs.xterm
    pkgs.xvfb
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
