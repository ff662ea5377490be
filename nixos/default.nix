{
  config,
  lib,
  pkgs,
  ...
}:

let
  cfg = config.services.computer-use;
  shared = import ../nix/module-parts.nix { inherit cfg lib pkgs; };
in
{
  imports = [
    ./desktop.nix
    ./input.nix
    ./private-desktops.nix
  ];

  options.services.computer-use = shared.options;

  config = lib.mkIf cfg.enable {
    environment = {
      systemPackages = [ shared.commands ];
      etc."computer-use/config.toml" = lib.mkIf shared.hasSettings { source = shared.settingsFile; };
    };

    # The service is not declared here too, which would give it NixOS's minimal PATH.
    systemd = {
      packages = [ cfg.package ];
      user.sockets.computer-use.wantedBy = [ "sockets.target" ];
    };
  };
}
