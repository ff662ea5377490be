# A machine that is nothing but an agent's desktop. Nobody can log in, and without a token it serves nothing.
{
  config,
  lib,
  pkgs,
  ...
}:

let
  inherit (config.services.computer-use.desktops.agent) port;
in
{
  imports = [ ../nixos ];

  services.computer-use = {
    enable = true;
    desktops.agent = {
      packages = import ./applications.nix pkgs;
      address = lib.mkDefault "0.0.0.0";
      openFirewall = lib.mkDefault true;
      allowedHosts = [ config.networking.hostName ];
      tokenFile = lib.mkDefault "computer-use.token";
    };
  };

  fonts.packages = [ pkgs.noto-fonts-cjk-sans ];

  # Through which QEMU passes credentials.
  boot.initrd.kernelModules = [ "qemu_fw_cfg" ];

  users = {
    mutableUsers = lib.mkDefault false;
    allowNoPasswordLogin = true;
  };

  services.getty.helpLine = ''
    MCP is at http://\4:${toString port}/mcp and the live view at http://\4:${toString port}/,
    provided that this machine was given the credential computer-use.token.
  '';

  virtualisation.vmVariant.virtualisation = {
    cores = 2;
    memorySize = 4096;
    diskSize = 16384;
    graphics = false;
    forwardPorts = [
      {
        host = {
          address = "127.0.0.1";
          inherit port;
        };
        guest = { inherit port; };
      }
    ];
  };
}
