//! The options that a request's query string sets.

use std::collections::BTreeSet;

use super::failure::Failure;
use crate::Lexicon;
use crate::error::did_you_mean;

const PARAMETERS: [&str; 6] = ["only", "events", "lexicon", "min_score", "min_element_score", "syntax"];
/// The most warnings in an answer.
const MAX_WARNINGS: usize = 8;

/// How one request is parsed. Each field means what the command line's option of its name does.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RequestOptions {
    pub only: BTreeSet<String>,
    pub events: bool,
    pub lexicon: Lexicon,
    pub min_score: f32,
    pub min_element_score: Option<f32>,
    pub syntax: bool,
}

#[derive(Debug, Default)]
pub(super) struct Query {
    pub options: RequestOptions,
    /// One for each unknown parameter. These are no errors, because clients and proxies add their own, such as keys.
    pub warnings: Vec<String>,
}

impl Query {
    /// Frames' names are checked later, by the parser.
    pub(super) fn read(query: &str, defaults: &RequestOptions) -> Result<Self, Failure> {
        // A form's encoding takes a plus for a space, which would turn `only=Killing+` into `only=Killing`.
        let query = query.replace('+', "%2B");
        let (mut options, mut warnings, mut seen) = (defaults.clone(), Vec::new(), BTreeSet::new());
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            let is_first = seen.insert(name.clone());
            let bad = |wanted: &str| Failure::bad_request(format!("{name} must be {wanted}, not {value:?}"));
            let switch = || switch(&value).ok_or_else(|| bad("true or false"));
            let score = || score(&value).ok_or_else(|| bad("a number from 0 to 1"));
            match &*name {
                "only" if is_first => options.only = frame_names(&value).collect(),
                "only" => options.only.extend(frame_names(&value)),
                name if !is_first && PARAMETERS.contains(&name) => {
                    return Err(Failure::bad_request(format!("{name} is given more than once")));
                }
                "events" => options.events = switch()?,
                "lexicon" => options.lexicon = value.parse().map_err(|_| bad("extended or framenet"))?,
                "min_score" => options.min_score = score()?,
                "min_element_score" => options.min_element_score = Some(score()?),
                "syntax" => options.syntax = switch()?,
                name if is_first && warnings.len() < MAX_WARNINGS => {
                    warnings.push(format!("unknown parameter {name:?} was ignored{}", did_you_mean(name, PARAMETERS)));
                }
                _ => {}
            }
        }
        Ok(Self { options, warnings })
    }
}

/// The names between commas. A plus before a name is a form's encoding of a space.
fn frame_names(list: &str) -> impl Iterator<Item = String> {
    list.split(',').map(|name| name.trim_start_matches('+').trim()).filter(|name| !name.is_empty()).map(String::from)
}

/// A switch without a value is on.
fn switch(value: &str) -> Option<bool> {
    match value.to_ascii_lowercase().as_str() {
        "" | "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

fn score(value: &str) -> Option<f32> {
    value.parse().ok().filter(|score| (0.0..=1.0).contains(score))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(query: &str) -> Vec<String> {
        let defaults = RequestOptions { only: ["Motion".into()].into(), ..RequestOptions::default() };
        Query::read(query, &defaults).unwrap().options.only.into_iter().collect()
    }

    #[test]
    fn only_replaces_the_default_and_keeps_its_plus_however_it_is_encoded() {
        for query in ["only=Attack,Killing+", "only=Killing%2B%2C+Attack", "only=Killing+&only=%20Attack"] {
            assert_eq!(only(query), ["Attack", "Killing+"], "{query}");
        }
        assert_eq!(only("events"), ["Motion"]);
        assert!(only("only=").is_empty());
    }

    #[test]
    fn every_parameter_sets_its_option() {
        let query = "only=Attack&events=True&lexicon=framenet&min_score=.5&min_element_score=0&syntax";
        let expected = RequestOptions {
            only: ["Attack".into()].into(),
            events: true,
            lexicon: Lexicon::FrameNet,
            min_score: 0.5,
            min_element_score: Some(0.0),
            syntax: true,
        };
        assert_eq!(Query::read(query, &RequestOptions::default()).unwrap().options, expected);
    }
}
