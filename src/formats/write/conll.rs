//! `conll`: the 15 columns of open-SESAME (Swayamdipta et al., 2017), a block per target.

use std::io::{self, Write};

use super::harmless;
use crate::{Frame, Sentence};

pub(super) fn sentence(out: &mut dyn Write, number: u64, sentence: &Sentence) -> io::Result<()> {
    for frame in &sentence.frames {
        for (at, (token, form)) in sentence.tokens.iter().zip(sentence.words()).enumerate() {
            let (id, head) = (at + 1, token.head.map_or(0, |head| head + 1));
            let (unit, name) = if frame.target.tokens.contains(&at) { (&*frame.lu, &*frame.name) } else { ("", "") };
            let [form, lemma, pos, unit, name] = [form, &token.lemma, &token.pos, unit, name]
                .map(|text| harmless(if text.is_empty() { "_" } else { text }));
            let (place, role) = role(frame, at);
            write!(out, "{id}\t{form}\t_\t{lemma}\t{pos}\t{pos}\t{number}\t_\t_\t{head}\t_\t_\t")?;
            writeln!(out, "{unit}\t{name}\t{place}{}", harmless(role))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// A token's BIOS prefix, and the name of the element that it is in.
fn role(frame: &Frame, token: usize) -> (&'static str, &str) {
    match frame.elements.iter().find(|element| element.span.contains(&token)) {
        None => ("O", ""),
        Some(element) if element.span.len() == 1 => ("S-", &element.name),
        Some(element) if element.span.start == token => ("B-", &element.name),
        Some(element) => ("I-", &element.name),
    }
}
