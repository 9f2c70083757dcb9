//! Predictions in open-SESAME's columns. The format has a block per target and leaves out sentences that have none,
//! so sentences are paired with the gold ones by their words, not by position.

use super::filled_lines;
use crate::corpus::{AnnotatedElement, AnnotatedFrame, AnnotatedSentence};
use crate::formats::write::harmless;

const COLUMNS: usize = 15;
const FORM: usize = 1;
const SENTENCE: usize = 6;
const FRAME: usize = 13;
const ROLE: usize = 14;
/// What open-SESAME prints for a word that it does not know. It prints all others in lower case.
const UNKNOWN_WORD: &str = "UNK";

/// A line's number, and its fields.
type Row<'a> = (usize, [&'a str; COLUMNS]);

/// A prediction for each gold sentence, or the number of a line and its fault.
pub(super) fn read(text: &str, gold: &[AnnotatedSentence]) -> Result<Vec<AnnotatedSentence>, (usize, String)> {
    let rows = filled_lines(text).map(row).collect::<Result<Vec<_>, _>>()?;
    let blocks: Vec<&[Row]> = rows.chunk_by(|_, (_, next)| next[0] != "1").collect();
    let same_sentence = |a: &&[Row], b: &&[Row]| a[0].1[SENTENCE] == b[0].1[SENTENCE] && forms(a).eq(forms(b));

    let mut predictions = vec![None; gold.len()];
    let mut next = 0;
    for blocks in blocks.chunk_by(same_sentence) {
        let fits = |&at: &usize| predictions[at].is_none() && same_words(blocks[0], &gold[at].tokens);
        let Some(at) = (next..gold.len()).chain(0..next).find(fits) else {
            return Err((blocks[0][0].0, "the tokens of this sentence differ from those of every gold one".into()));
        };
        let mut frames = blocks.iter().map(|block| frame(block)).collect::<Result<Vec<_>, _>>()?;
        frames.retain(|frame| !frame.target.tokens.is_empty());
        predictions[at] = Some(AnnotatedSentence { frames, ..AnnotatedSentence::default() });
        next = at + 1;
    }
    Ok(predictions.into_iter().map(Option::unwrap_or_default).collect())
}

fn row((number, line): (usize, &str)) -> Result<Row<'_>, (usize, String)> {
    let fields = <[&str; COLUMNS]>::try_from(line.trim_end().split('\t').collect::<Vec<_>>());
    let fields = fields.map_err(|found| (number, format!("expected {COLUMNS} columns; found {}", found.len())))?;
    Ok((number, fields))
}

fn forms<'a>(block: &[Row<'a>]) -> impl Iterator<Item = &'a str> {
    block.iter().map(|(_, fields)| fields[FORM])
}

fn same_words(block: &[Row], tokens: &[String]) -> bool {
    let same =
        |(form, token): (&str, &String)| form == UNKNOWN_WORD || form.to_lowercase() == harmless(token).to_lowercase();
    block.len() == tokens.len() && forms(block).zip(tokens).all(same)
}

fn frame(block: &[Row]) -> Result<AnnotatedFrame, (usize, String)> {
    let mut frame = AnnotatedFrame::default();
    for (at, &(number, fields)) in block.iter().enumerate() {
        if fields[FRAME] != "_" {
            fields[FRAME].clone_into(&mut frame.name);
            frame.target.tokens.push(at);
        }
        match (fields[ROLE].split_once('-'), frame.elements.last_mut()) {
            (Some(("I", name)), Some(open)) if open.name == name && open.span.1 == at => open.span.1 += 1,
            (Some(("B" | "I" | "S", name)), _) => {
                frame.elements.push(AnnotatedElement { name: name.to_owned(), score: None, span: (at, at + 1) });
            }
            _ if fields[ROLE] == "O" => {}
            _ => return Err((number, format!("a role is O, or starts with B-, I- or S-; found {:?}", fields[ROLE]))),
        }
    }
    Ok(frame)
}
