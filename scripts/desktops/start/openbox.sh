# shellcheck shell=bash
begin_session x11 Openbox
start_x11 openbox
