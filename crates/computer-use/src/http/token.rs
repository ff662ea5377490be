//! The secret that every request must carry.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, SEC_WEBSOCKET_PROTOCOL, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use model::{Context, Result, bail, error};
use subtle::ConstantTimeEq;

const SHORTEST: usize = 16;
const LONGEST: usize = 1024;

/// It has neither `Debug` nor `Display`, so that it cannot reach a log.
#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    pub fn random() -> Result<Self> {
        let mut bytes = [0; 24];
        getrandom::fill(&mut bytes).context("making a token")?;
        Ok(Self(BASE64_URL_SAFE_NO_PAD.encode(bytes).into()))
    }

    /// From `file`, or else from the systemd credential of that name if there is one.
    pub fn find(file: Option<PathBuf>, credential: &str) -> Result<Option<Self>> {
        let passed = || Some(Path::new(&std::env::var_os("CREDENTIALS_DIRECTORY")?).join(credential));
        file.or_else(|| passed().filter(|file| file.exists())).map(|file| Self::read(&file)).transpose()
    }

    fn read(path: &Path) -> Result<Self> {
        // The path is left out, in case it is the token itself that was given.
        let unreadable = |cause| error!(InvalidArgument, "the token file cannot be read: {cause}");
        let (file, mut text) = (std::fs::File::open(path).map_err(unreadable)?, Vec::new());
        (&file).take(2 * LONGEST as u64).read_to_end(&mut text).map_err(unreadable)?;
        let text = text.trim_ascii();
        if !(SHORTEST..=LONGEST).contains(&text.len()) || !text.iter().all(u8::is_ascii_graphic) {
            bail!(
                InvalidArgument,
                "{} must hold one token of {SHORTEST} to {LONGEST} ASCII characters without spaces",
                path.display()
            );
        }
        if file.metadata().is_ok_and(|found| found.permissions().mode() & 0o004 != 0) {
            tracing::warn!("the mode of {} lets every user read it", path.display());
        }
        Ok(Self(String::from_utf8_lossy(text).into()))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    fn is_in(&self, headers: &HeaderMap) -> bool {
        offered(headers).is_some_and(|offer| offer.ct_eq(self.0.as_bytes()).into())
    }
}

/// A page cannot set a WebSocket's headers, so the viewer offers its token as a subprotocol.
fn offered(headers: &HeaderMap) -> Option<Vec<u8>> {
    if let Some(authorization) = headers.get(AUTHORIZATION) {
        let (scheme, token) = authorization.to_str().ok()?.split_once(' ')?;
        return scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().into());
    }
    let mut protocols = headers.get(SEC_WEBSOCKET_PROTOCOL)?.to_str().ok()?.split(',');
    BASE64_URL_SAFE_NO_PAD
        .decode(protocols.find_map(|protocol| protocol.trim().strip_prefix("bearer."))?)
        .ok()
}

pub async fn require(State(token): State<Token>, request: Request, next: Next) -> Response {
    if token.is_in(request.headers()) {
        return next.run(request).await;
    }
    let reason = "the token is missing or wrong; send it as `Authorization: Bearer TOKEN`\n";
    (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], reason).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_token_is_accepted() {
        let token = Token("0123456789abcdef".into());
        let accepts =
            |name, value: &str| token.is_in(&HeaderMap::from_iter([(name, value.parse().unwrap())]));
        assert!(accepts(AUTHORIZATION, "Bearer 0123456789abcdef"));
        assert!(accepts(AUTHORIZATION, "bearer 0123456789abcdef"));
        assert!(accepts(SEC_WEBSOCKET_PROTOCOL, "computer-use, bearer.MDEyMzQ1Njc4OWFiY2RlZg"));
        for wrong in
            ["", "Bearer ", "Bearer 0123456789abcde", "Bearer 0123456789abcdef0", "Basic 0123456789abcdef"]
        {
            assert!(!accepts(AUTHORIZATION, wrong), "{wrong}");
        }
        assert!(!accepts(SEC_WEBSOCKET_PROTOCOL, "computer-use, bearer."));
        assert!(!token.is_in(&HeaderMap::new()));
    }
}
