{
  self,
  pkgs,
  home-manager,
}:

let
  inherit (pkgs) lib;

  runTest =
    name: test:
    lib.nameValuePair "vm-${name}" (
      pkgs.testers.runNixOSTest {
        name = "computer-use-${name}";
        imports = [ test ];
        defaults = ./machine.nix;
        node.specialArgs = { inherit self home-manager; };
      }
    );
in
lib.mapAttrs' runTest (
  lib.mapAttrs (_: import ./desktop.nix) (import ./desktops.nix)
  // {
    appliance = ./appliance.nix;
    home-manager = ./home-manager.nix;
    nix-run = ./nix-run.nix;
    unlisted-user = ./unlisted-user.nix;
  }
)
