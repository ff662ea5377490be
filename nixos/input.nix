# The two routes to the kernel's input layer. They reach every session on the seat, a locked one
# and the consoles included, so only the listed users get them.
{ config, lib, ... }:

let
  cfg = config.services.computer-use;

  routeOption =
    description:
    lib.mkOption {
      inherit description;
      type = lib.types.bool;
      default = cfg.users != [ ];
      defaultText = lib.literalExpression "config.services.computer-use.users != [ ]";
    };

  routeHasUsers = route: {
    assertion = cfg.${route}.enable -> cfg.users != [ ];
    message = ''
      Nobody may use ${route}: add a name to `services.computer-use.users`, or set
      `services.computer-use.${route}.enable = false`.
    '';
  };

  inherit (cfg.settings.routes) prefer;
  preferredRouteIsOn = {
    assertion =
      lib.elem prefer [
        "uinput"
        "ydotoold"
      ]
      -> cfg.${prefer}.enable;
    message = ''
      `services.computer-use.settings.routes.prefer` needs `services.computer-use.${toString prefer}.enable`
      and a name in `services.computer-use.users`.
    '';
  };

  userExists = name: {
    # Accounts from LDAP or useradd are not declared.
    assertion = config.users.mutableUsers || config.users.users ? ${name};
    message = "`services.computer-use.users` names ${name}, who is not in `users.users`.";
  };
in
{
  options.services.computer-use = {
    users = lib.mkOption {
      type = lib.types.listOf lib.types.nonEmptyStr;
      default = [ ];
      example = [ "me" ];
      description = ''
        The users who may send input through uinput and ydotoold. Every other route needs no
        privilege and is open to each user on their own desktop.
      '';
    };

    uinput.enable = routeOption "Whether to let the listed users create input devices.";
    ydotoold.enable = routeOption "Whether to run ydotoold and let the listed users reach it.";
  };

  config = lib.mkIf cfg.enable (
    lib.mkMerge [
      {
        assertions = map userExists cfg.users ++ [
          (routeHasUsers "uinput")
          (routeHasUsers "ydotoold")
          preferredRouteIsOn
        ];

        warnings = lib.optional (config.services.desktopManager.cosmic.enable && cfg.users == [ ]) ''
          COSMIC has no virtual pointer. Add a name to `services.computer-use.users`, so that
          computer-use can fall back to uinput.
        '';

        boot.kernelModules = lib.mkIf (cfg.uinput.enable || cfg.ydotoold.enable) [ "uinput" ];
      }

      (lib.mkIf cfg.uinput.enable {
        services.udev.packages = [ cfg.package ];
        users.groups.uinput.members = cfg.users;
      })

      (lib.mkIf cfg.ydotoold.enable {
        programs.ydotool.enable = true;
        users.groups.${config.programs.ydotool.group}.members = cfg.users;
      })
    ]
  );
}
