# Every key of the settings file, with the program's default. This is plain data so that
# scripts/lint-nix can compare it with the program without nixpkgs.
#
# `range` bounds a number, which is whole unless the default is not; `values` lists the choices.
let
  longestSide = 8192;
  between = min: max: { inherit min max; };
in
{
  daemon = {
    idle_exit_seconds = {
      description = "How long the daemon stays with no client; 0 is for ever.";
      default = 900;
      range = between 0 4294967295;
    };
    log_level = {
      description = "The least severe messages that are logged.";
      default = "info";
      values = [
        "error"
        "warn"
        "info"
        "debug"
        "trace"
      ];
    };
  };

  image = {
    format = {
      description = "The format of an image whose call names none.";
      default = "png";
      values = [
        "png"
        "jpeg"
        "webp"
      ];
    };
    quality = {
      description = "The quality of JPEG images.";
      default = 80;
      range = between 1 100;
    };
    max_width = {
      description = "The width in pixels above which an image is scaled down.";
      default = 1920;
      range = between 16 longestSide;
    };
    max_height = {
      description = "The height in pixels above which an image is scaled down.";
      default = 1920;
      range = between 16 longestSide;
    };
    max_bytes = {
      description = "The most that an encoded image may take.";
      default = 2097152;
      range = between 1024 33554432;
    };
  };

  timing = {
    settle_ms = {
      description = "How long the screen must be still to count as settled.";
      default = 120;
      range = between 0 5000;
    };
    settle_limit_ms = {
      description = "How long after an action to wait for the screen to settle.";
      default = 1000;
      range = between 0 20000;
    };
    element_wait_ms = {
      description = "How long a target waits for its window, or for its element to appear and be enabled.";
      default = 2000;
      range = between 0 30000;
    };
    application_timeout_ms = {
      description = "How long an application may stay silent before it is reported as not answering.";
      default = 2000;
      range = between 100 30000;
    };
  };

  private_desktop = {
    kind = {
      description = "A private desktop's compositor; x11 is Xvfb with Openbox.";
      default = "sway";
      values = [
        "sway"
        "gnome"
        "kwin"
        "x11"
      ];
    };
    width = {
      description = "A private desktop's width in pixels.";
      default = 1280;
      range = between 320 longestSide;
    };
    height = {
      description = "A private desktop's height in pixels.";
      default = 800;
      range = between 240 longestSide;
    };
    scale = {
      description = "A private desktop's scale.";
      default = 1.0;
      range = between 0.5 4.0;
    };
    share_home = {
      description = "Whether a private desktop's programs get the user's home and keyring.";
      default = false;
    };
    max_count = {
      description = "How many private desktops may run at once.";
      default = 32;
      range = between 0 4294967295;
    };
    min_free_memory_mb = {
      description = "No private desktop starts while less memory is free.";
      default = 256;
      range = between 0 4294967295;
    };
    idle_stop_seconds = {
      description = "How long a private desktop stays with no client and no application; 0 is for ever.";
      default = 1800;
      range = between 0 4294967295;
    };
  };

  routes.prefer = {
    description = "How to reach the screen and the input devices.";
    default = "direct";
    values = [
      "direct"
      "portal"
      "uinput"
      "ydotoold"
    ];
  };

  indicator.enabled = {
    description = "Whether the person is shown what agents do on their desktop.";
    default = true;
  };

  ocr.languages = {
    description = "Tesseract's names for the languages to read. None means all that are installed, or English if they are over three.";
    default = [ ];
  };

  policy = {
    allow = {
      description = "If any applications are named, all others are denied. `*` names all.";
      default = [ ];
    };
    deny = {
      description = "Applications that get no input, have no tree and are masked in images.";
      default = [ ];
    };
    deny_credentials = {
      description = "Whether to deny password managers and authentication prompts, but those that `allow` names.";
      default = true;
    };
    read_only = {
      description = "Whether agents can only look.";
      default = false;
    };
  };

  yielding = {
    enabled = {
      description = "Whether input waits while the person types or points.";
      default = true;
    };
    quiet_ms = {
      description = "How long the person must have left the keyboard and pointer alone.";
      default = 700;
      range = between 50 10000;
    };
    wait_ms = {
      description = "How long input waits for the person to pause.";
      default = 3000;
      range = between 0 30000;
    };
  };

  journal = {
    enabled = {
      description = "Whether calls are recorded.";
      default = true;
    };
    max_bytes = {
      description = "The most that each desktop's journal may take.";
      default = 8388608;
      range = between 65536 1073741824;
    };
  };

  secrets = {
    address = {
      description = "Where the page of request_secret listens. Port 0 is any free one.";
      default = "127.0.0.1:0";
    };
    url = {
      description = "What the person's browser calls that address, behind a proxy or tunnel.";
      default = "";
    };
    lifetime_seconds = {
      description = "How long that page stays open.";
      default = 300;
      range = between 1 900;
    };
  };

  tools = {
    run_shell = {
      description = "Whether to offer run_shell, which goes round the policy.";
      default = false;
    };
    complete_interaction = {
      description = "Whether to offer complete_interaction, which sends a notification.";
      default = false;
    };
    record = {
      description = "Whether to offer record, which takes a video or frames of the screen.";
      default = false;
    };
    listen = {
      description = "Whether to offer listen, which transcribes what the desktop plays.";
      default = false;
    };
  };

  listen.model = {
    description = "A Whisper model's name on Hugging Face, or the absolute path of its folder.";
    default = "openai/whisper-base";
  };
}
