# What every test's machine has before computer-use is added.
{ lib, ... }:

{
  users.users = {
    listed.isNormalUser = true;
    unlisted.isNormalUser = true;
  };

  virtualisation = {
    cores = 2;
    memorySize = lib.mkDefault 4096;
  };
}
