//! Tesseract's hOCR, the one format of its own that marks where a page ends. It has an element a line.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct Recognised {
    pub text: String,
    /// In the strip.
    pub columns: Range<i32>,
    /// Out of 100.
    pub confidence: u32,
}

pub fn ends_page(line: &str) -> bool {
    line.trim_end() == "  </div>"
}

pub fn parse_word(line: &str) -> Option<Recognised> {
    let (_, rest) = line.split_once("class='ocrx_word'")?.1.split_once("bbox ")?;
    let (title, content) = rest.split_once('>')?;
    let mut numbers = title.split([' ', ';', '\'']).filter_map(|number| number.parse::<i32>().ok());
    let (left, right, confidence) = (numbers.next()?, numbers.nth(1)?, numbers.nth(1)?);
    // Bold and italic words come in tags of their own.
    let mut parts = content.split('<');
    let mut text = parts.next()?.to_owned();
    text.extend(parts.filter_map(|part| Some(part.split_once('>')?.1)));
    for (entity, character) in
        [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&amp;", "&")]
    {
        text = text.replace(entity, character);
    }
    let text = text.trim();
    (!text.is_empty()).then(|| Recognised {
        text: text.into(),
        columns: left..right,
        confidence: confidence.max(0) as u32,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_unescaped_once() {
        let line = "  <span class='ocrx_word' id='word_1_2' title='bbox 12 0 97 36; x_wconf 91'><em>2&gt;&amp;lt;</em></span>";
        assert_eq!(
            parse_word(line),
            Some(Recognised { text: "2>&lt;".into(), columns: 12..97, confidence: 91 })
        );
        assert_eq!(parse_word("<span class='ocr_line' title=\"bbox 0 0 9 9\">"), None);
        assert!(ends_page("  </div>\n") && !ends_page("   </div>\n"));
    }
}
