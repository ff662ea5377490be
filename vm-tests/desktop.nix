# Boots one of desktops.nix, enables the module and nothing else, and runs the scenarios.
{
  profile,
  configuration,
  afterLogin ? "",
}:

{
  nodes.machine =
    { self, ... }:
    {
      imports = [
        self.nixosModules.default
        ./graphical.nix
        configuration
      ];

      services.computer-use = {
        enable = true;
        users = [ "listed" ];
      };
    };

  testScript = ''
    ${builtins.readFile ./session.py}
    wait_for_login("listed")
    ${afterLogin}
    check_desktop("listed", "${profile}")
  '';
}
