//! The video formats that we ask for: plain pixels in shared memory, which need no GPU to read.

use model::{Context, PixelFormat, Result, Size};
use pipewire::spa::param::ParamType;
use pipewire::spa::param::format::{FormatProperties, MediaSubtype, MediaType};
use pipewire::spa::param::video::{VideoFormat, VideoInfoRaw};
use pipewire::spa::pod::serialize::PodSerializer;
use pipewire::spa::pod::{Pod, Value, object, property};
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
    let written = PodSerializer::serialize(std::io::Cursor::new(Vec::new()), &Value::Object(formats));
    Ok(written.context("describing video formats")?.0.into_inner())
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
