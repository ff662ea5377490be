//! Where a window is on a stacking compositor that does not say.
//!
//! A sheet goes over all windows, and the one sought is raised over the sheet. When the sheet is then tinted,
//! too faintly for a person to notice, that window is what stays the same.

use std::sync::Arc;

use futures_util::TryStreamExt;
use media::{RgbImage, Shot, View, unchanged_block};
use model::{Capture, Output, Outputs as _, Rect, Result, error};

use super::sheet::{CLEAR, Colour, Sheet};
use super::{Outputs, Wayland};

const TINT: Colour = [5, 0, 10, 10];
/// A window that has just got the focus back may still be redrawing.
const ATTEMPTS: usize = 6;

/// The window's opaque part with its decorations, and those of the windows that are raised with it.
pub async fn find(
    wayland: &Arc<Wayland>,
    outputs: &Outputs,
    capture: &dyn Capture,
    raise: impl Fn() + Send + Sync,
) -> Result<Option<Rect>> {
    let mut sheets = Vec::new();
    for output in outputs.outputs().await?.into_iter().filter(|output| !output.bounds.is_empty()) {
        sheets
            .push((Sheet::window(wayland, &outputs.proxy(&output)?.0, output.bounds.size()).await?, output));
    }
    raise();
    wayland.roundtrip().await?;
    let mut parts = Vec::new();
    for (sheet, output) in &mut sheets {
        parts.extend(part_on(output, sheet, capture).await?);
    }
    drop(sheets);
    wayland.roundtrip().await?;
    Ok(parts.into_iter().reduce(Rect::union))
}

/// Looks until two measurements in a row agree.
async fn part_on(output: &Output, sheet: &mut Sheet, capture: &dyn Capture) -> Result<Option<Rect>> {
    let mut before = look(output, capture).await?;
    let mut last = None;
    for colour in [TINT, CLEAR].into_iter().cycle().take(ATTEMPTS) {
        sheet.paint(colour).await?;
        let after = look(output, capture).await?;
        let block = unchanged_block(&before, &after);
        if last.replace(block) == Some(block) {
            return Ok(block.map(|block| block.shifted(output.bounds.x, output.bounds.y)));
        }
        before = after;
    }
    Ok(None)
}

async fn look(output: &Output, capture: &dyn Capture) -> Result<RgbImage> {
    let frame = capture.watch(output, false).await?.try_next().await?;
    let frame = frame.ok_or_else(|| error!(Unavailable, "monitor {} gave no frame", output.name))?;
    let area = output.bounds;
    View { shots: vec![Shot { bounds: area, frame }], area, marks: Vec::new() }.render(area.size())
}
