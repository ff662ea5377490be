# What the agent finds on the appliance's desktop. Firefox, since Chromium refuses to start where a
# container denies it user namespaces.
pkgs: [
  pkgs.adwaita-icon-theme
  pkgs.firefox
  pkgs.foot
  pkgs.mousepad
]
