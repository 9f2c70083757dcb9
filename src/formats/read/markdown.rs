//! The text of a Markdown file, as its rendered page shows it.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::html;

/// CommonMark, with GitHub's extensions and front matter.
const DIALECT: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_GFM)
    .union(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
    .union(Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS);

pub(super) fn visible_text(markdown: &str) -> String {
    let events = Parser::new_ext(markdown, DIALECT).filter(|event| match event {
        // A footnote's text is kept, without the numbers that lead to it.
        Event::FootnoteReference(_)
        | Event::Start(Tag::FootnoteDefinition(_))
        | Event::End(TagEnd::FootnoteDefinition) => false,
        // A tag such as <script> that a sentence only mentions would hide the rest of the file.
        Event::InlineHtml(tag) => html5gum::naive_next_state(tag.trim_matches(['<', '>']).as_bytes()).is_none(),
        _ => true,
    });
    let mut page = String::new();
    pulldown_cmark::html::push_html(&mut page, events);
    html::visible_text(&page)
}
