//! Finding a display's cookie. x11rb looks only where its own process's environment points, and the daemon
//! serves desktops whose environment it does not have.

use std::path::{Path, PathBuf};

use model::Session;
use x11rb::reexports::x11rb_protocol::xauth::Family;

pub const SCHEME: &[u8] = b"MIT-MAGIC-COOKIE-1";

pub fn cookie(session: &Session, family: Family, address: &[u8], display: u16) -> Option<Vec<u8>> {
    let in_home = || Some(Path::new(session.get("HOME")?).join(".Xauthority"));
    let file = std::fs::read(session.get("XAUTHORITY").map(PathBuf::from).or_else(in_home)?).ok()?;
    let mut rest = file.as_slice();
    loop {
        let entry_family = Family::from(number(&mut rest)?);
        let [entry_address, entry_display, scheme, cookie] = [(); 4].map(|()| field(&mut rest));
        let is_this_host =
            entry_family == Family::WILD || (entry_family == family && entry_address? == address);
        let is_this_display = entry_display?.is_empty() || entry_display? == display.to_string().as_bytes();
        if is_this_host && is_this_display && scheme? == SCHEME {
            return cookie.map(Vec::from);
        }
    }
}

fn number(rest: &mut &[u8]) -> Option<u16> {
    Some(u16::from_be_bytes(rest.split_off(..2)?.try_into().ok()?))
}

fn field<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = number(rest)?;
    rest.split_off(..usize::from(length))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(display: &[u8], cookie: &[u8]) -> Vec<u8> {
        let fields =
            [b"here", display, SCHEME, cookie].map(|field| [&[0, field.len() as u8], field].concat());
        [vec![1, 0], fields.concat()].concat()
    }

    #[test]
    fn only_a_whole_entry_for_the_display_gives_a_cookie() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let session = Session::from_environment([("XAUTHORITY".into(), file.path().display().to_string())]);
        let whole = [entry(b"70", b"other"), entry(b"7", b"ours")].concat();
        for length in 0..=whole.len() {
            std::fs::write(&file, &whole[..length]).unwrap();
            let wanted = (length == whole.len()).then(|| b"ours".to_vec());
            assert_eq!(cookie(&session, Family::LOCAL, b"here", 7), wanted);
        }
        assert_eq!(cookie(&session, Family::LOCAL, b"there", 7), None);
    }
}
