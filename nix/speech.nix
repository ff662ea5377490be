# The helper that runs Whisper for the tool `listen`. The model is no part of it.
{ lib, rustPlatform }:

rustPlatform.buildRustPackage {
  pname = "computer-use-speech";
  inherit ((lib.importTOML ../Cargo.toml).workspace.package) version;

  src = lib.fileset.toSource {
    root = ../.;
    fileset = lib.fileset.unions [
      ../Cargo.lock
      ../Cargo.toml
      ../crates
    ];
  };
  cargoLock.lockFile = ../Cargo.lock;
  buildAndTestSubdir = "crates/speech";
  buildFeatures = [ "whisper" ];

  # Its tests are scenarios, which need a model.
  doCheck = false;

  meta = {
    inherit ((lib.importTOML ../crates/speech/Cargo.toml).package) description;
    license = lib.licenses.mit;
    mainProgram = "computer-use-speech";
    platforms = lib.platforms.linux;
  };
}
