//! Turns the bytes of a file into text.

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use quick_xml::Reader;
use quick_xml::events::Event;

use crate::FileError;
use crate::file::line_at;

fn declared_label(bytes: &[u8]) -> Option<String> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let Ok(Event::Decl(declaration)) = Reader::from_str(&start).read_event() else { return None };
    Some(declaration.encoding()?.ok()?.into())
}

/// The text by its byte order mark or its declaration. With it, the encoding if some bytes break it.
pub(super) fn lossy(bytes: &[u8]) -> Result<(Cow<'_, str>, Option<&'static Encoding>), String> {
    let encoding = match (bytes, declared_label(bytes)) {
        ([b'<' | b'{' | b'[', 0, ..], _) => UTF_16LE,
        ([0, b'<' | b'{' | b'[', ..], _) => UTF_16BE,
        (_, None) => UTF_8,
        (_, Some(label)) => match Encoding::for_label(label.as_bytes()) {
            // Browsers read Latin-1 as Windows-1252, and XML does not.
            Some(known) if known == WINDOWS_1252 && !label.contains("1252") && !bytes.is_ascii() => {
                return Ok((encoding_rs::mem::decode_latin1(bytes), None));
            }
            Some(known) => known.output_encoding(),
            None if label.eq_ignore_ascii_case("UTF8") => UTF_8,
            None => return Err(format!("unknown encoding `{label}`")),
        },
    };
    let (text, used, is_malformed) = encoding.decode(bytes);
    Ok((text, is_malformed.then_some(used)))
}

/// The text of a file.
pub(in crate::file) fn decode(path: &Path, bytes: Vec<u8>) -> Result<String, FileError> {
    let fail = |line, cause| FileError { line: Some(line), ..FileError::new(path, cause) };
    let kept = match lossy(&bytes).map_err(|cause| fail(1, cause))? {
        (text, Some(broken)) => {
            let line = line_at(&text, text.find('\u{fffd}').unwrap_or(0));
            return Err(fail(line, format!("these bytes are not {}", broken.name())));
        }
        (Cow::Owned(text), None) => return Ok(text),
        (Cow::Borrowed(text), None) => text.len(),
    };
    let mut text = String::from_utf8(bytes).map_err(|cause| fail(1, cause.to_string()))?;
    text.drain(..text.len() - kept);
    Ok(text)
}
