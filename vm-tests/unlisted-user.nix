# Only the listed users get uinput and ydotoold, even when another holds the seat.
{
  nodes.machine =
    { self, ... }:
    {
      imports = [ self.nixosModules.default ];
      services = {
        getty.autologinUser = "unlisted";
        computer-use = {
          enable = true;
          users = [ "listed" ];
        };
      };
    };

  testScript = ''
    ${builtins.readFile ./session.py}
    machine.wait_for_file("/run/ydotoold/socket")
    machine.wait_for_unit("multi-user.target")
    machine.wait_until_succeeds(to_user_manager("unlisted", "systemctl --user is-active computer-use.socket"))

    for command in [": >/dev/uinput", "YDOTOOL_SOCKET=/run/ydotoold/socket ydotool key 42:1 42:0"]:
        machine.succeed(as_user("listed", command))
        machine.fail(as_user("unlisted", command))

    with subtest("another user's daemon is out of reach"):
        socket = machine.succeed("echo /run/user/$(id -u unlisted)/computer-use/daemon.sock").strip()
        machine.succeed(as_user("unlisted", f"test -w {socket}"))
        machine.fail(as_user("listed", f"test -w {socket}"))
  '';
}
