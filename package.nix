{
  lib,
  stdenv,
  rustPlatform,
  callPackage,
  installShellFiles,
  jq,
  pkg-config,
  libxkbcommon,
  pipewire,
  xkeyboard-config,

  at-spi2-core,
  dbus,
  ffmpeg-headless,
  sway-unwrapped,
  tesseract,
  wireplumber,
  xwayland,

  # Tesseract's names. Each language adds its model to the closure.
  ocrLanguages ? [ "eng" ],
  # For the tool listen, and for videos from the tool record.
  withSpeech ? false,
  withVideo ? false,
  # More packages whose programs are preferred to those on PATH.
  extraHelpers ? [ ],
}:

let
  helpers =
    extraHelpers
    ++ [
      at-spi2-core
      dbus
      pipewire
      sway-unwrapped
      wireplumber
      xwayland
      (tesseract.override { enableLanguages = ocrLanguages; })
      (callPackage ./nix/gsettings.nix { })
    ]
    ++ lib.optional withSpeech (callPackage ./nix/speech.nix { })
    ++ lib.optional withVideo ffmpeg-headless;
in
rustPlatform.buildRustPackage {
  pname = "computer-use";
  inherit ((lib.importTOML ./Cargo.toml).workspace.package) version;

  src = lib.fileset.toSource {
    root = ./.;
    fileset = lib.fileset.unions [
      ./Cargo.lock
      ./Cargo.toml
      ./crates
      ./data
      # A test checks that it is current.
      ./docs/tools.md
    ];
  };
  cargoLock.lockFile = ./Cargo.lock;

  nativeBuildInputs = [
    installShellFiles
    jq
    pkg-config
    rustPlatform.bindgenHook
  ];
  buildInputs = [
    libxkbcommon
    pipewire
  ];

  # Compiled in, because a wrapper would leak its PATH into launched applications and would not
  # be the executable that KWin's grant names.
  env.COMPUTER_USE_HELPERS = lib.makeBinPath helpers;

  preCheck = ''
    export HOME=$(mktemp -d) XKB_CONFIG_ROOT=${xkeyboard-config}/share/X11/xkb
  '';

  postInstall = ''
    install -Dm644 -t $out/lib/systemd/user data/systemd/*
    install -Dm644 -t $out/lib/systemd/system data/systemd-system/*
    install -Dm644 -t $out/share/applications data/applications/*
    install -Dm644 -t $out/lib/udev/rules.d data/udev/*
    substituteInPlace $out/lib/systemd/*/*.service $out/share/applications/* \
      --replace-fail @program@ $out/bin/computer-use

    mkdir -p $out/share/computer-use
    cp -r data/plugin $out/share/computer-use/plugin

    mkdir -p $out/share/gnome-shell/extensions
    cp -r data/gnome-extension \
      "$out/share/gnome-shell/extensions/$(jq -er .uuid data/gnome-extension/metadata.json)"
  ''
  + lib.optionalString (stdenv.buildPlatform.canExecute stdenv.hostPlatform) ''
    for shell in bash fish zsh; do
      $out/bin/computer-use completions $shell >completions
      installShellCompletion --cmd computer-use --$shell completions
    done
    mkdir -p $out/share/man/man1
    $out/bin/computer-use man-pages $out/share/man/man1
  '';

  meta = {
    inherit ((lib.importTOML ./crates/computer-use/Cargo.toml).package) description;
    license = [
      lib.licenses.mit
      lib.licenses.gpl3Only # computer-use-cosmic
    ];
    mainProgram = "computer-use";
    platforms = lib.platforms.linux;
  };
}
