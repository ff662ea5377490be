//! The formats that we ask for. Video is plain pixels in shared memory, which need no GPU to read.

use model::{Context, PixelFormat, Result, Size};
use pipewire::spa::param::ParamType;
use pipewire::spa::param::audio::{AudioFormat, AudioInfoRaw};
use pipewire::spa::param::format::{FormatProperties, MediaSubtype, MediaType};
use pipewire::spa::param::video::{VideoFormat, VideoInfoRaw};
use pipewire::spa::pod::serialize::PodSerializer;
use pipewire::spa::pod::{Object, Pod, Value, object, property};
use pipewire::spa::utils::SpaTypes;

pub fn wanted() -> Result<Vec<u8>> {
    let formats = object!(
        SpaTypes::ObjectParamFormat,
        ParamType::EnumFormat,
        property!(FormatProperties::MediaType, Id, MediaType::Video),
        property!(FormatProperties::MediaSubtype, Id, MediaSubtype::Raw),
        // The first is the default, and the rest are the choices.
        property!(
            FormatProperties::VideoFormat,
            Choice,
            Enum,
            Id,
            VideoFormat::BGRx,
            VideoFormat::BGRx,
            VideoFormat::BGRA,
            VideoFormat::RGBx,
            VideoFormat::RGBA,
        ),
    );
    serialized(formats)
}

pub fn mono_floats(rate: u32) -> Result<Vec<u8>> {
    let mut audio = AudioInfoRaw::new();
    audio.set_format(AudioFormat::F32LE);
    audio.set_rate(rate);
    audio.set_channels(1);
    let (type_, id) = (SpaTypes::ObjectParamFormat.as_raw(), ParamType::EnumFormat.as_raw());
    serialized(Object { type_, id, properties: audio.into() })
}

fn serialized(formats: Object) -> Result<Vec<u8>> {
    let written = PodSerializer::serialize(std::io::Cursor::new(Vec::new()), &Value::Object(formats));
    Ok(written.context("describing formats")?.0.into_inner())
}

pub fn agreed(format: &Pod) -> Option<(Size, PixelFormat)> {
    let mut video = VideoInfoRaw::new();
    video.parse(format).ok()?;
    let pixels = match video.format() {
        VideoFormat::BGRx | VideoFormat::BGRA => PixelFormat::Bgrx,
        VideoFormat::RGBx | VideoFormat::RGBA => PixelFormat::Rgbx,
        _ => return None,
    };
    Some((Size { width: video.size().width, height: video.size().height }, pixels))
}
