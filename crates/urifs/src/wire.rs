//! What urifs' own commands add to the public HTTP API: a header that says who they are and how the
//! result is to be shown, and the fields that end such a result.

use std::{path::PathBuf, sync::LazyLock, time::UNIX_EPOCH};

use base64::{Engine, prelude::BASE64_STANDARD};
use hyper::{HeaderMap, StatusCode, header::HeaderValue};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use urifs_scheme::{Cause, Result};

use crate::{home::Home, view::View};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The [`urifs_api::Caller`], as JSON.
pub const CALLER: &str = "urifs-caller";
/// The [`Build`], in a header of its own because every release must be able to read it.
pub const BUILD: &str = "urifs-build";
/// The [`Client`], as JSON.
pub const CLIENT: &str = "urifs-client";
const EXIT: &str = "urifs-exit";
const STDERR: &str = "urifs-stderr";
/// The value of `Trailer` in a streamed result.
pub const TRAILERS: &str = "urifs-exit, urifs-stderr";
/// hyper allows 16 KiB of trailers.
const LONGEST_STDERR: usize = 10 << 10;

/// The daemon is older than the command, has not run the request, and is leaving.
pub const REPLACE_ME: StatusCode = StatusCode::SERVICE_UNAVAILABLE;
/// The daemon cannot act for this command, which must run the engine itself.
pub const DO_IT_YOURSELF: StatusCode = StatusCode::MISDIRECTED_REQUEST;

/// Orders binaries: by version, and within one version by when they were built.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
pub struct Build(Vec<u64>, u64);

/// This binary's path and build, as they were before any upgrade replaced the file.
pub static THIS: LazyLock<(Option<PathBuf>, Build)> = LazyLock::new(|| {
    let path = std::env::current_exe().ok();
    let built = path
        .as_ref()
        .and_then(|path| path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok());
    let version = VERSION.split(['.', '-']).map_while(|number| number.parse().ok()).collect();
    (path, Build(version, built.unwrap_or_default().as_secs()))
});

#[derive(Debug, Serialize, Deserialize)]
pub struct Client {
    pub home: Home,
    pub sandbox: String,
    pub view: View,
}

/// How a command ends, after what it printed on standard output.
#[derive(Debug, Default)]
pub struct Ending {
    pub exit: u8,
    pub stderr: String,
}

impl Ending {
    pub fn fields(&self) -> HeaderMap {
        let mut fields = HeaderMap::new();
        fields.insert(EXIT, u16::from(self.exit).into());
        let stderr = BASE64_STANDARD.encode(&*urifs_api::clip(&self.stderr, 0, LONGEST_STDERR));
        fields.extend(
            HeaderValue::try_from(stderr)
                .ok()
                .map(|value| (hyper::header::HeaderName::from_static(STDERR), value)),
        );
        fields
    }

    pub fn from_fields(fields: &HeaderMap) -> Option<Self> {
        let stderr = String::from_utf8(BASE64_STANDARD.decode(fields.get(STDERR)?).ok()?).ok()?;
        Some(Self { exit: fields.get(EXIT)?.to_str().ok()?.parse().ok()?, stderr })
    }
}

pub fn to_header(value: &impl Serialize) -> Result<HeaderValue> {
    // DEL is the one character that JSON leaves as it is and a header cannot hold.
    let json = serde_json::to_string(value).map(|json| json.replace('\x7F', "\\u007f"));
    let header = json.ok().and_then(|json| HeaderValue::from_bytes(json.as_bytes()).ok());
    header.ok_or_else(|| Cause::Failed.because("The caller cannot be put into a header."))
}

pub fn from_header<T: DeserializeOwned>(headers: &HeaderMap, name: &str) -> Result<Option<T>> {
    let value = headers.get(name).map(|value| serde_json::from_slice(value.as_bytes())).transpose();
    value.map_err(|error| {
        Cause::BadRequest.because(format!("The header `{name}` is not valid: {error}."))
    })
}
