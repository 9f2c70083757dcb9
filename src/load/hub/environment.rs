//! Environment variables, read as `huggingface_hub` reads them. An empty one counts as unset.

use std::env;
use std::path::PathBuf;

/// A variable's text, without white space around it.
pub fn text(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Whether a switch such as `HF_HUB_OFFLINE` is on.
pub fn is_on(name: &str) -> bool {
    text(name).is_some_and(|value| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str()))
}

/// A variable's path. Where no shell set it, as in a container's settings, it may still have `$NAME`, `${NAME}` or a
/// leading `~`, so those are expanded. A name that is not set stays as it is.
pub fn path(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    let expand = |text: &str| shellexpand::env_with_context_no_errors(text, |name| env::var(name).ok()).into_owned();
    let path = value.to_str().map_or_else(|| PathBuf::from(&value), |text| expand(text).into());
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
    Some(in_home.unwrap_or(path))
}

/// The switch that forbids downloads, if it is on. The older name counts only where the newer is unset.
pub fn offline_switch() -> Option<&'static str> {
    ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"].into_iter().find(|name| text(name).is_some()).filter(|name| is_on(name))
}

/// The folder of the Hugging Face cache.
pub fn cache() -> Option<PathBuf> {
    let caches = || path("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let home = || path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
    path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE")).or_else(|| Some(home()?.join("hub")))
}
