//! From sound to text, by always taking the likeliest token.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use candle_core::{DType, Device};
use candle_nn::VarBuilder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files::{CONFIG, TOKENIZER, WEIGHTS};
use crate::network::{Config, Decoder, Decoding, Encoder};
use crate::spectrogram::log_mel;
use crate::vocabulary::Vocabulary;

/// Models for English alone have fewer.
const MULTILINGUAL_TOKENS: usize = 51_865;
/// Whisper's own rule: it is not speech if the model thinks so, and is unsure of the words that it finds.
const LIKELY_NO_SPEECH: f32 = 0.6;
const UNSURE: f32 = -1.0;

#[derive(Serialize)]
pub struct Transcript {
    text: String,
    language: Option<String>,
}

pub struct Transcriber {
    config: Config,
    vocabulary: Vocabulary,
    encoder: Encoder,
    decoder: Decoder,
    language: Option<String>,
}

fn read(file: &Path) -> Result<Vec<u8>> {
    std::fs::read(file).with_context(|| format!("reading {}", file.display()))
}

fn not_whispers(file: &Path) -> String {
    format!("{} is not a Whisper model's", file.display())
}

fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T> {
    serde_json::from_slice(&read(file)?).with_context(|| not_whispers(file))
}

impl Transcriber {
    pub fn load(folder: &Path, language: Option<&str>) -> Result<Self> {
        let (config, vocabulary): (Config, Vocabulary) =
            (read_json(&folder.join(CONFIG))?, read_json(&folder.join(TOKENIZER))?);
        let is_multilingual = config.vocab_size >= MULTILINGUAL_TOKENS;
        if let Some(wanted) = language.filter(|wanted| *wanted != "en") {
            let knows_it = is_multilingual && vocabulary.languages().any(|(name, _)| name == wanted);
            ensure!(knows_it, "the model has no language {wanted:?}; give a code such as en or de");
        }
        let file = folder.join(WEIGHTS);
        let (encoder, decoder) =
            VarBuilder::from_buffered_safetensors(read(&file)?, DType::F32, &Device::Cpu)
                .and_then(|weights| {
                    let encoder = Encoder::load(&config, &weights.pp("model.encoder"))?;
                    Ok((encoder, Decoder::load(&config, &weights.pp("model.decoder"))?))
                })
                .with_context(|| not_whispers(&file))?;
        Ok(Self { config, vocabulary, encoder, decoder, language: language.map(String::from) })
    }

    pub fn transcribe(&self, samples: &[f32]) -> Result<Transcript> {
        let marker = |name| self.vocabulary.marker(name);
        let encoded = self.encoder.encode(&log_mel(samples, self.config.num_mel_bins)?)?;
        let mut decoding = self.decoder.begin(&encoded)?;
        let opening = decoding.push(marker("startoftranscript")?)?;
        let chance = |token: usize| opening.get(token).map_or(0.0, |logarithm| logarithm.exp());
        let no_speech = chance(marker("nospeech").or_else(|_| marker("nocaptions"))?);

        let mut language = "en";
        if self.config.vocab_size >= MULTILINGUAL_TOKENS {
            let likeliest = self.vocabulary.languages().max_by(|a, b| chance(a.1).total_cmp(&chance(b.1)));
            language = self.language.as_deref().or(likeliest.map(|(name, _)| name)).unwrap_or(language);
            decoding.push(marker(language)?)?;
            decoding.push(marker("transcribe")?)?;
        }
        let (tokens, sureness) = self.write(decoding)?;
        if no_speech > LIKELY_NO_SPEECH && sureness < UNSURE {
            return Ok(Transcript { text: String::new(), language: None });
        }
        Ok(Transcript { text: self.vocabulary.text(&tokens), language: Some(language.into()) })
    }

    /// Returns the text's tokens, and the mean logarithm of their chances.
    fn write(&self, mut decoding: Decoding) -> Result<(Vec<usize>, f32)> {
        let (mut last, end) = (self.vocabulary.marker("notimestamps")?, self.vocabulary.marker("endoftext")?);
        let (mut tokens, mut total) = (Vec::new(), 0.0);
        while tokens.len() < self.config.max_target_positions / 2 {
            let mut chances = decoding.push(last)?;
            // All tokens after the end's are markers.
            chances.truncate(end + 1);
            for suppressed in self.config.suppress_tokens.iter().flatten() {
                chances.get_mut(*suppressed).into_iter().for_each(|chance| *chance = f32::NEG_INFINITY);
            }
            let best = chances.into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            let (token, chance) = best.context("the model has no tokens")?;
            total += chance;
            if token == end {
                break;
            }
            tokens.push(token);
            last = token;
        }
        let mean = total / (tokens.len() + 1) as f32;
        Ok((tokens, mean))
    }
}
