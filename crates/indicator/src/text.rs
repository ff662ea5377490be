//! Short labels as outlines from the system's fonts, letter by letter and without shaping.

use std::collections::HashMap;

use fontdb::{Database, Family, Query, Weight};
use tiny_skia::{Path, PathBuilder, Transform};
use ttf_parser::{Face, OutlineBuilder};

const FAMILIES: [Family; 6] = [
    Family::Name("Inter"),
    Family::Name("Adwaita Sans"),
    Family::Name("Noto Sans"),
    Family::SansSerif,
    Family::Name("DejaVu Sans"),
    Family::Name("Liberation Sans"),
];

/// One unit high, with y downwards from the baseline.
struct Glyph {
    outline: Option<Path>,
    advance: f32,
}

#[derive(Default)]
pub struct Fonts {
    database: Database,
    /// Nothing for a character that no font has.
    glyphs: HashMap<(char, Weight), Option<Glyph>>,
}

/// Its origin is at the left, level with the middle of a capital.
pub struct Label {
    pub outline: Option<Path>,
    pub width: f32,
}

impl Fonts {
    pub fn of_the_system() -> Self {
        let mut fonts = Self::default();
        fonts.database.load_system_fonts();
        fonts
    }

    pub fn label(&mut self, text: &str, size: f32, weight: Weight) -> Label {
        self.load(text, weight);
        let (mut outline, mut width) = (PathBuilder::new(), 0.0);
        for glyph in text.chars().filter_map(|character| self.glyphs[&(character, weight)].as_ref()) {
            let placed = Transform::from_scale(size, size).post_translate(width, (size * 0.36).round());
            if let Some(path) = glyph.outline.clone().and_then(|path| path.transform(placed)) {
                outline.push_path(&path);
            }
            width += glyph.advance * size;
        }
        Label { outline: outline.finish(), width: width.ceil() }
    }

    /// Goes through the fonts once, however many characters the preferred one lacks.
    fn load(&mut self, text: &str, weight: Weight) {
        let mut missing: Vec<_> = text.chars().filter(|c| !self.glyphs.contains_key(&(*c, weight))).collect();
        let preferred = self.database.query(&Query { families: &FAMILIES, weight, ..Query::default() });
        for font in preferred.into_iter().chain(self.database.faces().map(|face| face.id)) {
            if missing.is_empty() {
                break;
            }
            self.database.with_face_data(font, |data, index| {
                let Ok(face) = Face::parse(data, index) else { return };
                missing.retain(|&character| {
                    let found = glyph(&face, character);
                    found.map(|glyph| self.glyphs.insert((character, weight), Some(glyph))).is_none()
                });
            });
        }
        self.glyphs.extend(missing.into_iter().map(|character| ((character, weight), None)));
    }
}

fn glyph(face: &Face, character: char) -> Option<Glyph> {
    let (id, unit) = (face.glyph_index(character)?, 1.0 / f32::from(face.units_per_em()));
    let mut pen = Pen(PathBuilder::new());
    face.outline_glyph(id, &mut pen);
    let outline = pen.0.finish().and_then(|path| path.transform(Transform::from_scale(unit, -unit)));
    // A font of coloured bitmaps has the character and no outline.
    (outline.is_some() || character.is_whitespace())
        .then_some(Glyph { outline, advance: f32::from(face.glyph_hor_advance(id)?) * unit })
}

struct Pen(PathBuilder);

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
