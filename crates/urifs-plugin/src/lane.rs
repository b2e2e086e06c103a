//! A socket between the daemon and a library's process, which carries one call at a time.
//!
//! A frame is three little-endian 32-bit lengths, and then a method's name, a header and bytes of
//! those lengths. A descriptor may ride on its first byte.

use std::{
    io::{self, IoSlice, IoSliceMut},
    mem::MaybeUninit,
    os::{
        fd::{BorrowedFd, OwnedFd},
        unix::net::UnixStream,
    },
};

use rustix::{
    io::Errno,
    net::{
        RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
        SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
    },
};
use urifs_scheme::{Bytes, wire::Message};

/// The method of a frame that answers the one before.
pub const ANSWER: &str = "answer";
/// The method of a frame that says why a library cannot be loaded.
pub const UNLOADABLE: &str = "unloadable";
pub const LARGEST: usize = 1 << 30;
const ROOM: usize = rustix::cmsg_space!(ScmRights(1));
#[cfg(target_os = "linux")]
const RECEIVING: RecvFlags = RecvFlags::CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
const RECEIVING: RecvFlags = RecvFlags::empty();

pub struct Frame {
    pub method: String,
    pub message: Message,
    pub descriptor: Option<OwnedFd>,
}

/// Asked whenever the socket's time-out runs out. An error ends the wait.
pub type Patience<'a> = &'a dyn Fn() -> io::Result<()>;

pub fn endless() -> io::Result<()> {
    Ok(())
}

fn retry(
    patience: Patience,
    mut attempt: impl FnMut() -> rustix::io::Result<usize>,
) -> io::Result<usize> {
    loop {
        match attempt() {
            Err(Errno::AGAIN | Errno::INTR) => patience()?,
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            outcome => return Ok(outcome?),
        }
    }
}

fn too_large() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "a message of over 1 GiB")
}

pub fn send(
    socket: &UnixStream,
    method: &str,
    [header, bytes]: [&[u8]; 2],
    descriptor: Option<BorrowedFd>,
    patience: Patience,
) -> io::Result<()> {
    if header.len() + bytes.len() > LARGEST {
        return Err(too_large());
    }
    let lengths =
        [method.len(), header.len(), bytes.len()].map(|length| (length as u32).to_le_bytes());
    let mut slices = [lengths.as_flattened(), method.as_bytes(), header, bytes].map(IoSlice::new);
    let (mut slices, mut room, descriptors) =
        (&mut slices[..], [MaybeUninit::uninit(); ROOM], descriptor.as_slice());
    let mut extra = SendAncillaryBuffer::new(&mut room);
    if !descriptors.is_empty() {
        extra.push(SendAncillaryMessage::ScmRights(descriptors));
    }
    while !slices.is_empty() {
        let sent = retry(patience, || sendmsg(socket, slices, &mut extra, SendFlags::empty()))?;
        IoSlice::advance_slices(&mut slices, sent);
        extra.clear();
    }
    Ok(())
}

pub fn receive(socket: &UnixStream, patience: Patience) -> io::Result<Frame> {
    let (mut lengths, mut filled, mut descriptor) = ([[0; 4]; 3], 0, None);
    while filled < size_of_val(&lengths) {
        let mut room = [MaybeUninit::uninit(); ROOM];
        let (mut extra, rest) =
            (RecvAncillaryBuffer::new(&mut room), &mut lengths.as_flattened_mut()[filled..]);
        filled += retry(patience, || {
            recvmsg(socket, &mut [IoSliceMut::new(rest)], &mut extra, RECEIVING)
                .map(|received| received.bytes)
        })?;
        if let Some(RecvAncillaryMessage::ScmRights(mut descriptors)) = extra.drain().next() {
            descriptor = descriptors.next();
        }
    }
    let [method, header, bytes] = lengths.map(|length| u32::from_le_bytes(length) as usize);
    if method > 64 || header + bytes > LARGEST {
        return Err(too_large());
    }
    let mut all = Vec::with_capacity(method + header + bytes);
    while all.len() < method + header + bytes {
        retry(patience, || rustix::io::read(socket, rustix::buffer::spare_capacity(&mut all)))?;
    }
    let mut all = Bytes::from(all);
    let method = String::from_utf8_lossy(&all.split_to(method)).into();
    Ok(Frame { method, message: Message { header: all.split_to(header), bytes: all }, descriptor })
}
