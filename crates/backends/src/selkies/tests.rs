//! Against stand-ins written from pixelflux's `computer_use.rs` and Selkies' patch to labwc.

use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::*;
use futures_util::TryStreamExt;
use model::*;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{Input, Labwc, Pixelflux};
use crate::request_socket::stand_in::StandIn;

/// One monitor at scale 2, with these windows.
struct Desktop(Vec<Window>);

impl Route for Desktop {
    fn route(&self) -> &'static str {
        "stand-in"
    }

    fn is_connected(&self) -> bool {
        true
    }
}

fn monitor() -> Output {
    Output { name: "WL-1".into(), bounds: Rect::new(0, 0, 640, 400), scale: 2.0 }
}

#[async_trait]
impl Outputs for Desktop {
    async fn outputs(&self) -> Result<Vec<Output>> {
        Ok(vec![monitor()])
    }
}

#[async_trait]
impl Windows for Desktop {
    async fn list(&self) -> Result<Vec<Window>> {
        Ok(self.0.clone())
    }

    async fn change(&self, _: &Window, _: &WindowChange) -> Result<()> {
        bail!(Unsupported, "the stand-in only lists")
    }
}

fn session(bind: &str, token: &str) -> Session {
    Session::from_environment([
        ("PIXELFLUX_CU".into(), bind.into()),
        ("PIXELFLUX_CU_TOKEN".into(), token.into()),
    ])
}

/// A client with `token` for a server that wants "right", and the actions that the server accepts.
async fn pixelflux(token: &str) -> (Pixelflux, Arc<Mutex<Vec<Value>>>) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let client = Pixelflux::of(&session(&listener.local_addr().unwrap().port().to_string(), token));
    let mut png = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(4, 2, [9, 8, 7, 255].into())
        .write_to(&mut png, image::ImageFormat::Png)
        .unwrap();
    let screenshot = json!({"data": BASE64_STANDARD.encode(png.into_inner())});
    let actions = Arc::<Mutex<Vec<Value>>>::default();
    let accepted = actions.clone();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut request = Vec::with_capacity(4096);
            stream.read_buf(&mut request).await.unwrap();
            let (head, body) = std::str::from_utf8(&request).unwrap().split_once("\r\n\r\n").unwrap();
            assert!(
                head.starts_with("POST /computer-use ") && head.ends_with(&format!("Length: {}", body.len()))
            );
            let action: Value = serde_json::from_str(body).unwrap();
            let (status, reply) = match action["action"].as_str() {
                _ if !head.contains("Authorization: Bearer right\r\n") => {
                    (401, json!({"error": "unauthorized"}))
                }
                Some("screenshot") => (200, screenshot.clone()),
                _ => (200, json!({"result": "ok"})),
            };
            accepted.lock().extend((status == 200).then_some(action));
            stream.write_all(format!("HTTP/1.0 {status} -\r\n\r\n{reply}").as_bytes()).await.unwrap();
        }
    });
    (client.unwrap().unwrap(), actions)
}

#[tokio::test]
async fn a_screenshot_becomes_a_frame_and_a_wrong_token_a_denial() {
    let first_frame = async |token| pixelflux(token).await.0.watch(&monitor(), false).await?.try_next().await;
    let frame = first_frame("right").await.unwrap().unwrap();
    assert_eq!((frame.size, &frame.row(1)[9..]), (Size { width: 4, height: 2 }, &[9, 8, 7][..]));
    let denial = first_frame("hunter2").await.unwrap_err();
    assert!(denial.code == Code::Denied && !denial.message.contains("hunter2"));
}

#[test]
fn only_this_machine_and_the_real_desktop_are_reached() {
    let is_taken = |bind, token| Pixelflux::of(&session(bind, token)).unwrap().is_ok();
    assert!(is_taken("5000", "t") && is_taken("0.0.0.0:5000", "t") && is_taken("[::1]:5000", "t"));
    assert!(
        !is_taken("192.0.2.1:5000", "t")
            && !is_taken("example.org:5000", "t")
            && !is_taken("5000", "t\r\nX: y")
    );
    assert!(Pixelflux::of(&Session { private: Some("a".into()), ..session("5000", "t") }).is_none());
}

#[tokio::test]
async fn events_become_texts_chords_and_clicks() {
    let (server, actions) = pixelflux("right").await;
    let input = Input::new(server, Arc::new(Desktop(vec![])));
    let key = |symbol: Keysym, down| KeyEvent { key: Keycode(symbol.raw()), down };
    let taps = "a\"日\n".chars().flat_map(|c| [true, false].map(|down| key(keysym_for(c).unwrap(), down)));
    let chord = [key(Keysym::Control_L, true), key(Keysym::plus, true), key(Keysym::plus, false)];
    Keyboard::send(&input, &taps.chain(chord).collect::<Vec<_>>()).await.unwrap();
    let click = [true, false].map(|down| PointerEvent::Button { button: Button::Left, down });
    Pointer::send(&input, &click).await.unwrap();
    Keyboard::send(&input, &[key(Keysym::Control_L, false)]).await.unwrap();
    let rest = [PointerEvent::Move(Point::new(10.5, 20)), click[0], PointerEvent::Scroll { dx: 0, dy: -3 }];
    Pointer::send(&input, &rest).await.unwrap();
    let expected = [
        json!({"action": "type", "text": "a\"日"}),
        json!({"action": "key", "text": "Return"}),
        json!({"action": "key", "text": "ctrl+plus"}),
        json!({"action": "left_click", "text": "ctrl"}),
        json!({"action": "mouse_move", "coordinate": [21.0, 40.0]}),
        json!({"action": "left_mouse_down"}),
        json!({"action": "scroll", "scroll_direction": "up", "scroll_amount": 3, "text": null}),
    ];
    assert_eq!(*actions.lock(), expected);
}

#[tokio::test]
async fn a_modifier_can_be_pressed_by_itself() {
    let (server, actions) = pixelflux("right").await;
    let input = Input::new(server, Arc::new(Desktop(vec![])));
    let tap = [true, false].map(|down| KeyEvent { key: Keycode(Keysym::Super_L.raw()), down });
    Keyboard::send(&input, &tap).await.unwrap();
    assert_eq!(*actions.lock(), [json!({"action": "key", "text": "super"})]);
}

#[tokio::test]
async fn labwc_places_all_windows_but_twins() {
    let view = |pid: i32, title: &str, focused: bool| {
        json!({"pid": pid, "x": pid, "y": 5, "width": 300, "height": 200, "title": title, "app_id": "",
               "minimized": false, "fullscreen": false, "maximized": false, "tiled": false, "focused": focused})
    };
    let views =
        json!([view(10, "sh", true), view(20, "Caf", false), view(30, "sh", false), view(40, "sh", false)]);
    let stand_in = StandIn::new(move |_| format!("{views}\n"));
    let window = |id, title: &str| Window {
        id: WindowId(id),
        title: title.into(),
        visible: true,
        focused: id == 1,
        ..Window::default()
    };
    let toplevels =
        Arc::new(Desktop(vec![window(1, "sh"), window(3, "sh"), window(4, "sh"), window(2, "Café")]));
    let windows = Labwc { socket: stand_in.socket(), toplevels }.list().await.unwrap();
    let seen: Vec<_> = windows.iter().map(|it| (it.id.0, it.pid, it.bounds.map(|bounds| bounds.x))).collect();
    assert_eq!(seen, [(1, Some(10), Some(10)), (2, Some(20), Some(20)), (3, None, None), (4, None, None)]);
    assert_eq!(stand_in.take_requests(""), ["GET_WINDOWS\n"]);
}
