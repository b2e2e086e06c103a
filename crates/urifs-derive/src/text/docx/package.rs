//! The zip archive around a Word document, and the relations between its parts.

use std::{
    collections::HashMap,
    io::{BufReader, Read},
};

use urifs_text::Text;
use zip::{ZipArchive, result::ZipError};

use super::xml::{self, Token};
use crate::{Error, Stop, text::watched::Watched};

/// The most that all parts together may inflate to, whatever sizes the archive declares.
pub const MAX_INFLATED: usize = 256 << 20;
const OLE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

pub struct Package<'a> {
    archive: ZipArchive<BufReader<Watched<'a>>>,
    inflated: usize,
    stop: Stop<'a>,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8], stop: Stop<'a>) -> Result<Self, Error> {
        if bytes.starts_with(OLE) {
            // Word wraps an encrypted document in the container of its old format.
            let stream: Vec<u8> =
                "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
            return Err(Error::Damaged(match memchr::memmem::find(bytes, &stream) {
                Some(_) => "it is encrypted with a password".into(),
                None => "it is in the legacy .doc format".into(),
            }));
        }
        let archive = ZipArchive::new(Watched::buffered(bytes, stop)).map_err(|error| {
            Error::damaged_or_stopped(format!("it is not a whole zip archive ({error})"), stop)
        })?;
        Ok(Self { archive, inflated: 0, stop })
    }

    /// Hands each token of a part to `take`, and gives the name of its root if there is such a part.
    pub fn walk(&mut self, part: &str, take: impl FnMut(Token)) -> Result<Option<String>, Error> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::damaged_or_stopped(
                format!("its part {part} cannot be read ({cause})"),
                self.stop,
            )
        };
        let file = match self.archive.by_name(part) {
            Err(ZipError::FileNotFound) => return Ok(None),
            file => file.map_err(|error| damaged(&error))?,
        };
        let (mut bytes, room) = (Vec::new(), MAX_INFLATED.saturating_sub(self.inflated) as u64);
        self.inflated +=
            file.take(room + 1).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
        if self.inflated > MAX_INFLATED {
            return Err(Error::TooLarge(format!("it unpacks to over {} MiB", MAX_INFLATED >> 20)));
        }
        let text = Text::decode(&bytes, None).ok_or_else(|| damaged(&"it is not text"))?;
        xml::walk(part, text.as_str(), self.stop, take)
    }

    /// The relations of a part, or of the package if `part` is empty.
    pub fn relations(&mut self, part: &str) -> Result<Relations, Error> {
        let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let mut relations = Relations { folder: folder.into(), ..Relations::default() };
        self.walk(&format!("{folder}_rels/{name}.rels"), |token| {
            if let Token::Open("Relationship", attributes) = token
                && let [Some(id), Some(kind), Some(target)] =
                    ["Id", "Type", "Target"].map(|name| attributes.get(name))
            {
                // The strict form has other URIs for the kinds, with the same last segments.
                let kind = kind.rsplit('/').next().unwrap_or_default();
                relations.kinds.push((kind.into(), id.to_string()));
                relations.targets.insert(id.into(), target.into());
            }
        })?;
        Ok(relations)
    }
}

#[derive(Default)]
pub struct Relations {
    folder: String,
    /// The kind and the id of each relation, in order.
    kinds: Vec<(String, String)>,
    targets: HashMap<String, String>,
}

impl Relations {
    pub fn target(&self, id: &str) -> Option<&str> {
        self.targets.get(id).map(String::as_str)
    }

    /// The names in the archive of the related parts of one kind.
    pub fn parts(&self, kind: &str) -> impl Iterator<Item = String> {
        let ids = self.kinds.iter().filter(move |(found, _)| found == kind);
        ids.filter_map(|(_, id)| self.target(id)).map(|target| {
            let folder = if target.starts_with('/') { "" } else { &self.folder };
            let mut path = Vec::new();
            for segment in folder.split('/').chain(target.split('/')) {
                match segment {
                    "" | "." => {}
                    ".." => _ = path.pop(),
                    _ => path.push(segment),
                }
            }
            path.join("/")
        })
    }
}
