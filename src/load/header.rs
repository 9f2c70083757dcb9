//! What a model file's metadata says of the whole: its version, its architecture, its card and its checksum.

use super::layers::number_setting;
use super::tensors::Tensors;
use crate::{Error, Result};

/// The newest version of the format that this release reads, and the one that it writes.
pub(super) const FORMAT_VERSION: usize = 2;

pub(super) struct Header {
    pub version: usize,
    pub kind: Kind,
    pub card: serde_json::Value,
}

/// The metadata `architecture`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    FrontEnd,
    Kid,
    KidBert,
    SegRnn,
}

impl Kind {
    /// What the names of the frame parser's tensors start with.
    pub fn prefix(self) -> &'static str {
        if self == Self::SegRnn { "segrnn" } else { "kid" }
    }
}

impl Header {
    pub fn read(file: &Tensors<'_>) -> Result<Self> {
        if file.setting("format") != Some("kid-infer") {
            return Err(Error::Model("it is a safetensors file, but not a kid-infer model".into()));
        }
        let version = number_setting(file, "format_version")?;
        if version > FORMAT_VERSION {
            return Err(Error::Model(format!(
                "it has format version {version}, and this release reads up to {FORMAT_VERSION}; upgrade kid-infer"
            )));
        }
        let kind = match file.setting("architecture").unwrap_or_default() {
            "front-end" => Kind::FrontEnd,
            "kid" => Kind::Kid,
            "kid-bert" => Kind::KidBert,
            "segrnn" => Kind::SegRnn,
            other => {
                let problem = format!("this release does not know the architecture {other:?}; upgrade kid-infer");
                return Err(Error::Model(problem));
            }
        };
        let card = serde_json::from_str(file.setting("card").unwrap_or("{}"))
            .map_err(|error| Error::Model(format!("its card is not JSON: {error}")))?;
        Ok(Self { version, kind, card })
    }

    /// Refuses a file whose tensors are not those that were written. Version 1 has no checksum.
    pub fn check_sum(&self, file: &Tensors<'_>) -> Result<()> {
        if self.version < 2 {
            return Ok(());
        }
        let stated = file.setting("checksum").ok_or_else(|| Error::Model("its metadata has no \"checksum\"".into()))?;
        let tensors = file.all();
        let found = checksum(tensors.iter().map(|(name, tensor)| (name.as_str(), &*tensor.bytes)));
        if found != stated {
            let problem = format!("it is damaged: its checksum is {found}, and should be {stated:?}; fetch it again");
            return Err(Error::Model(problem));
        }
        Ok(())
    }
}

/// The CRC-32 of each tensor's name and then its data. The names must ascend.
pub(super) fn checksum<'a>(tensors: impl Iterator<Item = (&'a str, &'a [u8])>) -> String {
    let mut crc = crc32fast::Hasher::new();
    for (name, bytes) in tensors {
        crc.update(name.as_bytes());
        crc.update(bytes);
    }
    format!("{:08x}", crc.finalize())
}
