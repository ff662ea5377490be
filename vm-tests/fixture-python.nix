# A python3 that can run the GTK 3, GTK 4 and Qt fixtures of `computer-use self-test`.
{
  lib,
  stdenv,
  python3,
  gcr_4,
  gobject-introspection,
  gtk3,
  gtk4,
  libei,
  libx11,
  libxtst,
  qt6,
  wrapGAppsHook3,
}:

let
  python = python3.withPackages (packages: [
    packages.pycairo
    packages.pygobject3
    packages.pyqt6
  ]);
  loadedByCtypes = [
    libei
    libx11
    libxtst
  ];
in
stdenv.mkDerivation {
  name = "computer-use-fixture-python";
  dontUnpack = true;

  nativeBuildInputs = [
    gobject-introspection
    qt6.wrapQtAppsHook
    wrapGAppsHook3
  ];
  buildInputs = [
    gcr_4
    gtk3
    gtk4
    qt6.qtbase
    qt6.qtwayland
  ];

  # One wrapper for both toolkits. The hooks have gathered their arguments only by then.
  dontWrapGApps = true;
  dontWrapQtApps = true;
  installPhase = "mkdir -p $out/bin";
  postFixup = ''
    makeWrapper ${python.interpreter} $out/bin/python3 "''${gappsWrapperArgs[@]}" "''${qtWrapperArgs[@]}" \
      --prefix LD_LIBRARY_PATH : ${lib.makeLibraryPath loadedByCtypes}
  '';
}
