# The options of one `services.computer-use.desktops.<name>`.
{ lib, ... }:

let
  inherit (lib) mkOption types;

  # Never `path`, which would copy the token into the store.
  credential = types.strMatching "/[^%\n]+|[A-Za-z0-9._-]+" // {
    description = "absolute path in a string, or name of a systemd credential";
  };
in
{
  options = {
    kind = mkOption {
      type = types.enum [
        "sway"
        "gnome"
        "kwin"
        "x11"
      ];
      default = "sway";
      description = "The compositor.";
    };

    size = mkOption {
      type = types.strMatching "[0-9]{3,4}x[0-9]{3,4}";
      default = "1280x800";
      description = "The monitor's size in real pixels.";
    };

    scale = mkOption {
      type = types.numbers.between 0.5 4;
      default = 1;
      description = "Real pixels for each logical one.";
    };

    packages = mkOption {
      type = types.listOf types.package;
      default = [ ];
      example = lib.literalExpression "[ pkgs.firefox ]";
      description = "Applications that the agent can launch, besides the system's.";
    };

    address = mkOption {
      type = types.strMatching "[0-9a-fA-F.:]+";
      default = "127.0.0.1";
      description = "The IP address on which MCP and the live view are served, unencrypted.";
    };

    port = mkOption {
      type = types.port;
      default = 8765;
      description = "Their port.";
    };

    openFirewall = mkOption {
      type = types.bool;
      default = false;
      description = "Whether to open that port.";
    };

    allowedHosts = mkOption {
      type = types.listOf (types.strMatching "[A-Za-z0-9._-]+");
      default = [ ];
      example = [ "desk.example.org" ];
      description = "The names by which clients reach it, besides `localhost` and IP addresses.";
    };

    tokenFile = mkOption {
      type = credential;
      example = "/run/secrets/computer-use";
      description = "Where the bearer token is. Only root needs to be able to read it.";
    };

    viewerTokenFile = mkOption {
      type = types.nullOr credential;
      default = null;
      description = "Where the live view's own token is. Without one it takes the bearer token.";
    };
  };
}
