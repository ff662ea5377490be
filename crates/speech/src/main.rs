//! `computer-use-speech`: Whisper on the CPU, for the tool `listen`.
//!
//! It is a program of its own so that the daemon stays small, and so that a late transcription can be ended.

mod download;
mod files;
mod network;
mod spectrogram;
mod transcriber;
mod vocabulary;

use std::io::Read;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::transcriber::Transcriber;

/// Turns speech into text with Whisper. MODEL is a name on Hugging Face, or the absolute path of a folder.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Download a model, unless it is there, and print its folder
    Fetch { model: String },
    /// Read up to 30 s of 16 kHz mono 32-bit floats from standard input, and print what is said as JSON
    Transcribe {
        model: String,
        /// Such as en; detected if left out
        #[arg(long)]
        language: Option<String>,
    },
}

fn read_samples() -> Result<Vec<f32>> {
    const MOST_BYTES: usize = spectrogram::SAMPLES * size_of::<f32>();
    let mut bytes = Vec::new();
    std::io::stdin().take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MOST_BYTES, "there is more than 30 s of sound");
    let (samples, rest) = bytes.as_chunks();
    ensure!(rest.is_empty(), "the input is not a whole number of 32-bit samples");
    Ok(samples.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect())
}

fn run(command: Command) -> Result<String> {
    match command {
        Command::Fetch { model } => Ok(files::fetch(&model)?.display().to_string()),
        Command::Transcribe { model, language } => {
            // Loaded first, while the sound is still being recorded.
            let transcriber = Transcriber::load(&files::find(&model)?, language.as_deref())?;
            Ok(serde_json::to_string(&transcriber.transcribe(&read_samples()?)?)?)
        }
    }
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(answer) => println!("{answer}"),
        Err(error) => {
            eprintln!("{error:#}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
