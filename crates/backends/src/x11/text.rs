//! Text properties, whose type names their encoding.

use x11rb::protocol::xproto::{Atom, AtomEnum, GetPropertyReply};

use super::connection::Server;

const ESCAPE: u8 = 0x1b;

impl Server {
    pub fn text(&self, property: &GetPropertyReply) -> String {
        match property.type_ {
            kind if kind == Atom::from(AtomEnum::STRING) => model::utf8_or_latin1(&property.value),
            kind if kind == self.atoms.COMPOUND_TEXT => compound_text(&property.value),
            _ => String::from_utf8_lossy(&property.value).into(),
        }
    }
}

/// Reads the Latin-1 and UTF-8 parts. Each byte in another character set becomes U+FFFD.
fn compound_text(bytes: &[u8]) -> String {
    let (mut text, mut low_is_ascii, mut high_is_latin1) = (String::new(), true, true);
    for (at, part) in bytes.split(|byte| *byte == ESCAPE).enumerate() {
        // An escape sequence ends at its first byte from `0` up.
        let length = part.iter().position(|byte| *byte >= b'0').map_or(part.len(), |last| last + 1);
        let (sequence, content) = part.split_at(if at == 0 { 0 } else { length });
        match sequence {
            b"%G" => {
                text += &String::from_utf8_lossy(content);
                continue;
            }
            [b'(', ..] | [b'$', b'(', ..] => low_is_ascii = sequence == b"(B",
            [b')' | b'-', ..] | [b'$', b')', ..] => high_is_latin1 = sequence == b"-A",
            _ => {}
        }
        text.extend(content.iter().map(|&byte| {
            let is_known = if byte.is_ascii() { low_is_ascii || byte <= b' ' } else { high_is_latin1 };
            if is_known { char::from(byte) } else { char::REPLACEMENT_CHARACTER }
        }));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compound_text_shows_no_escapes_and_no_false_letters() {
        assert_eq!(compound_text(b"Caf\xe9 \x1b%G\xf0\x9f\x8e\x89\x1b%@ \xf1"), "Café 🎉 ñ");
        assert_eq!(compound_text(b"a\x1b$(BF|\x1b(Bb\x1b-L\xd0c\x1b-A\xe9"), "a\u{fffd}\u{fffd}b\u{fffd}cé");
        assert_eq!(compound_text(b"cut\x1b$"), "cut");
    }
}
