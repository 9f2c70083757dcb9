//! Any text is split with nothing but white space lost.
#![no_main]

use kid::text::{MAX_WINDOW_TOKENS, normalize, sentences, tokenize};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let tokens = tokenize(text);
    let words = || tokens.iter().map(|token| &text[token.clone()]);
    assert_eq!(words().flat_map(str::split_whitespace).collect::<String>(), text.split_whitespace().collect::<String>());
    assert!(words().all(|word| !word.is_empty() && !normalize(word).is_empty()));

    let sentences: Vec<_> = sentences(text).collect();
    assert!(sentences.iter().all(|sentence| (1..=MAX_WINDOW_TOKENS).contains(&sentence.len())));
    assert_eq!(sentences.concat(), tokens);
});
