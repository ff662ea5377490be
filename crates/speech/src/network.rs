//! Whisper's encoder and decoder, by the names that its weights have on Hugging Face.
//!
//! candle-transformers has them too, but computes every earlier token again for each new one.

use candle_core::{Module, Result, Tensor};
use candle_nn::{Conv1d, Conv1dConfig, LayerNorm, Linear, VarBuilder, conv1d, linear, linear_no_bias};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Config {
    pub num_mel_bins: usize,
    pub vocab_size: usize,
    pub max_target_positions: usize,
    /// Such as brackets and notes, with which it would describe sounds.
    pub suppress_tokens: Option<Vec<usize>>,
    max_source_positions: usize,
    d_model: usize,
    encoder_layers: usize,
    encoder_attention_heads: usize,
    encoder_ffn_dim: usize,
    decoder_layers: usize,
    decoder_attention_heads: usize,
    decoder_ffn_dim: usize,
}

fn norm(width: usize, weights: VarBuilder) -> Result<LayerNorm> {
    candle_nn::layer_norm(width, 1e-5, weights)
}

/// Keys and values, each by head, position and channel.
type Memory = (Tensor, Tensor);

struct Attention {
    norm: LayerNorm,
    query: Linear,
    key: Linear,
    value: Linear,
    out: Linear,
    heads: usize,
}

impl Attention {
    fn load(width: usize, heads: usize, layer: &VarBuilder, name: &str) -> Result<Self> {
        let weights = layer.pp(name);
        Ok(Self {
            norm: norm(width, layer.pp(format!("{name}_layer_norm")))?,
            query: linear(width, width, weights.pp("q_proj"))?,
            key: linear_no_bias(width, width, weights.pp("k_proj"))?,
            value: linear(width, width, weights.pp("v_proj"))?,
            out: linear(width, width, weights.pp("out_proj"))?,
            heads,
        })
    }

    fn by_head(&self, projection: &Linear, input: &Tensor) -> Result<Tensor> {
        projection.forward(input)?.reshape((input.dim(0)?, self.heads, ()))?.transpose(0, 1)?.contiguous()
    }

    fn memorise(&self, input: &Tensor) -> Result<Memory> {
        Ok((self.by_head(&self.key, input)?, self.by_head(&self.value, input)?))
    }

    fn attend(&self, normed: &Tensor, (keys, values): &Memory) -> Result<Tensor> {
        let queries = (self.by_head(&self.query, normed)? / (keys.dim(2)? as f64).sqrt())?;
        let shares = candle_nn::ops::softmax_last_dim(&queries.matmul(&keys.t()?)?)?;
        self.out.forward(&shares.matmul(values)?.transpose(0, 1)?.flatten_from(1)?)
    }
}

struct FeedForward {
    norm: LayerNorm,
    widen: Linear,
    narrow: Linear,
}

impl FeedForward {
    fn load(width: usize, hidden: usize, layer: &VarBuilder) -> Result<Self> {
        Ok(Self {
            norm: norm(width, layer.pp("final_layer_norm"))?,
            widen: linear(width, hidden, layer.pp("fc1"))?,
            narrow: linear(hidden, width, layer.pp("fc2"))?,
        })
    }

    fn add_to(&self, state: &Tensor) -> Result<Tensor> {
        state + state.apply(&self.norm)?.apply(&self.widen)?.gelu_erf()?.apply(&self.narrow)?
    }
}

fn layers<T>(count: usize, weights: &VarBuilder, load: impl Fn(VarBuilder) -> Result<T>) -> Result<Vec<T>> {
    (0..count).map(|number| load(weights.pp("layers").pp(number))).collect()
}

pub struct Encoder {
    convolutions: [Conv1d; 2],
    positions: Tensor,
    layers: Vec<(Attention, FeedForward)>,
    norm: LayerNorm,
}

