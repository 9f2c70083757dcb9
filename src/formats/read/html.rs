//! The text that a browser shows of a page, with a blank line between blocks.

use encoding_rs::{Encoding, UTF_8};
use html5gum::{StartTag, Token, Tokenizer, naive_next_state};

/// The most open elements that are remembered, as in browsers.
const MAX_DEPTH: usize = 512;

/// How far into a page its encoding is looked for.
pub(super) const HEAD_BYTES: usize = 4096;

/// The encoding that a page's `<meta>` names, unless that is UTF-8 or could not have been read as ASCII.
pub(super) fn declared_encoding(page: &[u8]) -> Option<&'static Encoding> {
    let declared = Tokenizer::new(&page[..page.len().min(HEAD_BYTES)]).flatten().find_map(|token| match token {
        Token::StartTag(tag) if tag.name.as_slice() == b"meta" => {
            let attribute =
                |name: &str| Some(String::from_utf8_lossy(tag.attributes.get(name.as_bytes())?).to_lowercase());
            let in_content = || {
                attribute("http-equiv").filter(|header| header == "content-type")?;
                Some(attribute("content")?.split_once("charset=")?.1.to_owned())
            };
            Encoding::for_label(attribute("charset").or_else(in_content)?.trim_matches(['"', '\'', ';']).as_bytes())
        }
        _ => None,
    });
    declared.filter(|&encoding| encoding != UTF_8 && encoding.is_ascii_compatible())
}

