# What the modules do to a configuration, checked by evaluation alone.
{
  self,
  nixpkgs,
  home-manager,
  pkgs,
}:

let
  inherit (pkgs) lib;

  system =
    options: rest:
    (nixpkgs.lib.nixosSystem {
      inherit pkgs;
      modules = [
        self.nixosModules.default
        rest
        {
          services.computer-use = {
            enable = true;
          }
          // options;
          users.users.me.isNormalUser = true;
          documentation.enable = false;
          system.stateVersion = "26.05";
        }
      ];
    }).config;

  home =
    options: rest:
    (home-manager.lib.homeManagerConfiguration {
      inherit pkgs;
      modules = [
        self.homeModules.default
        rest
        {
          services.computer-use = {
            enable = true;
          }
          // options;
          home = {
            username = "me";
            homeDirectory = "/home/me";
            stateVersion = "26.05";
          };
        }
      ];
    }).config;

  names = map lib.getName;
  installs = part: config: lib.elem "computer-use-${part}" (names config.environment.systemPackages);
  refusesNaming =
    option: config:
    lib.any (
      check: !check.assertion && lib.hasInfix "services.computer-use.${option}" check.message
    ) config.assertions;
  rejects =
    settings:
    !(builtins.tryEval (
      builtins.deepSeq (home { inherit settings; } { }).services.computer-use.settings null
    )).success;

  plain = system { } { };
  listed = system { users = [ "me" ]; } { };
  withGnome = {
    services.desktopManager.gnome.enable = true;
  };
  withPlasma = {
    services.desktopManager.plasma6.enable = true;
  };
  gnome = system { } withGnome;
  plasma = system { } withPlasma;
  portalsOf =
    config:
    map names [
      config.xdg.portal.configPackages
      config.xdg.portal.extraPortals
    ];
  ownExtensions = home { } { dconf.settings."org/gnome/shell".enabled-extensions = [ "mine" ]; };

  withDesktops = desktops: system { inherit desktops; } { };
  desk.tokenFile = "/run/secrets/token";
  oneDesktop = withDesktops { work = desk; };

  claims = {
    "one line gives the socket and AT-SPI" =
      plain.systemd.user.sockets.computer-use.wantedBy == [ "sockets.target" ]
      && !(plain.environment.sessionVariables ? NO_AT_BRIDGE);
    "without users there is no uinput or ydotoold" =
      !(plain.users.groups ? uinput) && !plain.programs.ydotool.enable;
    "without a desktop there is no portal" = !plain.xdg.portal.enable;
    "without settings there is no file" = !(plain.environment.etc ? "computer-use/config.toml");
    "only the listed users join the groups" =
      listed.users.groups.uinput.members == [ "me" ] && listed.users.groups.ydotool.members == [ "me" ];

    "GNOME gets the extension alone" = installs "gnome-extension" gnome && !installs "kwin-grant" gnome;
    "Plasma gets the grant alone" = installs "kwin-grant" plasma && !installs "gnome-extension" plasma;
    "a part can be switched off" =
      !installs "kwin-grant" (system { kwinGrant.enable = false; } withPlasma);
    "the desktop's portals stay" = portalsOf gnome == portalsOf (system { enable = false; } withGnome);

    "uinput needs a user" = refusesNaming "users" (system { uinput.enable = true; } { });
    "a preferred route must be on" = refusesNaming "ydotoold.enable" (
      system { settings.routes.prefer = "ydotoold"; } { }
    );
    "a misspelt user is refused" = refusesNaming "users" (
      system { users = [ "em" ]; } { users.mutableUsers = false; }
    );
    "portals need PipeWire" = refusesNaming "portals.enable" (
      system { } {
        imports = [ withGnome ];
        services.pipewire.enable = lib.mkForce false;
      }
    );

    "a declared desktop stays on loopback, behind the firewall" =
      oneDesktop.systemd.services."computer-use-http@work".environment.HTTP_OPTIONS == "127.0.0.1:8765"
      && oneDesktop.networking.firewall.allowedTCPPorts == [ ]
      && !refusesNaming "desktops" oneDesktop;
    "two desktops cannot share a port" = refusesNaming "desktops" (withDesktops {
      one = desk;
      two = desk;
    });
    "a desktop's name must suit a user" = refusesNaming "desktops" (withDesktops {
      "My desk" = desk;
    });
    "a token in the store is refused" = refusesNaming "desktops" (withDesktops {
      work.tokenFile = "${builtins.storeDir}/token";
    });

    "a value out of range is rejected" = rejects { image.quality = 101; };
    "an unknown key is rejected" = rejects { image.qualty = 50; };
    "the example is accepted" = !rejects (import ./settings-example.nix);

    "home-manager registers the server" =
      (home { mcp.extraArgs = [ "--compact-tools" ]; } { }).programs.mcp.servers.linux-desktop.args == [
        "mcp"
        "--compact-tools"
      ];
    "home-manager leaves the list of extensions alone" =
      lib.length ownExtensions.dconf.settings."org/gnome/shell".enabled-extensions.value == 1;
  };

  untrue = lib.attrNames (lib.filterAttrs (_: holds: !holds) claims);
in
assert lib.assertMsg (untrue == [ ]) "Not true of the modules: ${lib.concatStringsSep "; " untrue}";
pkgs.emptyFile
