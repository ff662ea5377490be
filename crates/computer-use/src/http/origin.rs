//! Refusing what a foreign web page makes a browser send, directly or by pointing its own name at us.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};

/// The names by which the server is reached, besides `localhost` and addresses, which nobody can repoint.
#[derive(Clone, Default)]
pub struct Hosts(pub Arc<[String]>);

pub fn host_name(written: &str) -> Result<String, &'static str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    if written.is_empty() || !written.chars().all(is_plain) {
        return Err("write a name such as desk.example.org, without a scheme, port or wildcard");
    }
    Ok(written.into())
}

impl Hosts {
    pub fn guard(self, routes: Router) -> Router {
        routes.layer(from_fn_with_state(self, refuse_strangers))
    }

    fn lists(&self, name: &str) -> bool {
        self.0.iter().any(|listed| listed.eq_ignore_ascii_case(name))
    }

    fn check(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        let is_ours = |name: &str| {
            name.eq_ignore_ascii_case("localhost")
                || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                || self.lists(name)
        };
        let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let host = host
            .filter(|host| is_ours(host.host()))
            .ok_or("the server is not known by that Host; start it with --allow-host NAME\n")?;
        // A proxy in front may have put another name in Host.
        let is_own_page = |origin: &HeaderValue| {
            let page = Uri::try_from(origin.as_bytes()).ok().filter(|page| page.scheme().is_some());
            page.as_ref()
                .and_then(Uri::authority)
                .is_some_and(|page| *page == host || self.lists(page.host()))
        };
        if headers.get_all(ORIGIN).iter().all(is_own_page) {
            Ok(())
        } else {
            Err("pages of that Origin may not use this server\n")
        }
    }
}

async fn refuse_strangers(State(hosts): State<Hosts>, request: Request, next: Next) -> Response {
    match hosts.check(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(host: &str, origin: Option<&str>) -> bool {
        let headers = [(HOST, host)].into_iter().chain(origin.map(|origin| (ORIGIN, origin)));
        let headers = headers.map(|(name, value)| (name, value.parse().unwrap())).collect();
        Hosts(["desk.example".into()].into()).check(&headers).is_ok()
    }

    #[test]
    fn a_host_is_an_address_or_a_known_name() {
        for host in ["localhost:8765", "127.0.0.1:1", "[::1]:8765", "192.0.2.7", "DESK.example:443"] {
            assert!(accepts(host, None), "{host}");
        }
        for host in ["", "other.example", "localhost.other.example", "127.0.0.1.example", "x.desk.example"] {
            assert!(!accepts(host, None), "{host}");
        }
    }

    #[test]
    fn an_origin_is_the_server_itself() {
        for origin in ["http://localhost:8765", "https://desk.example"] {
            assert!(accepts("localhost:8765", Some(origin)), "{origin}");
        }
        for origin in ["null", "", "http://localhost:3000", "http://192.0.2.7:8765", "https://other.example"]
        {
            assert!(!accepts("localhost:8765", Some(origin)), "{origin}");
        }
    }
}
