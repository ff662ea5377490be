//! Which desktop: finding the user's graphical login, and starting, supervising and ending private ones.
//!
//! Nothing here knows about tools. Everything blocks.

mod admission;
mod bus;
mod environment;
mod folders;
mod keyring;
mod kinds;
mod launch;
mod login;
mod memory;
mod private;
mod programs;
mod shape;
mod site;
mod sound;
mod supervisor;
mod sweep;
mod systemd;
mod x_displays;

pub use folders::{Lock, state_folder};
pub use launch::report_start;
pub use login::{find_login, own_session, user_session};
pub use private::{DEFAULT_NAME, LOGIN_NAME, Private, Running};
pub use programs::find_program;
pub use shape::Shape;
pub use supervisor::{Plan, Supervisor};
