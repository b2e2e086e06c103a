//! A handler's ways out. Each needs both the manifest's declaration and the caller's own right.

use std::{
    io,
    net::{TcpStream, ToSocketAddrs},
    time::{Duration, Instant},
};

use urifs_policy::{Follow, real_path};
use urifs_scheme::{Access, Cause, Channel, EntryPath, Need, Place, Problem, Result};

use super::Bound;
use crate::entries::mimetype;

/// How deep schemes may open each other's entries, which also ends a scheme that opens its own.
const DEEPEST: u8 = 8;

fn names_host(pattern: &str, host: &str, port: u16) -> bool {
    pattern.eq_ignore_ascii_case(host) || pattern.eq_ignore_ascii_case(&format!("{host}:{port}"))
}

impl Bound<'_> {
    fn undeclared(&self, what: impl std::fmt::Display) -> Problem {
        Cause::Permission.because(format!(
            "The manifest of `{}` does not declare {what} among its `capabilities`.",
            self.scheme.manifest.name
        ))
    }

    fn check_folder(&self, path: &EntryPath, access: Access) -> Result<()> {
        let (caller, capabilities) = (self.session.caller(), &self.scheme.manifest.capabilities);
        let holds = |Need { name, .. }: &Need| {
            let folder = match name.strip_prefix('~') {
                Some(rest) => EntryPath::new(caller.variables.get("HOME")?).join(rest),
                None if name.starts_with('/') => EntryPath::new(name),
                None => caller.base()?.join(name),
            };
            path.below(&real_path(folder.as_bytes(), Follow::All, caller.pid)?).map(drop)
        };
        let readable = capabilities.folders.iter().filter(|_| access == Access::Read);
        match self.scheme.is_local()
            || capabilities
                .writable_folders
                .iter()
                .chain(readable)
                .any(|need| holds(need).is_some())
        {
            true => Ok(()),
            false => Err(self.undeclared(format_args!(
                "that access to the folder of {}",
                path.as_path().display()
            ))),
        }
    }

    pub(super) fn open_uri(&self, uri: &str) -> Result<Channel> {
        if self.session.depth == DEEPEST {
            return Err(Cause::TooLarge.because(format!(
                "Schemes open each other's entries more than {DEEPEST} deep here."
            )));
        }
        let mut session = self.session.clone();
        session.depth += 1;
        let target = session.source(uri, Follow::All)?;
        let declared = |need: &Need| target.manifest().prefixes().any(|prefix| prefix == need.name);
        if target.scheme.is_local() {
            self.check_folder(&target.real.path, Access::Read)?;
        } else if !self.scheme.manifest.capabilities.schemes.iter().any(declared) {
            return Err(self.undeclared(format_args!("the scheme `{}`", target.manifest().name)));
        }
        let entry = session.require(&target)?;
        let channel = session.channel(&target, &entry)?;
        Ok(Channel {
            mimetype: Some(mimetype(target.manifest(), &target.shown.path, &channel).into()),
            ..channel
        })
    }

    pub(super) fn open_place(&self, path: &EntryPath, access: Access) -> Result<Place> {
        self.check_folder(path, access)?;
        self.session.policy.place(path, access)
    }

    pub(super) fn connect(&self, host: &str, port: u16) -> Result<TcpStream> {
        let caller = self.session.caller();
        if !self
            .scheme
            .manifest
            .capabilities
            .hosts
            .iter()
            .any(|need| need.name == "*" || names_host(&need.name, host, port))
        {
            return Err(self.undeclared(format_args!("the host {host}:{port}")));
        } else if caller.is_model()
            && !caller.hosts.iter().any(|allowed| names_host(allowed, host, port))
        {
            return Err(Cause::Secret.because(format!(
                "A model reaches {host}:{port} only if `urifs mcp` has `--allow-host \
                 {host}:{port}`."
            )));
        }
        let connect = || {
            let left = || {
                self.deadline
                    .saturating_duration_since(Instant::now())
                    .max(Duration::from_millis(1))
            };
            let mut addresses = (host.trim_matches(['[', ']']), port).to_socket_addrs()?;
            let mut outcome = Err(io::ErrorKind::HostUnreachable.into());
            while let Some(address) = addresses.next().filter(|_| outcome.is_err()) {
                outcome = TcpStream::connect_timeout(&address, left());
            }
            outcome
        };
        connect().map_err(|error| Problem::io(format_args!("connect to {host}:{port}"), error))
    }
}
