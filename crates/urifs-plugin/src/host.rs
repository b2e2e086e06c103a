//! The child process: loads one library, and passes frames to it through the C ABI.
//!
//! Its standard input is the control socket. The first frame there brings the library, and each
//! later one a new lane, which gets a thread. When that socket ends, so does the process.

#![allow(unsafe_code)]

use std::{
    ffi::{CStr, CString, c_char, c_int},
    fs::File,
    io,
    os::{
        fd::{AsFd, AsRawFd, IntoRawFd, OwnedFd},
        unix::net::UnixStream,
    },
    sync::{Arc, OnceLock},
    thread,
    time::Duration,
};

use rustix::net::{RecvFlags, recv};
use urifs_scheme::{
    Bytes, EntryPath,
    abi::{self, RawCall, RawMessage},
    wire::Message,
};

use crate::lane::{self, ANSWER, Frame, UNLOADABLE, endless};

/// How long a library's `close` may take.
pub(crate) const CLOSING: Duration = Duration::from_secs(2);
const CANCELLED: &str = r#"{"problem":{"cause":"cancelled","detail":"The call was cancelled."}}"#;

const TOO_LARGE: &str = r#"{"problem":{"cause":"too-large",
    "detail":"A library's message is at most 1 GiB; it must lend larger content."}}"#;

type Entrance = unsafe extern "C" fn(*mut RawCall);

struct Loader {
    file: OwnedFd,
    loaded: OnceLock<Result<Entrance, String>>,
}

/// `raw` is first, so the pointer that a library has to it is a pointer to all of this.
#[repr(C)]
struct Call<'a> {
    raw: RawCall,
    /// `None` while the library is being closed.
    lane: Option<&'a UnixStream>,
    answer: Option<Message>,
    reply: Message,
}

/// Serves the library that the parent sends, until the parent lets go.
pub fn host() -> io::Result<()> {
    let control = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // A library that reads its standard input must not take frames.
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::process::umask(rustix::fs::Mode::from_bits_truncate(0o077));
    let next = || {
        lane::receive(&control, &endless)?
            .descriptor
            .ok_or(io::Error::from(io::ErrorKind::InvalidData))
    };
    let loader = Arc::new(Loader { file: next()?, loaded: OnceLock::new() });
    while let Ok(lane) = next() {
        let loader = loader.clone();
        thread::Builder::new().stack_size(8 << 20).spawn(move || serve(&loader, &lane.into()))?;
    }
    let (closed, closing) = std::sync::mpsc::channel::<()>();
    if let Some(&Ok(entrance)) = loader.loaded.get() {
        let header =
            r#"{"authority":"","umask":63,"milliseconds_left":2000,"settings":{},"call":null}"#
                .into();
        let frame = Frame {
            method: "close".into(),
            message: Message { header, ..Message::default() },
            descriptor: None,
        };
        thread::spawn(move || drop((call(entrance, &frame, None), closed)));
        let _ = closing.recv_timeout(CLOSING);
    }
    Ok(())
}

impl Loader {
    /// Loads on a lane's thread, so that the process still ends if the library's start-up hangs.
    fn entrance(&self) -> &Result<Entrance, String> {
        self.loaded.get_or_init(|| {
            let why = |error: libloading::Error| {
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
            };
            let flags = libloading::os::unix::RTLD_NOW | libloading::os::unix::RTLD_LOCAL;
            // SAFETY: the user installed this library, which is trusting its code, and the header
            // gives the symbol this type. It is never unloaded, so the function stays valid.
            unsafe {
                let library = libloading::os::unix::Library::open(
                    Some(format!("/dev/fd/{}", self.file.as_raw_fd())),
                    flags,
                )
                .map_err(why)?;
                let entrance = *library.get::<Entrance>(abi::SYMBOL.as_bytes()).map_err(why)?;
                std::mem::forget(library);
                Ok(entrance)
            }
        })
    }
}

