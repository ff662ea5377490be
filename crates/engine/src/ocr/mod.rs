//! Reading the screen's pixels, for what has no accessible text.

mod reader;
mod tesseract;

use media::ocr::Text;
use model::{ImageSpace, Result, Window, shortened};
use serde_json::{Value, json};

pub use reader::{Reader, find_tesseract};

use crate::call::Call;
use crate::screen::Subject;

pub const OCR: &str = "ocr";

pub struct Reading {
    pub text: Text,
    /// How many pieces of text were new, and so went to Tesseract.
    pub recognised: usize,
    space: ImageSpace,
    window: Option<Window>,
}

impl Reading {
    /// Each place that has `query`, the best first, in desktop coordinates.
    pub fn matches(&self, query: &str) -> Vec<Value> {
        let facts = self.text.find(query).into_iter().filter_map(|found| {
            let (x, y) = self.space.to_desktop(found.point)?.pixel();
            let mut facts = json!({ "text": shortened(&found.text, 200), "x": x, "y": y });
            if let Some(window) = &self.window {
                facts["window_id"] = window.id.0.into();
            }
            Some(facts)
        });
        facts.collect()
    }
}

impl Call {
    pub async fn read_pixels(&self, subject: Subject) -> Result<Reading> {
        Reader::warm_up(self);
        let picture = self.picture(subject, None, false).await?;
        let area = picture.view.area;
        let space = ImageSpace::scaled(area, picture.monitors.scale_of(area));
        let (text, recognised) = self.engine.reader.read(self, picture.view, space.size).await?;
        Ok(Reading { text, recognised, space, window: picture.window.map(|(window, _)| window) })
    }
}
