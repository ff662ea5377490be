//! Xvfb with Openbox.

use std::io::Read;
use std::process::Stdio;

use model::{Context, Result};

use crate::site::Site;
use crate::{Shape, bus, x_displays};

pub fn start(site: &mut Site) -> Result<()> {
    let Shape { width, height, scale, .. } = site.shape;
    site.session.set("XDG_CURRENT_DESKTOP", "Openbox");
    site.session.set("XDG_SESSION_TYPE", "x11");
    // X11 has only real pixels, so it is the toolkits that scale. GTK does whole numbers, and its text the rest.
    if scale != 1.0 {
        let whole = scale.floor().max(1.0);
        site.session.set("GDK_SCALE", whole);
        site.session.set("GDK_DPI_SCALE", scale / whole);
        site.session.set("QT_SCALE_FACTOR", scale);
    }
    let authority = site.write("Xauthority", new_authority()?)?;
    site.session.set("XAUTHORITY", authority.display());

    let mut server = site.command("Xvfb", "xvfb")?;
    server.args(["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-s", "0", "-auth"]).arg(authority);
    server.args(["-screen", "0", &format!("{width}x{height}x24"), "-dpi", "96"]);
    let number = site.start("Xvfb", server.stdout(Stdio::piped()))?.first_line()?;
    x_displays::adopt(site, &[format!(":{number}")])?;

    let mut manager = site.command("openbox", "openbox")?;
    manager.args(["--sm-disable", "--startup", "echo"]).stdout(Stdio::piped());
    let mut manager = site.start("Openbox", &mut manager)?;
    bus::start(site)?;
    manager.first_line().map(drop)
}

/// With no cookie, every user of the machine could connect.
fn new_authority() -> Result<Vec<u8>> {
    const ANY_HOST: u16 = 0xffff;
    let mut cookie = [0; 16];
    let random = std::fs::File::open("/dev/urandom");
    random.and_then(|mut random| random.read_exact(&mut cookie)).context("making a cookie")?;
    let mut entry = ANY_HOST.to_be_bytes().to_vec();
    let (any_address, any_display) = (b"".as_slice(), b"".as_slice());
    for field in [any_address, any_display, b"MIT-MAGIC-COOKIE-1", &cookie] {
        entry.extend((field.len() as u16).to_be_bytes());
        entry.extend(field);
    }
    Ok(entry)
}
