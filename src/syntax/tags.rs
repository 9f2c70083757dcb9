//! Penn Treebank tags.

/// FrameNet's part of speech for a Penn Treebank tag.
pub fn pos_of_tag(tag: &str) -> &'static str {
    match tag.get(..2).unwrap_or(tag) {
        "VB" | "MD" => "v",
        "JJ" => "a",
        "RB" | "RP" | "WR" => "adv",
        "IN" | "TO" => "prep",
        "CD" => "num",
        "CC" => "c",
        "DT" | "PD" => "art",
        "UH" => "intj",
        "PR" | "WP" | "EX" => "pron",
        _ => "n",
    }
}
