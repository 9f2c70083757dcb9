//! The XML files of a FrameNet release, in a folder or a zip archive.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use roxmltree::{Document, Node};
use zip::ZipArchive;

use crate::{Error, Result};

/// The file that marks a release's top folder.
pub(super) const RELATIONS: &str = "frRelation.xml";

/// An open FrameNet release. Its files are named from its top folder, as in `frame/Motion.xml`.
#[derive(Debug)]
pub struct Release {
    path: PathBuf,
    /// For a zip file: the archive, and the top folder's place in it.
    zip: Option<(ZipArchive<BufReader<File>>, String)>,
}

impl Release {
    /// Opens a release's folder, or a zip archive that holds one.
    pub fn open(path: &Path) -> Result<Self> {
        let refuse = |cause: &dyn Display| {
            Error::Input(format!(
                "{} is not a FrameNet release: {cause}; name the folder or zip file that holds {RELATIONS}, frame, \
                 fulltext and lu",
                path.display()
            ))
        };
        let no_relations = || refuse(&format_args!("it has no {RELATIONS}"));
        if path.is_dir() {
            let found = path.join(RELATIONS).is_file();
            return found.then(|| Self { path: path.to_owned(), zip: None }).ok_or_else(no_relations);
        }
        let file = File::open(path).map_err(|cause| refuse(&cause))?;
        let archive = ZipArchive::new(BufReader::new(file)).map_err(|cause| refuse(&cause))?;
        let top = archive
            .file_names()
            .filter_map(|name| name.strip_suffix(RELATIONS))
            .filter(|top| top.is_empty() || top.ends_with('/'))
            .min_by_key(|top| top.len())
            .ok_or_else(no_relations)?
            .to_owned();
        Ok(Self { path: path.to_owned(), zip: Some((archive, top)) })
    }

    /// The XML files of a folder, sorted. A folder that has none is an error.
    pub(super) fn files(&self, folder: &str) -> Result<Vec<String>> {
        let mut names: Vec<String> = match &self.zip {
            Some((archive, top)) => {
                let prefix = format!("{top}{folder}/");
                archive.file_names().filter_map(|name| name.strip_prefix(&prefix)).map(str::to_owned).collect()
            }
            None => fs::read_dir(self.path.join(folder))
                .and_then(|list| list.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect())
                .map_err(|cause| self.error(folder, cause))?,
        };
        names.retain(|name| name.ends_with(".xml") && !name.starts_with('.') && !name.contains('/'));
        if names.is_empty() {
            return Err(self.error(folder, "it has no XML files"));
        }
        names.sort_unstable_by(|a, b| stem(a).cmp(stem(b)));
        Ok(names.iter().map(|name| format!("{folder}/{name}")).collect())
    }

    /// Gives a file's root element to `visit`. Any error names the file.
    pub(super) fn parse<T>(&mut self, file: &str, visit: impl FnOnce(Node) -> Result<T>) -> Result<T> {
        let text = match &mut self.zip {
            Some((archive, top)) => {
                archive.by_name(&format!("{top}{file}")).map_err(io::Error::from).and_then(io::read_to_string)
            }
            None => fs::read_to_string(self.path.join(file)),
        };
        let text = text.map_err(|cause| self.error(file, cause))?;
        let document = Document::parse(&text).map_err(|cause| self.error(file, cause))?;
        visit(document.root_element()).map_err(|cause| self.error(file, cause))
    }

    fn error(&self, file: &str, cause: impl Display) -> Error {
        Error::Input(format!("cannot read {}: {cause}", self.path.join(file).display()))
    }
}

/// A file's name without its folder and extension.
pub(super) fn stem(file: &str) -> &str {
    file.rsplit('/').next().unwrap_or(file).trim_end_matches(".xml")
}

pub(super) fn children<'a, 'x>(node: Node<'a, 'x>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.tag_name().name() == tag)
}

/// The text of the first child with this tag, or nothing.
pub(super) fn child_text<'a>(node: Node<'a, '_>, tag: &'static str) -> &'a str {
    children(node, tag).next().and_then(|child| child.text()).unwrap_or_default()
}

pub(super) fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Result<&'a str> {
    node.attribute(name).ok_or_else(|| Error::Input(format!("a <{}> has no {name}", node.tag_name().name())))
}
