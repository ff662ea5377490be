# The appliance's desktop as a container image, with no systemd and no root.
{
  lib,
  pkgs,
  buildEnv,
  dockerTools,
  makeFontsConf,
  computer-use,
}:

let
  profile = buildEnv {
    name = "computer-use-appliance-profile";
    paths = import ./applications.nix pkgs ++ [
      computer-use
      pkgs.bashInteractive
      pkgs.coreutils
      pkgs.findutils
      pkgs.gnugrep
      pkgs.gnused
      pkgs.hicolor-icon-theme
      pkgs.shared-mime-info
    ];
    pathsToLink = [
      "/bin"
      "/share"
    ];
    # Caches that several of them bring.
    ignoreCollisions = true;
  };

  fonts = makeFontsConf {
    fontDirectories = [
      pkgs.dejavu_fonts
      pkgs.noto-fonts-cjk-sans
      pkgs.noto-fonts-color-emoji
    ];
    includes = [ "${pkgs.fontconfig.out}/etc/fonts/conf.d" ];
  };
in
dockerTools.buildLayeredImage {
  name = "computer-use-appliance";
  tag = computer-use.version;

  contents = [
    dockerTools.binSh
    dockerTools.caCertificates
    dockerTools.usrBinEnv
  ];

  fakeRootCommands = ''
    mkdir -p etc home/agent run/secrets
    mkdir -m 1777 tmp
    chown 1000:1000 home/agent
    echo 'agent:x:1000:1000::/home/agent:${profile}/bin/bash' >etc/passwd
    echo 'agent:x:1000:' >etc/group
  '';

  config = {
    User = "1000:1000";
    WorkingDir = "/home/agent";
    Env = lib.mapAttrsToList (name: value: "${name}=${value}") {
      FONTCONFIG_FILE = fonts;
      HOME = "/home/agent";
      LANG = "C.UTF-8";
      PATH = "${profile}/bin";
      SHELL = "${profile}/bin/bash";
      USER = "agent";
      XDG_DATA_DIRS = "${profile}/share";
    };
    # Tini reaps what a desktop leaves when it dies.
    Entrypoint = [
      "${pkgs.tini}/bin/tini"
      "--"
      (lib.getExe computer-use)
    ];
    Cmd = [
      "serve"
      "--desktop=agent"
      "--http=0.0.0.0:8765"
      "--token-file=/run/secrets/token"
    ];
    ExposedPorts."8765/tcp" = { };
  };
}
