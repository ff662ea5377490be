//! Lists and arranges COSMIC's windows. It is apart from `computer-use` because COSMIC's protocols are under
//! the GPL.
//!
//! Each line on stdin is a [`Request`]. Each line on stdout is `{"Ok": [WINDOW…]}`, with the windows as they
//! are afterwards, or `{"Err": REASON}`. It ends with stdin or with the compositor.

mod desktop;
mod events;

use std::io::{BufRead, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Deserialize;
use wayland_client::Connection;
use wayland_client::globals::registry_queue_init;

use desktop::{Change, Desktop};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    List,
    /// Of the window with this identifier.
    Change(String, Change),
}

/// COSMIC describes a new window on its next refresh, not in answer to the request.
const DESCRIBING: Duration = Duration::from_millis(500);
/// A compositor disconnects a client that leaves too many events unread.
const BETWEEN_READS: Duration = Duration::from_secs(1);

struct Client {
    queue: wayland_client::EventQueue<Desktop>,
    desktop: Desktop,
}

impl Client {
    fn catch_up(&mut self) -> Result<()> {
        let deadline = Instant::now() + DESCRIBING;
        self.queue.roundtrip(&mut self.desktop)?;
        while !self.desktop.is_described() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
            self.queue.roundtrip(&mut self.desktop)?;
        }
        Ok(())
    }

    fn answer(&mut self, line: &str) -> Result<String> {
        self.catch_up()?;
        let outcome = match serde_json::from_str(line) {
            Ok(Request::List) => Ok(()),
            Ok(Request::Change(identifier, change)) => {
                let outcome = self.desktop.change(&identifier, &change);
                self.catch_up()?;
                outcome
            }
            Err(error) => Err(format!("not a request: {error}")),
        };
        Ok(serde_json::to_string(&outcome.map(|()| self.desktop.windows()))?)
    }
}

fn main() -> Result<()> {
    let connection = Connection::connect_to_env().context("connecting to the compositor")?;
    let (globals, queue) = registry_queue_init(&connection)?;
    let desktop = Desktop::bind(&globals, &queue.handle()).context("this is not COSMIC, or too old a one")?;
    let client = Arc::new(Mutex::new(Client { queue, desktop }));
    let reader = client.clone();
    std::thread::spawn(move || {
        while reader.lock().is_ok_and(|mut client| client.catch_up().is_ok()) {
            std::thread::sleep(BETWEEN_READS);
        }
        std::process::exit(1);
    });
    for line in std::io::stdin().lock().lines() {
        let line = line?;
        let reply = client.lock().expect("the reader does not panic").answer(&line)?;
        writeln!(std::io::stdout(), "{reply}")?;
    }
    Ok(())
}
