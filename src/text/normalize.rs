//! The form of a token that the model sees. Models are trained on it, so a change here needs a new model.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::chars::{is_apostrophe, is_dash, is_double_quote, is_invisible, is_long_dash};
use super::hyphenation;

/// Folds the ways to type a token into one, and keeps its case. The result is never empty.
///
/// Compatibility forms and ligatures are folded, accents composed, and invisible characters dropped. Quotes become
/// `"` or `'`, dashes `-` or `--`, an ellipsis `...`, and escapes such as `-LRB-` what they stand for.
pub fn normalize(token: &str) -> Cow<'_, str> {
    let folded = if token.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'`') {
        Cow::Borrowed(token)
    } else {
        Cow::Owned(fold(&hyphenation::rejoined(token)))
    };
    plain_form(&folded).map_or(folded, Cow::Borrowed)
}

fn fold(token: &str) -> String {
    // Once before NFKC, which takes an acute accent apart, and once after it, for the marks that it brings out.
    let mut folded = String::with_capacity(token.len());
    for c in token.chars().filter(|&c| !is_invisible(c)).map(plain_quote).nfkc().map(plain_quote) {
        match c {
            _ if is_long_dash(c) => folded.push_str("--"),
            _ if is_dash(c) => folded.push('-'),
            '⁄' => folded.push('/'),
            '。' => folded.push('.'),
            _ => folded.push(c),
        }
    }
    folded
}

fn plain_quote(c: char) -> char {
    match c {
        _ if is_apostrophe(c) => '\'',
        _ if is_double_quote(c) => '"',
        _ => c,
    }
}

/// What a whole token stands for, where that is not the token itself.
fn plain_form(token: &str) -> Option<&'static str> {
    let repeats = |marks: &[u8]| token.len() > 1 && token.bytes().all(|byte| marks.contains(&byte));
    Some(match token {
        "" => "\u{fffd}",
        "''" | "&quot;" => "\"",
        "-LRB-" | "-lrb-" => "(",
        "-RRB-" | "-rrb-" => ")",
        "-LSB-" | "-lsb-" => "[",
        "-RSB-" | "-rsb-" => "]",
        "-LCB-" | "-lcb-" => "{",
        "-RCB-" | "-rcb-" => "}",
        "&amp;" => "&",
        "&lt;" => "<",
        "&gt;" => ">",
        "nt" => "n't",
        _ if repeats(b"-") => "--",
        _ if repeats(b".") => "...",
        _ if repeats(b"!.") => "!",
        _ if repeats(b"?!.") => "?",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::normalize;

    #[test]
    fn ways_to_type_a_token_become_one() {
        for (typed, plain) in [
            ("Book", "Book"),
            ("ﬁnd", "find"),
            ("Ｂuy", "Buy"),
            ("cafe\u{301}", "café"),
            ("re\u{ad}ceived\u{200b}", "received"),
            ("pur-\r\n  chased", "purchased"),
            ("n’t", "n't"),
            ("´s", "'s"),
            ("“", "\""),
            ("``", "\""),
            ("''", "\""),
            ("`", "'"),
            ("–", "-"),
            ("—", "--"),
            ("-----", "--"),
            ("…", "..."),
            ("!!!", "!"),
            ("-LRB-", "("),
            ("\u{200b}", "\u{fffd}"),
        ] {
            assert_eq!(normalize(typed), plain, "{typed:?}");
        }
    }
}