fn serve(loader: &Loader, lane: &UnixStream) -> io::Result<()> {
    loop {
        let frame = lane::receive(lane, &endless)?;
        match loader.entrance() {
            Ok(entrance) => {
                let Message { header, bytes } =
                    call(*entrance, &frame, Some(lane)).unwrap_or_default();
                let fits = header.len() + bytes.len() <= lane::LARGEST;
                lane::send(
                    lane,
                    ANSWER,
                    if fits { [&header, &bytes] } else { [TOO_LARGE.as_bytes(), b""] },
                    None,
                    &endless,
                )?;
            }
            Err(why) => lane::send(lane, UNLOADABLE, [why.as_bytes(), b""], None, &endless)?,
        }
    }
}

/// Gives the answer once the library has returned, so that a fault after it is this call's own.
fn call(entrance: Entrance, frame: &Frame, lane: Option<&UnixStream>) -> Option<Message> {
    #[derive(Default, serde::Deserialize)]
    struct Header {
        authority: String,
    }
    let text = |bytes: &[u8]| CString::new(bytes).unwrap_or_default();
    let header = &frame.message.header;
    let path = matches!(&*frame.method, "prepare" | "find").then(|| {
        let call =
            serde_json::from_slice::<urifs_scheme::wire::Call<urifs_scheme::Prepare>>(header);
        call.map_or_else(|_| EntryPath::top(), |call| call.call.path)
    });
    let authority =
        text(serde_json::from_slice::<Header>(header).unwrap_or_default().authority.as_bytes());
    let (method, path) =
        (text(frame.method.as_bytes()), text(path.as_ref().map_or(b"", EntryPath::as_bytes)));
    let raw = RawCall {
        size: size_of::<RawCall>(),
        method: method.as_ptr(),
        authority: authority.as_ptr(),
        path: path.as_ptr(),
        request: RawMessage::new(&frame.message, -1),
        answer,
        ask,
        is_cancelled,
    };
    let mut call = Call { raw, lane, answer: None, reply: Message::default() };
    // SAFETY: the call and all that it points to outlive this.
    unsafe { entrance((&raw mut call).cast()) };
    call.answer
}

unsafe extern "C" fn answer(
    call: *mut RawCall,
    header: *const u8,
    header_length: usize,
    bytes: *const u8,
    bytes_length: usize,
) {
    // SAFETY: by the header's contract, this is our `Call`, used by one thread, and the buffers are valid.
    let (call, parts) = unsafe {
        (
            &mut *call.cast::<Call>(),
            [abi::slice(header, header_length), abi::slice(bytes, bytes_length)],
        )
    };
    let [header, bytes] = parts.map(Bytes::copy_from_slice);
    call.answer.get_or_insert(Message { header, bytes });
}

unsafe extern "C" fn ask(
    call: *mut RawCall,
    method: *const c_char,
    header: *const u8,
    header_length: usize,
    bytes: *const u8,
    bytes_length: usize,
) -> RawMessage {
    // SAFETY: as in `answer`; and `method` is a C string.
    let (call, method, parts) = unsafe {
        (
            &mut *call.cast::<Call>(),
            CStr::from_ptr(method).to_string_lossy(),
            [abi::slice(header, header_length), abi::slice(bytes, bytes_length)],
        )
    };
    let reply = call.lane.filter(|_| call.answer.is_none() && method != ANSWER).and_then(|lane| {
        lane::send(lane, &method, parts, None, &endless)
            .and_then(|()| lane::receive(lane, &endless))
            .ok()
    });
    let cancelled = || (Message { header: CANCELLED.into(), ..Message::default() }, None);
    let (message, descriptor) =
        reply.map_or_else(cancelled, |frame| (frame.message, frame.descriptor));
    call.reply = message;
    RawMessage::new(&call.reply, descriptor.map_or(-1, IntoRawFd::into_raw_fd))
}

/// The daemon cancels a call by shutting its side of the lane.
unsafe extern "C" fn is_cancelled(call: *mut RawCall) -> c_int {
    // SAFETY: as in `answer`.
    let call = unsafe { &*call.cast::<Call>() };
    let waits = |lane| {
        recv(lane, &mut [0], RecvFlags::PEEK | RecvFlags::DONTWAIT) == Err(rustix::io::Errno::AGAIN)
    };
    call.lane.is_some_and(|lane| !waits(lane)).into()
}
