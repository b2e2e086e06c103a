//! The C ABI of `spec/urifs_scheme.h`, which says who owns each buffer. It only ever grows at the end.

#![allow(missing_docs, unsafe_code)]

use std::ffi::{c_char, c_int};

use bytes::Bytes;

use crate::wire::Message;

/// The function that a library exports.
pub const SYMBOL: &str = "urifs_scheme_call";
/// The section that holds its manifest, a NUL, and its reference page.
pub const SECTION: &str = if cfg!(target_vendor = "apple") { "__urifs" } else { ".urifs" };

#[repr(C)]
#[derive(Clone, Copy)]
pub struct RawMessage {
    pub header: *const u8,
    pub header_length: usize,
    pub bytes: *const u8,
    pub bytes_length: usize,
    pub descriptor: c_int,
}

#[repr(C)]
pub struct RawCall {
    pub size: usize,
    pub method: *const c_char,
    pub authority: *const c_char,
    pub path: *const c_char,
    pub request: RawMessage,
    pub answer: unsafe extern "C" fn(*mut RawCall, *const u8, usize, *const u8, usize),
    pub ask: unsafe extern "C" fn(
        *mut RawCall,
        *const c_char,
        *const u8,
        usize,
        *const u8,
        usize,
    ) -> RawMessage,
    pub is_cancelled: unsafe extern "C" fn(*mut RawCall) -> c_int,
}

/// # Safety
/// `start` is null, or `length` bytes there stay valid and unchanged for `'a`.
pub unsafe fn slice<'a>(start: *const u8, length: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}

impl RawMessage {
    pub fn new(message: &Message, descriptor: c_int) -> Self {
        let Message { header, bytes } = message;
        Self {
            header: header.as_ptr(),
            header_length: header.len(),
            bytes: bytes.as_ptr(),
            bytes_length: bytes.len(),
            descriptor,
        }
    }

    /// # Safety
    /// Its two buffers are still valid.
    pub unsafe fn copy(self) -> Message {
        // SAFETY: the caller's promise.
        let (header, bytes) = unsafe {
            (slice(self.header, self.header_length), slice(self.bytes, self.bytes_length))
        };
        Message { header: Bytes::copy_from_slice(header), bytes: Bytes::copy_from_slice(bytes) }
    }
}

/// The bytes of a library's section. `N` is both lengths and two.
pub const fn section<const N: usize>(manifest: &str, documentation: &str) -> [u8; N] {
    let mut bytes = [0; N];
    let (first, second) = bytes.split_at_mut(manifest.len() + 1);
    first.split_at_mut(manifest.len()).0.copy_from_slice(manifest.as_bytes());
    second.split_at_mut(documentation.len()).0.copy_from_slice(documentation.as_bytes());
    bytes
}

/// Exports a [`Handler`](crate::Handler) as a dynamic library, from a crate of the type `cdylib`.
/// The manifest and the reference page are constant strings. The handler is made on first use.
///
/// ```
/// struct Stored;
///
/// impl urifs_scheme::Handler for Stored {}
///
/// urifs_scheme::export!("name = 'kept'\nversion = '1.0.0'\napi = '1.0'", "## Summary\nKeeps.", Stored);
/// ```
#[macro_export]
macro_rules! export {
    ($manifest:expr, $documentation:expr, $handler:expr $(,)?) => {
        #[allow(unsafe_code)]
        const _: () = {
            #[used]
            #[unsafe(no_mangle)]
            #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__urifs"))]
            #[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".urifs"))]
            static urifs_manifest: [u8; $manifest.len() + $documentation.len() + 2] =
                $crate::abi::section($manifest, $documentation);

            #[unsafe(no_mangle)]
            unsafe extern "C" fn urifs_scheme_call(call: *mut $crate::abi::RawCall) {
                static HANDLER: ::std::sync::OnceLock<Box<dyn $crate::Handler>> =
                    ::std::sync::OnceLock::new();
                // SAFETY: the host keeps the call valid until this returns.
                unsafe {
                    $crate::guest::serve(call, || &**HANDLER.get_or_init(|| Box::new($handler)))
                }
            }
        };
    };
}
