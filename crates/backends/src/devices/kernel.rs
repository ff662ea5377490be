//! The kernel's side of input devices: `linux/input.h` and `linux/uinput.h`.

use std::fs::File;
use std::io::Result;
use std::path::Path;

use rustix::ioctl::{IntegerSetter, NoArg, Opcode, Setter, Updater, ioctl, opcode};

const EV_KEY: u16 = 1;
const EV_REL: u16 = 2;
const EV_ABS: u16 = 3;
const REL_HWHEEL: u16 = 6;
const REL_WHEEL: u16 = 8;
const X: u16 = 0;
const Y: u16 = 1;
const BUS_VIRTUAL: u16 = 6;

/// Events that happen together, as the kernel reads them.
pub struct Report(Vec<(u16, u16, i32)>);

impl Report {
    pub fn key(code: u32, down: bool) -> Self {
        Self(vec![(EV_KEY, code as u16, down.into())])
    }

    pub fn motion(dx: i32, dy: i32) -> Self {
        Self(vec![(EV_REL, X, dx), (EV_REL, Y, dy)])
    }

    pub fn position(x: i32, y: i32) -> Self {
        Self(vec![(EV_ABS, X, x), (EV_ABS, Y, y)])
    }

    pub fn wheel(right: i32, down: i32) -> Self {
        Self(vec![(EV_REL, REL_HWHEEL, right), (EV_REL, REL_WHEEL, -down)])
    }

    /// Each `struct input_event`, with no time, and then `SYN_REPORT`.
    pub fn events(&self) -> impl Iterator<Item = Vec<u8>> {
        let time = [0; 2 * size_of::<std::ffi::c_long>()];
        self.0.iter().chain(&[(0, 0, 0)]).map(move |(kind, code, value)| {
            [&time[..], &kind.to_ne_bytes(), &code.to_ne_bytes(), &value.to_ne_bytes()].concat()
        })
    }
}

#[repr(C)]
struct Setup {
    /// Bus, vendor, product and version.
    id: [u16; 4],
    name: [u8; 80],
    most_effects: u32,
}

#[repr(C)]
struct AxisSetup {
    code: u16,
    /// Value, minimum, maximum, fuzz, flat and resolution.
    range: [i32; 6],
}

const UI_DEV_CREATE: Opcode = opcode::none(b'U', 1);
const UI_DEV_SETUP: Opcode = opcode::write::<Setup>(b'U', 3);
const UI_ABS_SETUP: Opcode = opcode::write::<AxisSetup>(b'U', 4);
const UI_GET_SYSNAME: Opcode = opcode::read::<[u8; 64]>(b'U', 44);
const UI_SET_EVBIT: Opcode = opcode::write::<i32>(b'U', 100);
const UI_SET_KEYBIT: Opcode = opcode::write::<i32>(b'U', 101);
const UI_SET_RELBIT: Opcode = opcode::write::<i32>(b'U', 102);

pub fn open_uinput() -> Result<File> {
    File::options().write(true).open("/dev/uinput")
}

/// A device with these keys and, given `steps`, wheels and absolute axes. Returns it and its name in sysfs.
#[expect(unsafe_code)]
pub fn create_device(
    name: &str,
    keys: impl Iterator<Item = u16>,
    steps: Option<i32>,
) -> Result<(File, String)> {
    let file = open_uinput()?;
    let mut setup = Setup { id: [BUS_VIRTUAL, 0, 0, 1], name: [0; 80], most_effects: 0 };
    setup.name[..name.len()].copy_from_slice(name.as_bytes());
    // SAFETY: the file is uinput's, and each request has the argument that `linux/uinput.h` gives it.
    let sysname = unsafe {
        let enable = |kind: u16| ioctl(&file, IntegerSetter::<UI_SET_EVBIT>::new_usize(kind.into()));
        enable(EV_KEY)?;
        for key in keys {
            ioctl(&file, IntegerSetter::<UI_SET_KEYBIT>::new_usize(key.into()))?;
        }
        if let Some(steps) = steps {
            enable(EV_REL).and(enable(EV_ABS))?;
            for (wheel, code) in [(REL_HWHEEL, X), (REL_WHEEL, Y)] {
                ioctl(&file, IntegerSetter::<UI_SET_RELBIT>::new_usize(wheel.into()))?;
                ioctl(
                    &file,
                    Setter::<UI_ABS_SETUP, _>::new(AxisSetup { code, range: [0, 0, steps - 1, 0, 0, 0] }),
                )?;
            }
        }
        ioctl(&file, Setter::<UI_DEV_SETUP, _>::new(setup))?;
        ioctl(&file, NoArg::<UI_DEV_CREATE>::new())?;
        let mut sysname = [0u8; 64];
        ioctl(&file, Updater::<UI_GET_SYSNAME, _>::new(&mut sysname))?;
        sysname
    };
    Ok((file, String::from_utf8_lossy(&sysname).trim_end_matches('\0').into()))
}

/// Whether udev has dealt with the device's event node.
pub fn is_known_to_udev(sysname: &str) -> bool {
    let children = Path::new("/sys/class/input").join(sysname).read_dir().into_iter().flatten().flatten();
    let nodes = children.filter(|child| child.file_name().to_string_lossy().starts_with("event"));
    let mut numbers = nodes.filter_map(|node| std::fs::read_to_string(node.path().join("dev")).ok());
    numbers.any(|number| Path::new(&format!("/run/udev/data/c{}", number.trim())).exists())
}
