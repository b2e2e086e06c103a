//! What urifs' own commands add to the public HTTP API: a header that says who they are and how the
//! result is to be shown, and the events that such a result is made of.

use std::{path::PathBuf, sync::LazyLock, time::UNIX_EPOCH};

use bytes::{Buf, Bytes, BytesMut};
use hyper::{HeaderMap, StatusCode, header::HeaderValue};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use urifs_scheme::{Cause, Progress, Result};

use crate::{home::Home, view::View};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The [`urifs_api::Caller`], as JSON.
pub const CALLER: &str = "urifs-caller";
/// The [`Build`], in a header of its own because every release must be able to read it.
pub const BUILD: &str = "urifs-build";
/// The [`Client`], as JSON.
pub const CLIENT: &str = "urifs-client";
/// The type of a body of [`Event`]s.
pub const EVENTS: &str = "application/vnd.urifs.events";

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
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ending {
    pub exit: u8,
    pub stderr: String,
    /// The mimetype and base64 of an image that a model is to see.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<(String, String)>,
}

/// In a body it is a tag, a 32-bit length, and that many bytes: the output itself, or JSON.
pub enum Event {
    Output(Bytes),
    Progress(Progress),
    Ending(Ending),
}

impl Event {
    pub fn frame(self) -> [Bytes; 2] {
        let (tag, bytes) = match self {
            Self::Output(bytes) => (b'o', bytes),
            Self::Progress(progress) => {
                (b'p', serde_json::to_vec(&progress).unwrap_or_default().into())
            }
            Self::Ending(ending) => (b'e', serde_json::to_vec(&ending).unwrap_or_default().into()),
        };
        [[&[tag][..], &(bytes.len() as u32).to_le_bytes()].concat().into(), bytes]
    }
}

/// Takes a body apart as it arrives. Output is passed on at once and never copied.
#[derive(Default)]
pub struct Events {
    /// The start of an event, without any output.
    started: BytesMut,
    /// How much of the output that has started is still to come.
    output: usize,
}

impl Events {
    /// The next event that `data` completes, which is taken off it.
    pub fn next(&mut self, data: &mut Bytes) -> Option<Event> {
        loop {
            if self.output > 0 {
                let piece = data.split_to(self.output.min(data.len()));
                self.output -= piece.len();
                return (!piece.is_empty()).then_some(Event::Output(piece));
            }
            self.gather(5, data)?;
            let (tag, length) = (self.started[0], (&self.started[1..]).get_u32_le() as usize);
            if tag == b'o' {
                self.started.clear();
                self.output = length;
                continue;
            }
            self.gather(5 + length, data)?;
            let json = self.started.split().split_off(5);
            match tag {
                b'e' => return serde_json::from_slice(&json).ok().map(Event::Ending),
                _ => {
                    return Some(Event::Progress(
                        serde_json::from_slice(&json).unwrap_or_default(),
                    ));
                }
            }
        }
    }

    fn gather(&mut self, wanted: usize, data: &mut Bytes) -> Option<()> {
        self.started.extend_from_slice(
            &data.split_to(wanted.saturating_sub(self.started.len()).min(data.len())),
        );
        (self.started.len() >= wanted).then_some(())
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
