//! Drawing the desktop with two pixels to a character cell, below one line of status.

use std::fmt::Write;

use engine::live::{Status, Update};
use model::{ImageSpace, Point, Size, quoted};

#[derive(Default)]
pub struct Screen {
    columns: u16,
    rows: u16,
    status: Status,
    picture: Option<ImageSpace>,
    /// What each row of the picture was last drawn with.
    drawn: Vec<String>,
}

impl Screen {
    pub fn new((columns, rows): (u16, u16)) -> Self {
        Self { columns, rows, ..Self::default() }
    }

    pub fn resize(&mut self, size: (u16, u16)) {
        *self = Self { status: std::mem::take(&mut self.status), ..Self::new(size) };
    }

    pub fn room(&self) -> Size {
        Size { width: self.columns.into(), height: u32::from(self.rows.saturating_sub(1)) * 2 }
    }

    /// The middle of a cell on the desktop. A cell beside the picture counts as its edge, where a drag can end.
    pub fn point_at(&self, column: u16, row: u16) -> Option<Point> {
        let picture = self.picture?;
        let within = |pixel: f64, length: u32| pixel.clamp(0.5, f64::from(length) - 0.5);
        picture.to_desktop(Point::new(
            within(f64::from(column) + 0.5, picture.size.width),
            within(f64::from(row) * 2.0 - 1.0, picture.size.height),
        ))
    }

    /// What to write to the terminal.
    pub fn draw(&mut self, update: Update, pixels: &[u8]) -> String {
        match update {
            Update::Status(status) => {
                self.status = status;
                self.status_line(None)
            }
            Update::Problem { message } => self.status_line(Some(&message)),
            Update::Picture { area, size, .. } => self.picture(ImageSpace { area, size }, pixels),
        }
    }

    fn status_line(&self, problem: Option<&str>) -> String {
        let Status { desktop, title, in_control, .. } = &self.status;
        let (colour, mode) = if *in_control {
            ("30;43", "In control, agent paused (Ctrl+] leaves)")
        } else {
            ("7", "Watching (Ctrl+] leaves)")
        };
        let news = problem.or(title.as_deref()).map(quoted).unwrap_or_default();
        let line = format!(" {mode}  {}  {news}", desktop.escape_debug());
        format!("\x1b[1;1H\x1b[0;{colour}m{line:width$.width$}\x1b[0m", width = self.columns.into())
    }

    fn picture(&mut self, space: ImageSpace, rgb: &[u8]) -> String {
        let (mut drawing, room) = (String::new(), self.room());
        // One that was made before the terminal shrank is followed by another.
        if space.size.width > room.width || space.size.height > room.height {
            return drawing;
        }
        if self.picture.replace(space) != Some(space) {
            self.drawn.clear();
            drawing = format!("\x1b[2J{}", self.status_line(None));
        }
        let width = space.size.width as usize;
        let rows: Vec<_> =
            rgb.as_chunks().0.chunks(width * 2).map(|pair| row(pair.split_at(width))).collect();
        for (index, row) in rows.iter().enumerate().filter(|(index, row)| self.drawn.get(*index) != Some(row))
        {
            let _ = write!(drawing, "\x1b[{};1H{row}\x1b[0m", index + 2);
        }
        self.drawn = rows;
        drawing
    }
}

/// `lower` is empty in the last row of a picture of odd height.
fn row((upper, lower): (&[[u8; 3]], &[[u8; 3]])) -> String {
    let (mut text, mut pens) = (String::new(), [None; 2]);
    for (x, above) in upper.iter().enumerate() {
        for ((pen, layer), colour) in pens.iter_mut().zip([38, 48]).zip([Some(above), lower.get(x)]) {
            if let Some([red, green, blue]) = colour.filter(|colour| pen.replace(*colour) != Some(colour)) {
                let _ = write!(text, "\x1b[{layer};2;{red};{green};{blue}m");
            }
        }
        text.push('▀');
    }
    text
}

#[cfg(test)]
mod tests {
    use model::Rect;

    use super::*;

    fn picture() -> Update {
        Update::Picture { area: Rect::new(0, 0, 100, 400), size: Size { width: 1, height: 4 } }
    }

    #[test]
    fn a_title_cannot_steer_the_terminal() {
        let status = Status { title: Some("\x1b]0;x\x07\u{9b}2J\n".into()), ..Status::default() };
        let line = Screen::new((120, 24)).draw(Update::Status(status), &[]);
        assert!(line.contains(r#""\u001b]0;x\u0007\u009b2J\n""#), "{line}");
        assert_eq!(line.matches(char::is_control).count(), 3, "{line:?}");
    }

    #[test]
    fn only_rows_that_changed_are_drawn_again() {
        let (mut screen, mut pixels) = (Screen::new((80, 24)), [0; 12]);
        assert_eq!(screen.draw(picture(), &pixels).matches('▀').count(), 2);
        pixels[9] = 255;
        assert_eq!(screen.draw(picture(), &pixels), "\x1b[3;1H\x1b[38;2;0;0;0m\x1b[48;2;255;0;0m▀\x1b[0m");
        assert_eq!(screen.point_at(0, 2), Some(Point::new(50, 300)));
    }
}
