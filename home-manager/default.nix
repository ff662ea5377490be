{
  config,
  lib,
  pkgs,
  osConfig ? null,
  ...
}:

let
  cfg = config.services.computer-use;
  shared = import ../nix/module-parts.nix { inherit cfg lib pkgs; };

  # Linked into the configuration folder, where home-manager starts and restarts units.
  linkUnit = name: folder: {
    "systemd/${folder}/${name}".source = "${cfg.package}/share/systemd/user/${name}";
  };
  installUnit = name: linkUnit name "user";
  enableUnit = target: name: installUnit name // linkUnit name "user/${target}.wants";

  # Activation also runs at boot and in containers, where there is no user manager.
  enableExtensionAgain = ''
    run --silence env XDG_RUNTIME_DIR="''${XDG_RUNTIME_DIR:-/run/user/$UID}" \
      ${config.systemd.user.systemctlPath} --user try-restart computer-use-gnome-extension.service || true
  '';

  # Outside NixOS the desktop is unknown, and a part for another desktop is inert.
  asTheSystem = path: {
    default = lib.attrByPath (lib.splitString "." path) true osConfig;
    defaultText = lib.literalExpression "osConfig.${path} or true";
  };
in
{
  options.services.computer-use = shared.options // {
    accessibility.enable = shared.accessibilityOption (asTheSystem "programs.dconf.enable");
    gnomeExtension.enable = shared.gnomeExtensionOption (
      asTheSystem "services.desktopManager.gnome.enable"
    );
    kwinGrant.enable = shared.kwinGrantOption (asTheSystem "services.desktopManager.plasma6.enable");

    mcp = {
      enable = lib.mkOption {
        type = lib.types.bool;
        default = true;
        description = "Whether to register the server in {option}`programs.mcp.servers`.";
      };

      extraArgs = lib.mkOption {
        type = lib.types.listOf lib.types.str;
        default = [ ];
        example = [ "--compact-tools" ];
        description = "Further arguments to {command}`computer-use mcp`.";
      };
    };
  };

  config = lib.mkIf cfg.enable (
    lib.mkMerge [
      {
        assertions = [
          (lib.hm.assertions.assertPlatform "services.computer-use" pkgs lib.platforms.linux)
        ];

        warnings = lib.optional (!(osConfig.services.gnome.at-spi2-core.enable or true)) ''
          NixOS hides applications' controls from computer-use, and home-manager cannot change
          that. Set `services.gnome.at-spi2-core.enable = true` in the system's configuration.
        '';

        home.packages = [ shared.commands ];

        xdg.configFile."computer-use/config.toml" = lib.mkIf shared.hasSettings {
          source = shared.settingsFile;
        };
      }

      # Without systemd the first client starts the daemon.
      (lib.mkIf config.systemd.user.enable {
        xdg.configFile =
          installUnit "computer-use.service" // enableUnit "sockets.target" "computer-use.socket";
      })

      (lib.mkIf cfg.accessibility.enable { dconf.settings = shared.accessibilityDconf; })

      # The data folder is searched on every distribution; the Nix profile is not.
      (lib.mkIf cfg.gnomeExtension.enable {
        xdg.dataFile."gnome-shell/extensions" = {
          source = "${cfg.package}/share/gnome-shell/extensions";
          recursive = true;
        };
        xdg.configFile = enableUnit "gnome-session.target" "computer-use-gnome-extension.service";

        # A declared list of extensions has just been written whole, without ours.
        home.activation.computerUseGnomeExtension = lib.hm.dag.entryAfter [
          "dconfSettings"
          "reloadSystemd"
        ] enableExtensionAgain;
      })

      (lib.mkIf cfg.kwinGrant.enable {
        xdg.dataFile."applications/computer-use.desktop".source =
          "${cfg.package}/share/applications/computer-use.desktop";
      })

      (lib.mkIf cfg.mcp.enable {
        programs.mcp = {
          enable = lib.mkDefault true;
          servers.linux-desktop = {
            command = lib.getExe cfg.package;
            args = [ "mcp" ] ++ cfg.mcp.extraArgs;
          };
        };
      })
    ]
  );
}