pub(super) fn visible_text(html: &str) -> String {
    let mut page = Rendering::default();
    let mut tokens = Tokenizer::new(html);
    while let Some(Ok(token)) = tokens.next() {
        match token {
            Token::StartTag(tag) => {
                // The content of a script or a style is not markup, and the tokenizer must be told so.
                if let Some(state) = naive_next_state(&tag.name).filter(|_| !tag.self_closing) {
                    tokens.set_state(state);
                }
                page.open(&tag);
            }
            Token::EndTag(tag) => page.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) => page.write(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    page.text
}

#[derive(Default)]
struct Rendering {
    text: String,
    /// What must stand before any more text.
    spacing: Spacing,
    /// From the outermost.
    open: Vec<OpenElement>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Spacing {
    #[default]
    None,
    Space,
    Line,
    Paragraph,
}

/// Both flags hold for all that is inside it.
struct OpenElement {
    name: String,
    hidden: bool,
    preformatted: bool,
}

impl Rendering {
    fn open(&mut self, tag: &StartTag<()>) {
        let name = String::from_utf8_lossy(&tag.name).into_owned();
        if is_block(&name) {
            self.close_implied(&name);
        }
        let (hidden, preformatted) = self.state();
        let is_code = preformatted && name == "code";
        let hidden = hidden || is_code || is_never_shown(&name) || is_hidden(&name, tag);
        if !hidden {
            self.space_for(&name);
        }
        if !(tag.self_closing || is_void(&name)) {
            if self.open.len() == MAX_DEPTH {
                self.open.remove(0);
            }
            self.open.push(OpenElement { preformatted: preformatted || name == "pre", hidden, name });
        }
    }

    fn close(&mut self, name: &str) {
        let at = self.open.iter().rposition(|element| element.name == name);
        let hidden = at.map_or(self.state().0, |at| self.open[at].hidden);
        self.open.truncate(at.unwrap_or(self.open.len()));
        if !hidden {
            self.space_for(name);
        }
    }

    /// Closes the elements whose end tag may be left out before the block `next`.
    fn close_implied(&mut self, next: &str) {
        while let Some(at) = self.open.iter().rposition(|element| is_block(&element.name)) {
            match (self.open[at].name.as_str(), next) {
                ("p", "button" | "option" | "textarea") => break,
                ("p", _) | ("li", "li") | ("dt" | "dd", "dt" | "dd") | ("option", "option") => {}
                ("td" | "th", "td" | "th" | "tr") | ("tr", "tr") => {}
                _ => break,
            }
            if !self.open[at].hidden {
                self.spacing = Spacing::Paragraph;
            }
            self.open.truncate(at);
        }
    }

    /// Whether text here is hidden, and whether it is preformatted.
    fn state(&self) -> (bool, bool) {
        self.open.last().map_or((false, false), |element| (element.hidden, element.preformatted))
    }

    fn space_for(&mut self, name: &str) {
        self.spacing = match name {
            "br" if self.spacing < Spacing::Line => Spacing::Line,
            _ if name == "br" || is_block(name) => Spacing::Paragraph,
            _ => self.spacing,
        };
    }

    fn write(&mut self, text: &str) {
        let (hidden, preformatted) = self.state();
        if hidden {
            return;
        }
        if self.is_note_number(text) {
            self.spacing = self.spacing.max(Spacing::Space);
        }
        for c in text.chars() {
            match c {
                '\n' if preformatted => self.space_for("br"),
                _ if c.is_ascii_whitespace() => self.spacing = self.spacing.max(Spacing::Space),
                _ => {
                    let space = match std::mem::take(&mut self.spacing) {
                        _ if self.text.is_empty() => "",
                        Spacing::None => "",
                        Spacing::Space => " ",
                        Spacing::Line => "\n",
                        Spacing::Paragraph => "\n\n",
                    };
                    self.text.push_str(space);
                    self.text.push(c);
                }
            }
        }
    }

    /// A raised number after a word would be read as a part of it. After a short one, as in "km2", it is.
    fn is_note_number(&self, text: &str) -> bool {
        text.starts_with(|c: char| c.is_ascii_digit())
            && self.open.iter().rev().take(2).any(|element| element.name == "sup")
            && self.text.chars().rev().take(3).filter(|c| c.is_alphabetic()).count() == 3
    }
}

/// By its own attributes. Style sheets are not read.
fn is_hidden(name: &str, tag: &StartTag<()>) -> bool {
    let attribute = |name: &str| tag.attributes.get(name.as_bytes());
    let styled_away = attribute("style").is_some_and(|style| {
        let style: String = String::from_utf8_lossy(style).to_ascii_lowercase().split_whitespace().collect();
        style.split(';').any(|rule| rule.starts_with("display:none") || rule.starts_with("visibility:hidden"))
    });
    // A page that hides all of itself shows itself again by a script.
    let whole_page = matches!(name, "html" | "body");
    !whole_page && (styled_away || attribute("hidden").is_some() || (name == "dialog" && attribute("open").is_none()))
}

#[rustfmt::skip]
fn is_never_shown(name: &str) -> bool {
    matches!(
        name,
        "script" | "style" | "title" | "template" | "noscript" | "noframes" | "noembed" | "iframe" | "object" | "svg"
        | "canvas" | "audio" | "video" | "datalist" | "annotation" | "annotation-xml" | "rp" | "rt"
    )
}

/// Whether its text stands apart from the text around it.
#[rustfmt::skip]
fn is_block(name: &str) -> bool {
    matches!(
        name,
        "p" | "div" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "hgroup" | "ul" | "ol" | "menu" | "li" | "dl" | "dt"
        | "dd" | "table" | "caption" | "tr" | "td" | "th" | "blockquote" | "pre" | "hr" | "address" | "center" | "body"
        | "main" | "article" | "section" | "aside" | "nav" | "header" | "footer" | "figure" | "figcaption" | "details"
        | "summary" | "dialog" | "form" | "fieldset" | "legend" | "button" | "option" | "textarea"
    )
}

/// Whether it has no content and no end tag.
#[rustfmt::skip]
fn is_void(name: &str) -> bool {
    matches!(
        name,
        "area" | "base" | "br" | "col" | "embed" | "hr" | "img" | "input" | "link" | "meta" | "param" | "source"
        | "track" | "wbr"
    )
}
