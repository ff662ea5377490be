# Private desktops that start at boot, each with a user of its own. The units are in data/systemd-system.
{
  config,
  lib,
  pkgs,
  ...
}:

let
  cfg = config.services.computer-use;
  forEachDesktop = definitions: lib.mkMerge (lib.mapAttrsToList definitions cfg.desktops);

  userOf = name: "computer-use-${name}";

  # Sway comes with the package.
  compositors = {
    sway = [ ];
    gnome = [
      pkgs.gnome-shell
      pkgs.pipewire
      pkgs.wireplumber
    ];
    kwin = [ pkgs.kdePackages.kwin ];
    x11 = [
      pkgs.openbox
      pkgs.xvfb
    ];
  };

  credentialsOf =
    desktop:
    lib.filterAttrs (_: source: source != null) {
      token = desktop.tokenFile;
      viewer-token = desktop.viewerTokenFile;
    };

  socketOf =
    { address, port, ... }:
    "${if lib.hasInfix ":" address then "[${address}]" else address}:${toString port}";

  instance =
    name: unit:
    let
      profiles = [
        "/etc/profiles/per-user/${userOf name}"
        "/run/current-system/sw"
      ];
    in
    lib.recursiveUpdate unit {
      overrideStrategy = "asDropin";
      path = profiles;
      environment = {
        XDG_DATA_DIRS = lib.makeSearchPath "share" profiles;
        XDG_CONFIG_DIRS = "/etc/xdg:${lib.makeSearchPath "etc/xdg" profiles}";
      };
    };
in
{
  options.services.computer-use.desktops = lib.mkOption {
    type = lib.types.attrsOf (lib.types.submodule ./private-desktop-options.nix);
    default = { };
    description = "Private desktops that start at boot, and serve MCP and a live view over HTTP.";
  };

  config = lib.mkIf (cfg.enable && cfg.desktops != { }) {
    assertions =
      lib.concatLists (
        lib.mapAttrsToList (name: desktop: [
          {
            # It becomes part of a user's name, which has 31 characters at most.
            assertion = builtins.match "[a-z0-9][a-z0-9_-]{0,17}" name != null && name != "login";
            message = "Name `services.computer-use.desktops.${name}` with up to 18 small letters, digits, - and _, and not `login`.";
          }
          {
            assertion = !lib.any (lib.hasPrefix builtins.storeDir) (lib.attrValues (credentialsOf desktop));
            message = "`services.computer-use.desktops.${name}` has a token in the Nix store, which every user can read.";
          }
        ]) cfg.desktops
      )
      ++ lib.singleton {
        assertion = lib.allUnique (map socketOf (lib.attrValues cfg.desktops));
        message = "Give each of `services.computer-use.desktops` its own `port`.";
      };

    fonts.enableDefaultPackages = lib.mkDefault true;

    networking.firewall.allowedTCPPorts = forEachDesktop (
      _: desktop: lib.optional desktop.openFirewall desktop.port
    );

    users = forEachDesktop (
      name: desktop: {
        groups.${userOf name} = { };
        users.${userOf name} = {
          isSystemUser = true;
          group = userOf name;
          home = "/var/lib/computer-use/${name}";
          # For the terminal. It has no password, and so no login.
          shell = pkgs.bashInteractive;
          packages = desktop.packages ++ compositors.${desktop.kind};
        };
      }
    );

    systemd.services = forEachDesktop (
      name: desktop: {
        "computer-use-desktop@${name}" = instance name {
          wantedBy = [ "multi-user.target" ];
          environment.DESKTOP_OPTIONS = "--kind ${desktop.kind} --size ${desktop.size} --scale ${toString desktop.scale}";
        };
        "computer-use-http@${name}" = instance name {
          wantedBy = [ "computer-use-desktop@${name}.service" ];
          environment.HTTP_OPTIONS = toString (
            [ (socketOf desktop) ] ++ map (host: "--allow-host=${host}") desktop.allowedHosts
          );
          # The empty one withdraws the unit's own.
          serviceConfig.LoadCredential = [
            ""
          ]
          ++ lib.mapAttrsToList (id: source: "${id}:${source}") (credentialsOf desktop);
        };
      }
    );
  };
}
