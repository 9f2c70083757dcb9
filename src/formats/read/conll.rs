//! The two formats with a token on each line: CoNLL-U, and open-SESAME's CoNLL.

use serde_json::value::RawValue;

use super::scanner::Scanner;
use super::{MAX_RECORD_BYTES, ReadError, Sink, to_json, too_large};
use crate::formats::record::{Given, Record};
use crate::input::check_length;
use crate::{Error, GivenTarget, Input, Result, Tokenized};

/// The columns that both formats have.
const ID: usize = 0;
const FORM: usize = 1;
/// CoNLL-U's.
const CONLLU_WIDTH: usize = 10;
const LEMMA: usize = 2;
const XPOS: usize = 4;
const HEAD: usize = 6;
const DEPREL: usize = 7;
/// open-SESAME's.
const SESAME_WIDTH: usize = 15;
const SENTENCE: usize = 6;
const UNIT: usize = 12;
const FRAME: usize = 13;

const PENN_TAGS: &str = "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH \
                         VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB ADD AFX GW HYPH NFP XX # $ '' `` , . : -LRB- -RRB-";

pub(super) fn read_conllu(scanner: &mut Scanner, sink: &mut Sink) -> Result<(), ReadError> {
    while let Some(block) = TokenBlock::read(scanner, CONLLU_WIDTH)? {
        sink.warnings(scanner)?;
        let input = block.tokenized().and_then(|tokenized| {
            let penn = |tags: &Vec<String>| tags.iter().all(|tag| PENN_TAGS.split(' ').any(|penn| penn == tag));
            let heads = sink.settings.conllu_heads.then(|| block.heads()).transpose()?;
            let (lemmas, pos) = (block.filled(LEMMA), block.filled(XPOS).filter(penn));
            Ok(Tokenized { lemmas, pos, heads, deprels: block.filled(DEPREL), tree: block.tree.clone(), ..tokenized })
        });
        put(block.sent_id.as_ref().map(to_json), block.line, input, sink)?;
    }
    Ok(())
}

/// CoNLL-X and CoNLL-U are often named `.conll` too. Their columns match, and they have no frames to give.
pub(super) fn read_conll(scanner: &mut Scanner, sink: &mut Sink) -> Result<(), ReadError> {
    const HEAD_BYTES: usize = 16 << 10;
    let head = String::from_utf8_lossy(scanner.peek(HEAD_BYTES));
    let first = head.split(['\r', '\n']).map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    if first.is_some_and(|line| cells(line).count() == CONLLU_WIDTH) && sink.settings.columns.given.is_none() {
        read_conllu(scanner, sink)
    } else {
        read_sesame(scanner, sink)
    }
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    // An editor may have turned the tabs into spaces.
    let separator = if line.contains('\t') { '\t' } else { ' ' };
    line.split(separator).filter(move |cell| separator == '\t' || !cell.is_empty())
}

/// A sentence has a block for each of its targets, and they make one record.
fn read_sesame(scanner: &mut Scanner, sink: &mut Sink) -> Result<(), ReadError> {
    let given = sink.settings.columns.given;
    let mut next = TokenBlock::read(scanner, SESAME_WIDTH);
    while let Some(first) = next? {
        let mut targets = Vec::from_iter(given.and_then(|given| first.target(given)));
        next = TokenBlock::read(scanner, SESAME_WIDTH);
        while let Some(block) = next.as_ref().ok().and_then(Option::as_ref).filter(|block| block.repeats(&first)) {
            targets.extend(given.and_then(|given| block.target(given)));
            next = TokenBlock::read(scanner, SESAME_WIDTH);
        }
        sink.warnings(scanner)?;
        let number = first.column(SENTENCE).next().and_then(|number| number.parse::<u64>().ok());
        let input = first.tokenized().map(|tokenized| Tokenized { targets: given.map(|_| targets), ..tokenized });
        put(number.as_ref().map(to_json), first.line, input, sink)?;
    }
    Ok(())
}

fn put(id: Option<Box<RawValue>>, line: u64, input: Result<Tokenized>, sink: &mut Sink) -> Result<(), ReadError> {
    let kept = vec![None; sink.settings.columns.keep.len()];
    sink.record(Record { id, kept, input: input.map(Input::Tokens) }, line, line)
}

