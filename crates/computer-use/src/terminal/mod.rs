//! The live view in a terminal.

mod input;
mod screen;

use std::io::{Write, stdout};

use crossterm::event::{self, Event, EventStream};
use crossterm::{cursor, execute, terminal};
use engine::live::{Request, Update};
use futures_util::StreamExt;
use model::{Context, Result, bail};

use self::screen::Screen;
use crate::wire::Wire;

/// Puts the terminal back however the view ends.
struct Borrowed;

impl Borrowed {
    fn take(with_pointer: bool) -> std::io::Result<Self> {
        terminal::enable_raw_mode()?;
        let borrowed = Self;
        execute!(
            stdout(),
            terminal::EnterAlternateScreen,
            terminal::DisableLineWrap,
            cursor::Hide,
            event::EnableBracketedPaste
        )?;
        if with_pointer {
            execute!(stdout(), event::EnableMouseCapture)?;
        }
        Ok(borrowed)
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        let _ = execute!(
            stdout(),
            event::DisableMouseCapture,
            event::DisableBracketedPaste,
            cursor::Show,
            terminal::EnableLineWrap,
            terminal::LeaveAlternateScreen
        );
        let _ = terminal::disable_raw_mode();
    }
}

pub async fn show(daemon: Wire, control: bool) -> Result<()> {
    let _terminal = Borrowed::take(control).context("preparing the terminal")?;
    crate::until_told_to_end(follow(daemon, control)).await
}

async fn follow(mut daemon: Wire, control: bool) -> Result<()> {
    let mut screen = Screen::new(terminal::size().context("asking for the terminal's size")?);
    daemon.send(&Request::Fit(screen.room())).await?;
    if control {
        daemon.send(&Request::Control { on: true }).await?;
    }
    daemon.send(&Request::Next).await?;
    let (mut events, mut problem) = (EventStream::new(), None);
    loop {
        let request = tokio::select! {
            message = daemon.frame() => {
                let Ok(message) = message else {
                    bail!(Unavailable, "{}", problem.unwrap_or("the desktop has ended".into()));
                };
                let (update, pixels) = Update::parse(&message)?;
                problem = if let Update::Problem { message } = &update { Some(message.clone()) } else { None };
                let is_picture = matches!(update, Update::Picture { .. });
                let drawing = screen.draw(update, pixels);
                stdout().write_all(drawing.as_bytes()).and_then(|()| stdout().flush()).context("drawing")?;
                is_picture.then_some(Request::Next)
            }
            event = events.next() => match event {
                Some(Ok(Event::Resize(columns, rows))) => {
                    screen.resize((columns, rows));
                    Some(Request::Fit(screen.room()))
                }
                Some(Ok(event)) if !input::means_leave(&event, control) => {
                    input::translate(event, &screen).filter(|_| control).map(Request::Input)
                }
                _ => return Ok(()),
            }
        };
        if let Some(request) = request {
            // If the daemon has gone, reading says so, and why.
            let _ = daemon.send(&request).await;
        }
    }
}
