//! Tesseract as a program that stays running, since loading its models takes longer than reading a window.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use media::ocr::{Recognised, ends_page, parse_word};
use model::{Blocker, Context, Result, error};
use rustix::fs::{MemfdFlags, memfd_create};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

const PATIENCE: Duration = Duration::from_secs(20);
/// Each language adds its own pass over every doubtful word.
const MOST_LANGUAGES_UNASKED: usize = 3;

#[derive(Clone, PartialEq)]
pub struct Tesseract {
    program: PathBuf,
    pub languages: Vec<String>,
}

fn choose_languages(installed: &[&str], wanted: &[String]) -> Result<Vec<String>, Blocker> {
    let lacking = |language: &str| {
        let fix = format!(
            "Install its data (Debian: tesseract-ocr-{}; Nix: the package's ocrLanguages), or change the setting ocr.languages.",
            language.replace('_', "-")
        );
        Blocker::new(format!("Tesseract has no language {language}"), fix)
    };
    if !wanted.is_empty() {
        let missing = wanted.iter().find(|language| !installed.contains(&language.as_str()));
        return missing.map_or_else(|| Ok(wanted.into()), |language| Err(lacking(language)));
    }
    // These two detect orientation and equations.
    let mut languages: Vec<_> = installed.iter().filter(|name| !["osd", "equ"].contains(name)).collect();
    languages.sort_by_key(|name| **name != "eng");
    if languages.len() > MOST_LANGUAGES_UNASKED {
        languages.truncate(1);
    }
    if languages.is_empty() {
        return Err(lacking("eng"));
    }
    Ok(languages.iter().map(|name| name.to_string()).collect())
}

impl Tesseract {
    pub async fn find(program: Option<PathBuf>, wanted: &[String]) -> Result<Self, Blocker> {
        let fix = "Install Tesseract 4.1 or later (Debian: tesseract-ocr).";
        let program = program.ok_or_else(|| Blocker::new("OCR needs the program tesseract", fix))?;
        let mut list = Command::new(&program);
        list.arg("--list-langs").stdin(Stdio::null()).kill_on_drop(true);
        let listed = timeout(PATIENCE, list.output()).await.unwrap_or_else(|late| Err(late.into()));
        let listed = listed.map_err(|cause| Blocker::new(format!("tesseract does not run: {cause}"), fix))?;
        let listed = String::from_utf8_lossy(&listed.stdout);
        let installed: Vec<_> = listed.lines().skip(1).collect();
        Ok(Self { languages: choose_languages(&installed, wanted)?, program })
    }

    pub fn start(&self) -> Result<Worker> {
        let strip = memfd_create("strip", MemfdFlags::CLOEXEC).context("making room for OCR")?.into();
        let mut child = Command::new(&self.program)
            // Mode 13 takes each image as one line, as it is.
            .args(["stdin", "stdout", "--psm", "13", "--dpi", "300", "-l", &self.languages.join("+")])
            .args(["-c", "stream_filelist=1", "-c", "tessedit_create_hocr=1", "-c", "tessedit_do_invert=0"])
            // Its own threads cost more than they gain.
            .env("OMP_THREAD_LIMIT", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .context("starting tesseract")?;
        let (names, pages) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok(Worker { _child: child, names, pages: BufReader::new(pages).lines(), strip })
    }
}

/// Answers each file name with that file's words. Dropping it ends the process.
pub struct Worker {
    _child: Child,
    names: ChildStdin,
    pages: Lines<BufReader<ChildStdout>>,
    /// In memory, so that nothing from the screen reaches a disk.
    strip: File,
}

impl Worker {
    pub async fn recognise(&mut self, strip: &[u8]) -> Result<Vec<Recognised>> {
        let exchange = async {
            self.strip.write_all_at(strip, 0)?;
            self.strip.set_len(strip.len() as u64)?;
            let name = format!("/proc/{}/fd/{}\n", std::process::id(), self.strip.as_raw_fd());
            self.names.write_all(name.as_bytes()).await?;
            let mut words = Vec::new();
            while let Some(line) = self.pages.next_line().await? {
                if ends_page(&line) {
                    return Ok(words);
                }
                words.extend(parse_word(&line));
            }
            Err(std::io::Error::other("it ended"))
        };
        let answer = timeout(PATIENCE, exchange).await;
        answer.map_err(|_| error!(Timeout, "tesseract does not answer"))?.context("reading with tesseract")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_installed_languages_are_all_used_with_english_first() {
        assert_eq!(choose_languages(&["deu", "eng", "osd"], &[]).unwrap(), ["eng", "deu"]);
        assert_eq!(choose_languages(&["afr", "deu", "eng", "fra"], &[]).unwrap(), ["eng"]);
        assert!(choose_languages(&["osd"], &[]).is_err());
    }

    #[test]
    fn a_language_that_is_asked_for_must_be_installed() {
        assert_eq!(choose_languages(&["deu", "eng"], &["deu".into()]).unwrap(), ["deu"]);
        let blocker = choose_languages(&["eng"], &["chi_sim".into()]).unwrap_err();
        assert!(blocker.fix.contains("tesseract-ocr-chi-sim"), "{}", blocker.fix);
    }
}
