# What the NixOS and home-manager modules have in common.
{
  cfg,
  lib,
  pkgs,
}:

let
  switch =
    description: defaults:
    lib.mkOption (
      defaults
      // {
        inherit description;
        type = lib.types.bool;
      }
    );

  settings = import ./settings-options.nix { inherit lib; };
  chosenSettings = settings.withoutUnset cfg.settings;
  uncheckedFile = (pkgs.formats.toml { }).generate "computer-use-unchecked.toml" chosenSettings;

  # Installing the whole package would also install the parts that are switched off.
  partOfPackage =
    name: pathsToLink:
    pkgs.buildEnv {
      name = "computer-use-${name}";
      paths = [ cfg.package ];
      inherit pathsToLink;
    };
in
{
  inherit partOfPackage;

  options = {
    enable = lib.mkEnableOption "computer-use, with which an agent sees and operates the desktop";

    package = lib.mkOption {
      type = lib.types.package;
      default = pkgs.computer-use or (pkgs.callPackage ../package.nix { });
      defaultText = lib.literalMD "`pkgs.computer-use` if there is one, else built with `pkgs`";
      description = "The computer-use package to use.";
    };

    settings = settings.option;
  };

  accessibilityOption = switch "Whether to have applications publish their controls over AT-SPI.";
  gnomeExtensionOption = switch ''
    Whether to install the GNOME Shell extension that lists and arranges windows, and to add it to
    the enabled extensions at login.
  '';
  kwinGrantOption = switch ''
    Whether to install the desktop file with which KWin allows screenshots without a prompt.
  '';

  accessibilityDconf."org/gnome/desktop/interface".toolkit-accessibility = true;

  commands = partOfPackage "commands" [
    "/bin"
    "/share/bash-completion"
    "/share/fish"
    "/share/man"
    "/share/zsh"
  ];

  hasSettings = chosenSettings != { };

  # A value that the program rejects fails the build, not the next login.
  settingsFile =
    if pkgs.stdenv.buildPlatform.canExecute pkgs.stdenv.hostPlatform then
      pkgs.runCommand "computer-use-config.toml" { } ''
        ${lib.getExe cfg.package} settings ${uncheckedFile} >/dev/null
        cp ${uncheckedFile} $out
      ''
    else
      uncheckedFile;
}
