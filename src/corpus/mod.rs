//! Reads a FrameNet release into its ontology and the standard split.

mod annotation;
mod definition;
mod frames;
mod record;
mod release;
mod split;
mod syntax;

use foldhash::{HashMap, HashSet};
use roxmltree::Node;

pub use annotation::Repairs;
pub use record::{AnnotatedElement, AnnotatedFrame, AnnotatedSentence, AnnotatedTarget};
pub use release::Release;
pub use syntax::with_syntax;

use crate::Result;
use crate::framenet::Ontology;
use annotation::{Annotator, Unit};
use split::Split;

/// All that training and scoring need from one release.
#[derive(Debug, Default)]
pub struct Corpus {
    /// The frames and their relations.
    pub ontology: Ontology,
    /// The annotated sentences of the training documents.
    pub train: Vec<AnnotatedSentence>,
    /// The annotated sentences of the development documents.
    pub dev: Vec<AnnotatedSentence>,
    /// The annotated sentences of the test documents.
    pub test: Vec<AnnotatedSentence>,
    /// The lexical units' example sentences, less any that is also in a document.
    pub exemplars: Vec<AnnotatedSentence>,
    /// The other sentences of the training documents.
    pub unannotated: Vec<AnnotatedSentence>,
    /// Every sentence of the development and test documents, without its frames.
    pub held_out: Vec<AnnotatedSentence>,
    /// What was wrong with the labels.
    pub repairs: Repairs,
    /// How many exemplar sentences were left out because a document has them too.
    pub repeated_exemplars: usize,
}

impl Corpus {
    /// Reads the release. `progress` is told how many of its files are done, and how many there are.
    pub fn read(release: &mut Release, mut progress: impl FnMut(usize, usize)) -> Result<Self> {
        let mut corpus = Self { ontology: frames::read_ontology(release)?, ..Self::default() };
        let (documents, units) = (release.files("fulltext")?, release.files("lu")?);
        let total = documents.len() + units.len();
        let mut full_text = HashSet::default();
        for (done, file) in documents.iter().enumerate() {
            release.parse(file, |root| corpus.add_document(release::stem(file), root, &mut full_text))?;
            progress(done + 1, total);
        }
        let mut positions = HashMap::default();
        for (done, file) in units.iter().enumerate() {
            release.parse(file, |root| corpus.add_exemplars(root, &full_text, &mut positions))?;
            progress(documents.len() + done + 1, total);
        }
        Ok(corpus)
    }

    fn add_document(&mut self, name: &str, root: Node, full_text: &mut HashSet<String>) -> Result<()> {
        let split = Split::of(name);
        let mut annotator =
            Annotator { ontology: &self.ontology, keep_unannotated: split == Split::Test, repairs: &mut self.repairs };
        for node in release::children(root, "sentence") {
            let mut sentence = annotator.sentence(node, None);
            if sentence.tokens.is_empty() {
                continue;
            }
            sentence.document = Some(name.to_owned());
            full_text.insert(normalised(release::child_text(node, "text")));
            if split != Split::Train {
                self.held_out.push(AnnotatedSentence { frames: Vec::new(), ..sentence.clone() });
            }
            match (split, sentence.frames.is_empty()) {
                (Split::Train, true) => self.unannotated.push(sentence),
                (Split::Train, false) => self.train.push(sentence),
                (Split::Dev, false) => self.dev.push(sentence),
                (Split::Test, false) => self.test.push(sentence),
                (Split::Dev | Split::Test, true) => {}
            }
        }
        Ok(())
    }

    /// `positions` finds the earlier record of a sentence that is an example of several units.
    fn add_exemplars(
        &mut self,
        root: Node,
        full_text: &HashSet<String>,
        positions: &mut HashMap<String, usize>,
    ) -> Result<()> {
        let unit = Unit { frame: release::attribute(root, "frame")?, name: release::attribute(root, "name")? };
        let mut annotator = Annotator { ontology: &self.ontology, keep_unannotated: false, repairs: &mut self.repairs };
        for node in release::children(root, "subCorpus").flat_map(|part| release::children(part, "sentence")) {
            if full_text.contains(&normalised(release::child_text(node, "text"))) {
                self.repeated_exemplars += 1;
                continue;
            }
            let mut sentence = annotator.sentence(node, Some(unit));
            let frames = std::mem::take(&mut sentence.frames);
            if frames.is_empty() {
                continue;
            }
            let position = *positions.entry(sentence.tokens.join(" ")).or_insert_with(|| {
                self.exemplars.push(sentence);
                self.exemplars.len() - 1
            });
            let known = &mut self.exemplars[position].frames;
            for frame in frames {
                if known.iter().any(|other| other.target == frame.target && other.name == frame.name) {
                    annotator.repairs.duplicates += 1;
                } else {
                    known.push(frame);
                }
            }
        }
        Ok(())
    }
}

/// A text's letters and digits in lower case, so that two tokenizations of it are equal.
fn normalised(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
