//! Tells binary files from text, and says what to do with them.

use file_format::{FileFormat, Kind};

/// How much of a file decides.
pub(super) const HEAD_BYTES: usize = 8192;

/// Why a file that starts with `head` is not read, if it is binary. Input that is `piped` was sent on purpose, so it
/// takes stronger signs to refuse it.
pub(super) fn refusal(head: &[u8], piped: bool) -> Option<String> {
    let head = &head[..head.len().min(HEAD_BYTES)];
    let controls = head.iter().filter(|&&byte| byte < b' ' && !b"\t\n\x0b\x0c\r\x1b".contains(&byte)).count();
    let not_utf8 = std::str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
    if controls == 0 && !not_utf8 && !head.starts_with(b"%PDF-") && !head.starts_with(b"BZh") {
        return None;
    }
    // Text may show one of these signs, as with a stray NUL or an old encoding, but hardly two.
    let signs = [head.contains(&0), not_utf8, controls * if piped { 3 } else { 20 } > head.len()];
    let surely_binary = signs.into_iter().filter(|&sign| sign).count() >= 2;
    if let Some(encoding) = unmarked_utf16(head).filter(|_| surely_binary) {
        return Some(format!(
            "this is not text, or is UTF-16 with no byte-order mark; if so, give --encoding {encoding}"
        ));
    }
    // Many signatures are a few letters, which text may start with too, so a signature alone is seldom enough.
    let format = FileFormat::from_bytes(head);
    let hint = match (format, format.kind()) {
        (FileFormat::PortableDocumentFormat, _) => {
            return Some("a PDF is not text; take its text out with pdftotext".into());
        }
        (_, Kind::Compressed) => "decompress it first, since only gzip and zstd are read as they are",
        _ if controls == 0 => return None,
        (FileFormat::Zip, _) => "unpack it, or save it as text or CSV; for an Excel workbook, give --input-format xlsx",
        (FileFormat::CompoundFileBinary, _) => "if it is an old Office file, save it as text, CSV or xlsx",
        (FileFormat::ApacheParquet | FileFormat::ApacheAvro | FileFormat::ApacheArrowColumnar, _)
        | (_, Kind::Database | Kind::Spreadsheet) => "export it as CSV or JSON Lines",
        (_, Kind::Archive) => "unpack it first",
        _ if !surely_binary => return None,
        (FileFormat::ArbitraryBinaryData, _) => return Some("this is binary, not text".into()),
        _ => "only text is read",
    };
    let name = match format.short_name().filter(|short| !format.name().to_uppercase().contains(&short.to_uppercase())) {
        Some(short) => format!("{} ({short})", format.name()),
        None => format.name().into(),
    };
    Some(format!("this is binary, in the format {name}; {hint}"))
}

/// In UTF-16, every other byte of Latin text is zero.
fn unmarked_utf16(head: &[u8]) -> Option<&'static str> {
    let mostly = |latin: fn(&[u8]) -> bool| head.chunks_exact(2).filter(|pair| latin(pair)).count() * 3 > head.len();
    match (mostly(|pair| matches!(pair, [1..=255, 0])), mostly(|pair| matches!(pair, [0, 1..=255]))) {
        (true, _) => Some("utf-16le"),
        (_, true) => Some("utf-16be"),
        _ => None,
    }
}