/// The lines up to a blank one.
#[derive(Default)]
struct TokenBlock {
    line: u64,
    sent_id: Option<String>,
    tree: Option<String>,
    /// The columns of each token.
    rows: Vec<Vec<String>>,
    fault: Option<Error>,
}

impl TokenBlock {
    /// Comments with no tokens under them make no block.
    fn read(scanner: &mut Scanner, width: usize) -> Result<Option<Self>, ReadError> {
        let (mut block, mut size) = (Self::default(), 0);
        while let Some(line) = scanner.next_line()? {
            let text = line.text.trim_start_matches('\u{feff}').trim();
            if line.is_blank() {
                if block.is_empty() { continue } else { break }
            }
            block.line = if block.line == 0 { line.number } else { block.line };
            size += text.len();
            if let Some(comment) = text.strip_prefix('#') {
                match comment.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
                    Some(("sent_id", id)) => block.sent_id = Some(id.into()),
                    Some(("tree" | "constituency", tree)) => block.tree = Some(tree.into()),
                    _ => {}
                }
            } else if block.fault.is_none() {
                let oversize = line.oversize.is_some() || size > MAX_RECORD_BYTES;
                block.fault =
                    if oversize { Some(too_large("sentence")) } else { block.add(text, line.number, width).err() };
            }
        }
        Ok((!block.is_empty()).then_some(block))
    }

    fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.fault.is_none()
    }

    fn add(&mut self, text: &str, line: u64, width: usize) -> Result<()> {
        let count = cells(text).count();
        if count != width {
            let other = match count {
                CONLLU_WIDTH => "; for CoNLL-U, give --input-format conllu",
                SESAME_WIDTH => "; for open-SESAME's CoNLL, give --input-format conll",
                _ => "",
            };
            return Err(Error::Input(format!("line {line} has {count} columns, not {width}{other}")));
        }
        let row: Vec<_> = cells(text).map(|cell| cell.trim().to_owned()).collect();
        let expected = self.rows.len() + 1;
        match row[ID].parse::<usize>() {
            Ok(id) if id == expected => self.rows.push(row),
            // A range such as 3-4 repeats the words below it, and an empty node such as 8.1 is not in the text.
            Err(_) if row[ID].split_once(['-', '.']).is_some_and(|(id, _)| id.parse::<usize>().is_ok()) => {}
            _ => return Err(Error::Input(format!("line {line} should be token {expected}; is a blank line missing?"))),
        }
        check_length(self.rows.len())
    }

    fn column(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |row| row[column].as_str())
    }

    fn tokenized(&self) -> Result<Tokenized> {
        self.fault.clone().map_or_else(|| Ok(Tokenized::new(self.column(FORM))), Err)
    }

    /// A column, if every token has a value in it.
    fn filled(&self, column: usize) -> Option<Vec<String>> {
        let value = |row: &Vec<String>| (row[column] != "_" || row[FORM] == "_").then(|| row[column].clone());
        self.rows.iter().map(value).collect()
    }

    fn heads(&self) -> Result<Vec<Option<usize>>> {
        let head = |(token, head): (usize, &str)| match head.parse::<usize>() {
            Ok(head) => Ok(head.checked_sub(1)),
            Err(_) => Err(Error::Input(format!("token {} has no number in its HEAD column", token + 1))),
        };
        self.column(HEAD).enumerate().map(head).collect()
    }

    fn repeats(&self, other: &Self) -> bool {
        let sound = self.fault.is_none() && other.fault.is_none();
        sound && [FORM, SENTENCE].into_iter().all(|column| self.column(column).eq(other.column(column)))
    }

    fn target(&self, given: Given) -> Option<GivenTarget> {
        let marked = |row: &Vec<String>| row[UNIT] != "_" || row[FRAME] != "_";
        let first = self.rows.iter().find(|row| marked(row))?;
        let value = |column: usize| Some(first[column].clone()).filter(|value| value != "_");
        Some(GivenTarget {
            tokens: (0..self.rows.len()).filter(|&token| marked(&self.rows[token])).collect(),
            lu: value(UNIT),
            frame: value(FRAME).filter(|_| given == Given::Frames),
        })
    }
}
