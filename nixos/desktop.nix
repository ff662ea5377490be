# What a graphical login must offer. Each part adds to the desktop's own configuration.
{
  config,
  lib,
  pkgs,
  ...
}:

let
  cfg = config.services.computer-use;
  shared = import ../nix/module-parts.nix { inherit cfg lib pkgs; };
  inherit (config.services.desktopManager) cosmic gnome plasma6;
in
{
  options.services.computer-use = {
    accessibility.enable = shared.accessibilityOption { default = true; };

    gnomeExtension.enable = shared.gnomeExtensionOption {
      default = gnome.enable;
      defaultText = lib.literalExpression "config.services.desktopManager.gnome.enable";
    };

    kwinGrant.enable = shared.kwinGrantOption {
      default = plasma6.enable;
      defaultText = lib.literalExpression "config.services.desktopManager.plasma6.enable";
    };

    portals.enable = lib.mkOption {
      type = lib.types.bool;
      default = gnome.enable || plasma6.enable || cosmic.enable;
      defaultText = lib.literalMD "whether GNOME, Plasma or COSMIC is enabled";
      description = ''
        Whether to enable the desktop portal and PipeWire, which carries its video.
        The portal's backends remain those that the desktop's own module chose.
      '';
    };
  };

  config = lib.mkIf cfg.enable (
    lib.mkMerge [
      (lib.mkIf cfg.accessibility.enable {
        # Without it NixOS exports NO_AT_BRIDGE=1 and GTK_A11Y=none.
        services.gnome.at-spi2-core.enable = true;

        # Browsers read this once, so it must hold before the daemon first runs.
        programs.dconf = {
          enable = lib.mkDefault true;
          profiles.user.databases = [ { settings = shared.accessibilityDconf; } ];
        };
      })

      (lib.mkIf cfg.gnomeExtension.enable {
        environment.systemPackages = [ (shared.partOfPackage "gnome-extension" [ "/share/gnome-shell" ]) ];
        systemd.user.services.computer-use-gnome-extension = {
          enableDefaultPath = false;
          wantedBy = [ "gnome-session.target" ];
        };
      })

      (lib.mkIf cfg.kwinGrant.enable {
        environment.systemPackages = [ (shared.partOfPackage "kwin-grant" [ "/share/applications" ]) ];
      })

      (lib.mkIf cfg.portals.enable {
        # Defining configPackages here would replace the desktop's, which is only a default.
        xdg.portal.enable = lib.mkDefault true;
        services.pipewire.enable = lib.mkDefault true;

        assertions =
          lib.mapAttrsToList
            (option: assertion: {
              inherit assertion;
              message = "Set `${option} = true`, or `services.computer-use.portals.enable = false`.";
            })
            {
              "xdg.portal.enable" = config.xdg.portal.enable;
              "services.pipewire.enable" = config.services.pipewire.enable;
            };
      })
    ]
  );
}
