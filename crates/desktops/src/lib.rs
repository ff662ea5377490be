//! Which desktop: finding the user's graphical login, and starting, supervising and ending private ones.
//!
//! Nothing here knows about tools. Everything blocks.

mod folders;
mod login;
mod private;
mod programs;
mod supervisor;
mod sway;
mod sweep;

pub use folders::{Lock, state_folder};
pub use login::{find_login, own_session, user_session};
pub use private::{DEFAULT_NAME, Private, Running, Shape};
pub use programs::find_program;
pub use supervisor::supervise;
