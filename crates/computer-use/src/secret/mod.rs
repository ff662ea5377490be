//! The single-use page on which the person gives a secret. It has no script, and keeps and logs nothing.

mod html;

use std::io::Cursor;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{Method, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use engine::{Attempt, Page, Question};
use model::settings::Secrets;
use model::{Context, Result};
use subtle::ConstantTimeEq;
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::http::Token;

const TRIES: u32 = 3;
/// Requests for other addresses, of which a browser makes one or two by itself.
const STRAYS: u32 = 20;
const LONGEST_FORM: usize = 16 << 10;
/// How long the last answer has to reach the browser.
const FAREWELL: Duration = Duration::from_secs(2);

struct Form {
    path: String,
    question: Question,
    /// Locked for the length of an attempt, and emptied by the last.
    attempts: Mutex<Option<mpsc::Sender<Attempt>>>,
    tries: AtomicU32,
    strays: AtomicU32,
    closed: CancellationToken,
}

pub async fn open(settings: &Secrets, question: Question) -> Result<Page> {
    let attempt = format!("listening on {} (secrets.address)", settings.address);
    let listener = tokio::net::TcpListener::bind(settings.address).await.context(&attempt)?;
    let address = listener.local_addr().context(&attempt)?;
    let path = format!("/{}", Token::random()?.reveal());
    let url = match settings.url.trim_end_matches('/') {
        "" => format!("http://{}{path}", as_others_see(address)?),
        base => format!("{base}{path}"),
    };
    let is_local = address.ip().is_loopback() && settings.url.is_empty();
    let code = (!is_local).then(|| qr_code(&url)).transpose()?;

    let ((sender, attempts), closed) = (mpsc::channel(1), CancellationToken::new());
    let (ending, abandoned) = (closed.clone(), sender.clone());
    let (tries, strays) = Default::default();
    let form =
        Form { path, question, attempts: Mutex::new(Some(sender)), tries, strays, closed: closed.clone() };
    let pages =
        Router::new().fallback(answer).layer(DefaultBodyLimit::max(LONGEST_FORM)).with_state(Arc::new(form));
    let serving = axum::serve(listener, pages).with_graceful_shutdown(closed.cancelled_owned());
    let lifetime = async move {
        ending.run_until_cancelled(abandoned.closed()).await;
        ending.cancel();
        drop(abandoned);
        tokio::time::sleep(FAREWELL).await;
    };
    tokio::spawn(async move {
        tokio::select! {
            _ = serving => {}
            () = lifetime => {}
        }
    });
    Ok(Page { url, code, attempts })
}

/// For a page on every interface, the address of the one that leads out. No packet is sent.
fn as_others_see(mut address: SocketAddr) -> Result<SocketAddr> {
    if address.ip().is_unspecified() {
        let anywhere = if address.is_ipv4() { "192.0.2.1:9" } else { "[2001:db8::1]:9" };
        let outward = UdpSocket::bind((address.ip(), 0))
            .and_then(|socket| socket.connect(anywhere).and(socket.local_addr()));
        address.set_ip(outward.context("finding this machine's address; set secrets.url")?.ip());
    }
    Ok(address)
}

fn qr_code(url: &str) -> Result<Vec<u8>> {
    let (code, mut png) = (qrcode::QrCode::new(url).context("making a QR code")?, Cursor::new(Vec::new()));
    code.render::<image::Luma<u8>>()
        .build()
        .write_to(&mut png, image::ImageFormat::Png)
        .context("making a QR code")?;
    Ok(png.into_inner())
}

async fn answer(State(form): State<Arc<Form>>, method: Method, uri: Uri, body: Bytes) -> Response {
    const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'";
    let (status, page) = if !bool::from(uri.path().as_bytes().ct_eq(form.path.as_bytes()))
        || form.closed.is_cancelled()
    {
        if form.strays.fetch_add(1, Ordering::Relaxed) + 1 >= STRAYS {
            form.close(&mut *form.attempts.lock().await);
        }
        (
            StatusCode::NOT_FOUND,
            html::notice("Nothing here", "This page has been used, has expired or never was."),
        )
    } else if method == Method::POST {
        // A task of its own, so that a browser that hangs up still uses up its try.
        tokio::spawn(form.submit(body)).await.unwrap_or((StatusCode::INTERNAL_SERVER_ERROR, String::new()))
    } else {
        (StatusCode::OK, html::form(&form.question, ""))
    };
    let headers = [
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    (status, headers, Html(page)).into_response()
}

impl Form {
    fn close(&self, attempts: &mut Option<mpsc::Sender<Attempt>>) {
        *attempts = None;
        self.closed.cancel();
    }

    async fn submit(self: Arc<Self>, body: Bytes) -> (StatusCode, String) {
        let mut attempts = self.attempts.lock().await;
        let field =
            |wanted| form_urlencoded::parse(&body).find(|(name, _)| name == wanted).map(|(_, value)| value);
        let secret = field("secret").unwrap_or_default().into_owned();
        let outcome = match attempts.as_ref() {
            _ if secret.is_empty() || secret.contains(char::is_control) => {
                Err("give one line of text".into())
            }
            _ if self.question.must_confirm && field("confirm").is_none() => {
                Err("tick the box to go on".into())
            }
            Some(engine) => {
                let (verdict, answered) = oneshot::channel();
                let _ = engine.send(Attempt { secret, verdict }).await;
                answered.await.map_or(Err("the page has expired".into()), |verdict| {
                    verdict.map_err(|error| error.message)
                })
            }
            None => Err("the page has been used".into()),
        };
        let is_last = self.tries.fetch_add(1, Ordering::Relaxed) + 1 >= TRIES;
        match outcome {
            Err(why) if !is_last && attempts.as_ref().is_some_and(|engine| !engine.is_closed()) => (
                StatusCode::UNPROCESSABLE_ENTITY,
                html::form(&self.question, &format!("That did not work: {why}.")),
            ),
            Err(why) => {
                self.close(&mut attempts);
                (
                    StatusCode::GONE,
                    html::notice("That did not work", &format!("This page is now closed: {why}.")),
                )
            }
            Ok(()) => {
                self.close(&mut attempts);
                (
                    StatusCode::OK,
                    html::notice("Entered", "The agent was not shown it. You can close this page."),
                )
            }
        }
    }
}
