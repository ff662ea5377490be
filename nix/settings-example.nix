{
  daemon.idle_exit_seconds = 3600;
  image = {
    format = "jpeg";
    quality = 70;
  };
  private_desktop = {
    width = 1920;
    height = 1080;
  };
}
