//! Gold frames and predictions in open-SESAME's columns. The format has a block per target and leaves out sentences
//! that have none, so predictions are paired with the gold sentences by their words, not by position.

use super::filled_lines;
use crate::corpus::{AnnotatedElement, AnnotatedFrame, AnnotatedSentence};
use crate::formats::write::harmless;

const COLUMNS: usize = 15;
const FORM: usize = 1;
const SENTENCE: usize = 6;
const UNIT: usize = 12;
const FRAME: usize = 13;
const ROLE: usize = 14;
/// What open-SESAME prints for a word that it does not know. It prints all others in lower case.
const UNKNOWN_WORD: &str = "UNK";

/// A line's number, and its fields.
type TokenLine<'a> = (usize, [&'a str; COLUMNS]);

/// The number of a line, and what is wrong with it.
type Fault = (usize, String);

pub(super) fn is_conll(text: &str) -> bool {
    token_lines(text).next().is_some_and(|(_, line)| line.starts_with("1\t"))
}

/// Each sentence, with the number of its first line.
pub(super) fn read_gold(text: &str) -> Result<Vec<(usize, AnnotatedSentence)>, Fault> {
    let rows = token_lines(text).map(row).collect::<Result<Vec<_>, _>>()?;
    let blocks: Vec<&[TokenLine]> = rows.chunk_by(|_, (_, next)| next[0] != "1").collect();
    let same_sentence =
        |a: &&[TokenLine], b: &&[TokenLine]| a[0].1[SENTENCE] == b[0].1[SENTENCE] && forms(a).eq(forms(b));
    let sentence = |blocks: &[&[TokenLine]]| {
        let mut frames = blocks.iter().map(|block| frame(block)).collect::<Result<Vec<_>, _>>()?;
        frames.retain(|frame| !frame.target.tokens.is_empty());
        let tokens = forms(blocks[0]).map(str::to_owned).collect();
        Ok((blocks[0][0].0, AnnotatedSentence { tokens, frames, ..AnnotatedSentence::default() }))
    };
    blocks.chunk_by(same_sentence).map(sentence).collect()
}

/// A prediction for each gold sentence.
pub(super) fn read_predictions(text: &str, gold: &[AnnotatedSentence]) -> Result<Vec<AnnotatedSentence>, Fault> {
    let mut predictions = vec![None; gold.len()];
    let mut next = 0;
    for (number, sentence) in read_gold(text)? {
        let fits = |&at: &usize| predictions[at].is_none() && same_words(&sentence.tokens, &gold[at].tokens);
        let Some(at) = (next..gold.len()).chain(0..next).find(fits) else {
            return Err((number, "the tokens of this sentence differ from those of every gold one".into()));
        };
        predictions[at] = Some(sentence);
        next = at + 1;
    }
    Ok(predictions.into_iter().map(Option::unwrap_or_default).collect())
}

fn token_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    filled_lines(text).filter(|(_, line)| !line.starts_with('#'))
}

fn row((number, line): (usize, &str)) -> Result<TokenLine<'_>, Fault> {
    let fields = <[&str; COLUMNS]>::try_from(line.trim_end().split('\t').collect::<Vec<_>>());
    let fields = fields.map_err(|found| (number, format!("expected {COLUMNS} columns; found {}", found.len())))?;
    Ok((number, fields))
}

fn forms<'a>(block: &[TokenLine<'a>]) -> impl Iterator<Item = &'a str> {
    block.iter().map(|(_, fields)| fields[FORM])
}

fn same_words(forms: &[String], tokens: &[String]) -> bool {
    let same = |(form, token): (&String, &String)| {
        form == UNKNOWN_WORD || form.to_lowercase() == harmless(token).to_lowercase()
    };
    forms.len() == tokens.len() && forms.iter().zip(tokens).all(same)
}

fn frame(block: &[TokenLine]) -> Result<AnnotatedFrame, Fault> {
    let mut frame = AnnotatedFrame::default();
    for (at, &(number, fields)) in block.iter().enumerate() {
        if fields[FRAME] != "_" {
            fields[FRAME].clone_into(&mut frame.name);
            frame.lu = Some(fields[UNIT].to_owned()).filter(|unit| unit != "_");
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
