# Each desktop as a user would configure it, less whatever greets them or locks the screen.
# `profile` names the scenarios that must pass there.
let
  startedBySddm = session: {
    services.displayManager = {
      defaultSession = session;
      sddm = {
        enable = true;
        wayland.enable = true;
      };
    };
  };
in
{
  gnome = {
    profile = "gnome";
    configuration =
      { lib, pkgs, ... }:
      {
        services = {
          desktopManager.gnome.enable = true;
          displayManager.gdm.enable = true;
          gnome = {
            core-apps.enable = false;
            gnome-initial-setup.enable = false;
          };
        };
        environment.gnome.excludePackages = [ pkgs.gnome-tour ];
        programs.dconf.profiles.user.databases = [
          {
            settings = {
              "org/gnome/desktop/session".idle-delay = lib.gvariant.mkUint32 0;
              "org/gnome/shell".enabled-extensions = [ "mine@example.org" ];
            };
          }
        ];
      };
    afterLogin = ''
      machine.wait_for_unit("computer-use-gnome-extension.service", "listed")
      enabled = machine.succeed(in_login("listed", "gsettings get org.gnome.shell enabled-extensions"))
      assert "mine@example.org" in enabled and "computer-use" in enabled, enabled
    '';
  };

  plasma = {
    profile = "kwin";
    configuration =
      { pkgs, ... }:
      {
        imports = [ (startedBySddm "plasma") ];
        services.desktopManager.plasma6.enable = true;
        environment.etc."xdg/kscreenlockerrc".source = (pkgs.formats.ini { }).generate "kscreenlockerrc" {
          Daemon.Autolock = false;
        };
      };
  };

  sway = {
    profile = "sway";
    configuration = {
      imports = [ (startedBySddm "sway") ];
      programs.sway.enable = true;
      # The stock configuration adds a bar, which would cover the corners that scenarios click.
      environment.etc."sway/config".text = "include /etc/sway/config.d/*";
    };
  };

  hyprland = {
    profile = "hyprland";
    configuration = {
      imports = [ (startedBySddm "hyprland") ];
      programs.hyprland.enable = true;
      virtualisation.memorySize = 8192;
    };
  };

  # niri does not drive a monitor with software rendering, but it does run in a window.
  niri = {
    profile = "niri";
    configuration =
      { config, pkgs, ... }:
      let
        niriConfig = pkgs.writeText "niri.kdl" ''
          hotkey-overlay { skip-at-startup; }
          workspace "1"
          workspace "2"
          workspace "3"
          workspace "4"
          spawn-at-startup "dbus-update-activation-environment" "--systemd" "WAYLAND_DISPLAY" "NIRI_SOCKET" "XDG_CURRENT_DESKTOP"
        '';
      in
      {
        programs.niri.enable = true;
        services.cage = {
          enable = true;
          user = "listed";
          program = pkgs.writeShellScript "nested-niri" ''
            . /etc/profile
            XDG_CURRENT_DESKTOP=niri exec ${config.programs.niri.package}/bin/niri --config ${niriConfig}
          '';
        };
      };
  };

  cosmic = {
    profile = "cosmic";
    configuration =
      { pkgs, ... }:
      {
        services = {
          desktopManager.cosmic = {
            enable = true;
            showExcludedPkgsWarning = false;
          };
          displayManager.cosmic-greeter.enable = true;
        };
        environment.cosmic.excludePackages = [ pkgs.cosmic-initial-setup ];
      };
  };

  labwc = {
    profile = "labwc";
    configuration = {
      imports = [ (startedBySddm "labwc") ];
      programs.labwc.enable = true;
    };
  };

  x11 = {
    profile = "i3";
    configuration =
      { pkgs, ... }:
      {
        services = {
          displayManager.defaultSession = "none+i3";
          xserver = {
            enable = true;
            windowManager.i3 = {
              enable = true;
              # Without a file i3 opens its wizard.
              configFile = pkgs.writeText "i3.conf" ''
                # i3 config file (v4)
                font pango:monospace 8
              '';
            };
          };
        };
      };
  };
}
