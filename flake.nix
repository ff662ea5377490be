{
  description = "An MCP server and CLI with which an agent sees and operates a Linux desktop";

  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

    # Only the checks use it.
    home-manager = {
      url = "github:nix-community/home-manager";
      inputs.nixpkgs.follows = "nixpkgs";
    };
  };

  outputs =
    inputs@{
      self,
      nixpkgs,
      home-manager,
    }:
    let
      systems = [
        "x86_64-linux"
        "aarch64-linux"
      ];
      forEachSystem =
        output:
        nixpkgs.lib.genAttrs systems (
          system: output nixpkgs.legacyPackages.${system} self.packages.${system}
        );
      applianceFor =
        pkgs:
        nixpkgs.lib.nixosSystem {
          inherit pkgs;
          modules = [ ./appliance/machine.nix ];
        };
    in
    {
      nixosModules = {
        default = ./nixos;
        appliance = ./appliance;
      };
      nixosConfigurations.appliance = applianceFor nixpkgs.legacyPackages.x86_64-linux;
      homeModules.default = ./home-manager;
      overlays.default = final: _: { computer-use = final.callPackage ./package.nix { }; };

      packages = forEachSystem (
        pkgs: own:
        let
          inherit ((applianceFor pkgs).config.system) build;
        in
        {
          default = own.computer-use;
          computer-use = pkgs.callPackage ./package.nix { };
          appliance-vm = pkgs.callPackage ./appliance/run-vm.nix { inherit (build) vm; };
          appliance-disk = build.images.qemu-efi;
          appliance-container = pkgs.callPackage ./appliance/container.nix { inherit (own) computer-use; };
          speech = pkgs.callPackage ./nix/speech.nix { };
        }
      );

      apps = forEachSystem (
        pkgs: own: {
          default = {
            type = "app";
            program = nixpkgs.lib.getExe (pkgs.callPackage ./nix/one-off.nix { inherit (own) computer-use; });
            meta.description = "An MCP server on stdio, with a private desktop of its own";
          };
        }
      );

      devShells = forEachSystem (
        pkgs: own: { default = pkgs.callPackage ./nix/shell.nix { inherit (own) computer-use; }; }
      );

      formatter = forEachSystem (pkgs: _: pkgs.nixfmt-tree);

      checks = forEachSystem (
        pkgs: own:
        {
          package = own.computer-use;
          modules = import ./nix/module-checks.nix (inputs // { inherit pkgs; });
        }
        // import ./vm-tests { inherit self home-manager pkgs; }
      );
    };
}
