# The appliance, driven over HTTP from a second machine.
{
  nodes = {
    appliance =
      { self, ... }:
      {
        imports = [ self.nixosModules.appliance ];
      };
    client =
      { pkgs, ... }:
      {
        environment = {
          systemPackages = [ pkgs.python3 ];
          etc."call_over_http.py".source = ../scripts/vm.d/call_over_http.py;
        };
        virtualisation.memorySize = 1024;
      };
  };

  testScript = builtins.readFile ./appliance.py;
}