impl Encoder {
    pub fn load(config: &Config, weights: &VarBuilder) -> Result<Self> {
        let width = config.d_model;
        let convolution = |name, inputs, stride| {
            conv1d(
                inputs,
                width,
                3,
                Conv1dConfig { padding: 1, stride, ..Default::default() },
                weights.pp(name),
            )
        };
        Ok(Self {
            convolutions: [convolution("conv1", config.num_mel_bins, 1)?, convolution("conv2", width, 2)?],
            positions: weights.get((config.max_source_positions, width), "embed_positions.weight")?,
            layers: layers(config.encoder_layers, weights, |layer| {
                let attention = Attention::load(width, config.encoder_attention_heads, &layer, "self_attn")?;
                Ok((attention, FeedForward::load(width, config.encoder_ffn_dim, &layer)?))
            })?,
            norm: norm(width, weights.pp("layer_norm"))?,
        })
    }

    pub fn encode(&self, spectrogram: &Tensor) -> Result<Tensor> {
        let mut state = spectrogram.unsqueeze(0)?;
        for convolution in &self.convolutions {
            state = state.apply(convolution)?.gelu_erf()?;
        }
        state = (state.squeeze(0)?.t()?.contiguous()? + &self.positions)?;
        for (attention, feed_forward) in &self.layers {
            let normed = state.apply(&attention.norm)?;
            state =
                feed_forward.add_to(&(state + attention.attend(&normed, &attention.memorise(&normed)?)?)?)?;
        }
        state.apply(&self.norm)
    }
}

struct DecoderLayer {
    to_text: Attention,
    to_sound: Attention,
    feed_forward: FeedForward,
}

pub struct Decoder {
    tokens: Tensor,
    positions: Tensor,
    layers: Vec<DecoderLayer>,
    norm: LayerNorm,
}

/// A decoder part of the way through one text.
pub struct Decoding<'a> {
    decoder: &'a Decoder,
    /// For each layer, of the sound and of the text so far.
    memories: Vec<(Memory, Option<Memory>)>,
    position: usize,
}

impl Decoder {
    pub fn load(config: &Config, weights: &VarBuilder) -> Result<Self> {
        let (width, heads) = (config.d_model, config.decoder_attention_heads);
        Ok(Self {
            tokens: weights.get((config.vocab_size, width), "embed_tokens.weight")?,
            positions: weights.get((config.max_target_positions, width), "embed_positions.weight")?,
            layers: layers(config.decoder_layers, weights, |layer| {
                Ok(DecoderLayer {
                    to_text: Attention::load(width, heads, &layer, "self_attn")?,
                    to_sound: Attention::load(width, heads, &layer, "encoder_attn")?,
                    feed_forward: FeedForward::load(width, config.decoder_ffn_dim, &layer)?,
                })
            })?,
            norm: norm(width, weights.pp("layer_norm"))?,
        })
    }

    pub fn begin(&self, encoded: &Tensor) -> Result<Decoding<'_>> {
        let memories = self.layers.iter().map(|layer| Ok((layer.to_sound.memorise(encoded)?, None)));
        Ok(Decoding { decoder: self, memories: memories.collect::<Result<_>>()?, position: 0 })
    }
}

impl Decoding<'_> {
    /// Takes the next token, and returns the logarithm of each token's chance to follow it.
    pub fn push(&mut self, token: usize) -> Result<Vec<f32>> {
        let Decoder { tokens, positions, layers, norm } = self.decoder;
        let mut state = (tokens.narrow(0, token, 1)? + positions.narrow(0, self.position, 1)?)?;
        self.position += 1;
        for (layer, (sound, text)) in layers.iter().zip(&mut self.memories) {
            let normed = state.apply(&layer.to_text.norm)?;
            let (key, value) = layer.to_text.memorise(&normed)?;
            let longer = match text.take() {
                Some((keys, values)) => (Tensor::cat(&[keys, key], 1)?, Tensor::cat(&[values, value], 1)?),
                None => (key, value),
            };
            state = (state + layer.to_text.attend(&normed, text.insert(longer))?)?;
            state = (&state + layer.to_sound.attend(&state.apply(&layer.to_sound.norm)?, sound)?)?;
            state = layer.feed_forward.add_to(&state)?;
        }
        let scores = state.apply(norm)?.matmul(&tokens.t()?)?.squeeze(0)?;
        candle_nn::ops::log_softmax(&scores, 0)?.to_vec1()
    }
}
