# Turns settings.nix into typed options.
{ lib }:

let
  inherit (lib) types;

  typeOf =
    key:
    if key ? values then
      types.enum key.values
    else
      {
        inherit (types) bool;
        float = types.numbers.between key.range.min key.range.max;
        int = types.ints.between key.range.min key.range.max;
        list = types.listOf types.str;
        # Never `path`, which would copy a file that may hold a secret into the store.
        string = types.str;
      }
      .${builtins.typeOf key.default};

  # Unset keys stay out of the file, so that a user's file overrides only what it sets.
  toOption =
    _: key:
    lib.mkOption {
      type = types.nullOr (typeOf key);
      default = null;
      description = "${key.description} The program's default is `${builtins.toJSON key.default}`.";
    };
in
{
  option = lib.mkOption {
    type = types.submodule {
      options = lib.mapAttrs (_: lib.mapAttrs toOption) (import ./settings.nix);
    };
    default = { };
    example = import ./settings-example.nix;
    description = "The contents of {file}`computer-use/config.toml`, which every user can read.";
  };

  withoutUnset =
    settings:
    lib.filterAttrs (_: table: table != { }) (
      lib.mapAttrs (_: lib.filterAttrs (_: value: value != null)) settings
    );
}
