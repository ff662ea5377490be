"""As much of GDM and logind as GNOME Shell needs before it has a lock screen."""

from gi.repository import Gio, GLib

SESSION = "/org/freedesktop/login1/session/test"
INTERFACES = Gio.DBusNodeInfo.new_for_xml("""<node>
  <interface name="org.gnome.DisplayManager.Manager">
    <property name="Version" type="s" access="read"/>
  </interface>
  <interface name="org.freedesktop.login1.Manager">
    <method name="GetSession"><arg type="s" direction="in"/><arg type="o" direction="out"/></method>
  </interface>
  <interface name="org.freedesktop.login1.Session">
    <method name="SetLockedHint"><arg type="b" direction="in"/></method>
    <property name="Active" type="b" access="read"/>
    <property name="LockedHint" type="b" access="read"/>
  </interface>
</node>""").interfaces
PATHS = ["/org/gnome/DisplayManager/Manager", "/org/freedesktop/login1", SESSION]

bus = Gio.bus_get_sync(Gio.BusType.SYSTEM)
properties = {
    "Version": GLib.Variant("s", "48.0"),
    "Active": GLib.Variant("b", True),
    "LockedHint": GLib.Variant("b", False),
}


def answer(*details: Gio.DBusMethodInvocation) -> None:
    call = details[-1]
    if call.get_method_name() == "GetSession":
        call.return_value(GLib.Variant("(o)", (SESSION,)))
        return
    properties["LockedHint"] = call.get_parameters().get_child_value(0)
    change = GLib.Variant("(sa{sv}as)", (call.get_interface_name(), {}, ["LockedHint"]))
    bus.emit_signal(None, SESSION, "org.freedesktop.DBus.Properties", "PropertiesChanged", change)
    call.return_value(None)


for path, interface in zip(PATHS, INTERFACES, strict=True):
    bus.register_object(path, interface, answer, lambda *asked: properties[asked[-1]])
for name in ("org.freedesktop.login1", "org.gnome.DisplayManager"):
    Gio.bus_own_name_on_connection(bus, name, Gio.BusNameOwnerFlags.NONE)
GLib.MainLoop().run()
