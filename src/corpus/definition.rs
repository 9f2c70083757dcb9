//! What we take from FrameNet's definitions, which are prose with loose markup of their own.

/// A frame's first two sentences.
pub(super) fn of_frame(markup: &str) -> String {
    opening(markup, 2, 300)
}

/// An element's first sentence.
pub(super) fn of_element(markup: &str) -> String {
    opening(markup, 1, 160)
}

/// So many sentences as plain text, or as much of them as fits in so many characters.
fn opening(markup: &str, sentences: usize, characters: usize) -> String {
    let text = plain(markup.split("<ex>").next().unwrap_or_default());
    let limit = text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at);
    let ends = text.match_indices('.').map(|(at, _)| at + 1).filter(|&end| ends_sentence(&text, end));
    match ends.take(sentences).take_while(|&end| end <= limit).last() {
        Some(end) => text[..end].to_owned(),
        None if limit == text.len() => text,
        None => format!("{}…", &text[..text[..limit].rfind(' ').unwrap_or(limit)]),
    }
}

fn ends_sentence(text: &str, end: usize) -> bool {
    let (before, after) = text.split_at(end);
    let abbreviated = ["e.g.", "i.e.", " vs.", " cf."].iter().any(|short| before.ends_with(short));
    after.is_empty()
        || (!abbreviated && after.strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_uppercase)))
}

/// Those of `names` that the definition mentions outside its examples, tagged with `<fen>` or not.
pub(super) fn mentions<'a>(markup: &str, names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut parts = markup.split("<ex>");
    let mut prose = parts.next().unwrap_or_default().to_owned();
    prose.extend(parts.filter_map(|part| part.find("</ex>").map(|end| &part[end..])));
    let words: Vec<&str> = prose.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').collect();
    let tagged: Vec<&str> = prose.split("<fen>").skip(1).filter_map(|rest| rest.split('<').next()).collect();
    names
        .filter(|name| words.contains(name) || tagged.iter().any(|tag| tag.trim().eq_ignore_ascii_case(name)))
        .map(str::to_owned)
        .collect()
}

/// The text without tags, with single spaces.
fn plain(markup: &str) -> String {
    let mut parts = markup.split('<');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.split_once('>').map_or(part, |(_, rest)| rest);
        // Often a tag is all that parts two words; a plural `s` after one belongs to its word.
        let word = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        if text.ends_with(char::is_alphanumeric) && !matches!(word, "" | "s" | "es") {
            text.push(' ');
        }
        text.push_str(rest);
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_opening_is_two_plain_sentences_without_examples() {
        let markup =
            "<def-root>A <fen>Cook</fen>heats  <fen>Dish</fen>es, e.g. Soup.\nIt is hot. It is late.</def-root>";
        assert_eq!(of_frame(markup), "A Cook heats Dishes, e.g. Soup. It is hot.");
        assert_eq!(of_element(markup), "A Cook heats Dishes, e.g. Soup.");
        assert_eq!(of_frame("<def-root>No stop <ex>She <t>cooks</t>.</ex></def-root>"), "No stop");
    }

    #[test]
    fn a_long_opening_is_cut_between_words() {
        assert_eq!(of_frame(&"café ".repeat(100)), format!("{}café…", "café ".repeat(59)));
    }

    #[test]
    fn mentions_are_tagged_or_whole_words_outside_examples() {
        let markup = "The <fen>cook</fen>'s Dish, not Timely. <ex><fex name=\"Heat\">Heat</fex></ex> At a Place.";
        assert_eq!(mentions(markup, ["Cook", "Dish", "Time", "Heat", "Place"].into_iter()), ["Cook", "Dish", "Place"]);
    }
}
