//! Whisper's input: the log-mel spectrogram of 30 seconds.

use std::f32::consts::TAU;

use candle_core::{Device, Result, Tensor};

const RATE: usize = 16_000;
pub const SAMPLES: usize = 30 * RATE;
const WINDOW: usize = 400;
const HOP: usize = 160;
const FRAMES: usize = SAMPLES / HOP;
const BINS: usize = WINDOW / 2 + 1;

fn matrix(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f32) -> Result<Tensor> {
    let entries = (0..rows * columns).map(|index| entry(index / columns, index % columns));
    Tensor::from_vec(entries.collect(), (rows, columns), &Device::Cpu)
}

/// Slaney's scale, which is linear up to 1 kHz and logarithmic above.
fn hertz(mel: f32) -> f32 {
    if mel < 15.0 { mel * 200.0 / 3.0 } else { 1000.0 * 6.4_f32.powf((mel - 15.0) / 27.0) }
}

/// Triangles of equal area, evenly spread on that scale.
fn mel_filters(bands: usize) -> Result<Tensor> {
    let highest = 15.0 + 27.0 * (RATE as f32 / 2000.0).log(6.4);
    matrix(bands, BINS, |band, bin| {
        let [low, peak, high] =
            [0, 1, 2].map(|edge| hertz(highest * (band + edge) as f32 / (bands + 1) as f32));
        let frequency = (bin * RATE) as f32 / WINDOW as f32;
        let height = ((frequency - low) / (peak - low)).min((high - frequency) / (high - peak));
        height.max(0.0) * 2.0 / (high - low)
    })
}

/// A row for each band. Shorter sound is followed by silence.
pub fn log_mel(samples: &[f32], bands: usize) -> Result<Tensor> {
    // Each frame is centred on its moment, and the sound is mirrored before its start.
    let frames = matrix(WINDOW, FRAMES, |offset, frame| {
        samples.get((frame * HOP + offset).abs_diff(WINDOW / 2)).copied().unwrap_or_default()
    })?;
    let angle = |steps: usize| TAU * (steps % WINDOW) as f32 / WINDOW as f32;
    let squared_part = |wave: fn(f32) -> f32| {
        let hann = |offset| 0.5 - 0.5 * angle(offset).cos();
        matrix(BINS, WINDOW, |bin, offset| hann(offset) * wave(angle(bin * offset)))?.matmul(&frames)?.sqr()
    };
    let power = (squared_part(f32::cos)? + squared_part(f32::sin)?)?;
    let bels = (mel_filters(bands)?.matmul(&power)?.maximum(1e-10)?.log()? / std::f64::consts::LN_10)?;
    let loudest: f32 = bels.max_all()?.to_scalar()?;
    bels.maximum(loudest - 8.0)?.affine(0.25, 1.0)
}
