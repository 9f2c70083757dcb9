//! Each top-level module uses only those below it, so no two depend on each other, directly or through `lib.rs`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// From the bottom up. `docs/architecture.md` says what each is for.
const MODULES: &str = "error progress options input document framenet \
                       network text syntax lexicon events backend load parser formats corpus eval serve cli";

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => path.extension().filter(|&extension| extension == "rs").map(|_| path.into()).into_iter().collect(),
    }
}

/// A file without its comments, whose links may point anywhere, and without the tests at its end.
fn code(path: &Path) -> String {
    let text = std::fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|&line| line != "mod tests {");
    lines.filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// The first name of a path, or of each path in a group: `a` and `d` in `{a::{b, c}, d}`.
fn first_names(path: &str) -> Vec<&str> {
    let name_at = |at: usize| path[at..].trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    if !path.starts_with('{') {
        return vec![name_at(0)];
    }
    let (mut names, mut depth) = (Vec::new(), 0);
    for (at, c) in path.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (c, depth) {
            (_, 0) => break,
            ('{' | ',', 1) => names.push(name_at(at + 1)),
            _ => {}
        }
    }
    names.into_iter().filter(|name| !name.is_empty()).collect()
}

#[test]
fn a_module_uses_only_those_below_it() {
    let root = code(&source().join("lib.rs"));
    let reexports = root.split("pub use ").skip(1).map(|statement| statement.split_once("::").unwrap());
    let homes: HashMap<_, _> =
        reexports.flat_map(|(module, path)| first_names(path).into_iter().map(move |name| (name, module))).collect();
    assert_eq!(homes["Model"], "parser");
    let height = |module: &str| {
        let listed = MODULES.split_whitespace().position(|listed| listed == module);
        listed.unwrap_or_else(|| panic!("give the module {module:?} a place in MODULES"))
    };

    for file in rust_files(&source()) {
        let inner = file.strip_prefix(source()).unwrap().with_extension("");
        let steps: Vec<_> = inner.iter().map(|step| step.to_str().unwrap()).filter(|&step| step != "mod").collect();
        if matches!(steps[..], ["lib" | "main"]) {
            continue;
        }
        let code = code(&file).replace(&"super::".repeat(steps.len()), "crate::");
        for name in code.split("crate::").skip(1).flat_map(first_names) {
            let used = homes.get(name).copied().unwrap_or(name);
            assert!(height(used) <= height(steps[0]), "{} uses {name}, and {used} is above it", file.display());
        }
    }
}
