# The home-manager module alone, on a system that knows nothing of computer-use.
{
  nodes.machine =
    { self, home-manager, ... }:
    {
      imports = [
        home-manager.nixosModules.default
        ./graphical.nix
        (import ./desktops.nix).sway.configuration
      ];

      services.gnome.at-spi2-core.enable = true;

      home-manager = {
        useGlobalPkgs = true;
        useUserPackages = true;
        users.listed = {
          imports = [ self.homeModules.default ];
          home.stateVersion = "26.05";
          services.computer-use = {
            enable = true;
            settings.image.quality = 55;
          };
        };
      };
    };

  testScript = ''
    ${builtins.readFile ./session.py}
    machine.wait_for_unit("home-manager-listed.service")

    with subtest("the settings reach the program"):
        settings = json.loads(machine.succeed(as_user("listed", "computer-use settings --json")))
        assert settings["image"]["quality"] == 55

    with subtest("the server is registered"):
        servers = json.loads(machine.succeed("cat /home/listed/.config/mcp/mcp.json"))["mcpServers"]
        assert servers["linux-desktop"]["args"] == ["mcp"]
        machine.succeed(f"test -x {servers['linux-desktop']['command']}")

    check_desktop("listed", "sway")
  '';
}
