# A gsettings that works outside a NixOS desktop. The plain one has neither dconf's backend nor
# any schema, and without the backend it reports success and forgets the value.
{
  lib,
  runCommand,
  makeBinaryWrapper,
  dconf,
  glib,
  gsettings-desktop-schemas,
}:

runCommand "gsettings-with-dconf" { nativeBuildInputs = [ makeBinaryWrapper ]; } ''
  makeWrapper ${lib.getExe' glib "gsettings"} $out/bin/gsettings \
    --prefix GIO_EXTRA_MODULES : ${lib.getLib dconf}/lib/gio/modules \
    --set-default XDG_DATA_DIRS /usr/local/share:/usr/share \
    --suffix XDG_DATA_DIRS : ${glib.getSchemaDataDirPath gsettings-desktop-schemas}
''
