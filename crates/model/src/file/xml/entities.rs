//! References to characters and entities: expanded within a budget, and written.

use std::fmt::Write;

use hashbrown::HashMap;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::BytesRef;

/// Entities may add this many bytes to a document, in all.
const EXPANSION: usize = 1 << 22;
/// Entities may be inside each other this deep.
const NESTING: usize = 32;

/// The internal entities of one document.
#[derive(Default)]
pub(super) struct Entities<'t> {
    declared: HashMap<&'t str, &'t str>,
    spent: usize,
}

impl<'t> Entities<'t> {
    /// Takes in those of a document type.
    pub fn declare(&mut self, declarations: &'t str) {
        let mut pieces = declarations.split("<!--");
        let outside =
            pieces.next().into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once("-->")?.1)));
        for declaration in outside.flat_map(|piece| piece.split("<!ENTITY").skip(1)) {
            let Some((name, rest)) = declaration.trim_start().split_once(char::is_whitespace) else {
                continue;
            };
            let mut rest = rest.trim_start().chars();
            let Some(quote @ ('"' | '\'')) = rest.next() else { continue };
            self.declared.entry(name).or_insert(rest.as_str().split(quote).next().unwrap_or_default());
        }
    }

    /// What some text stands for. In an attribute, each line break or tab is a space.
    pub fn expand(&mut self, text: &str, is_attribute: bool) -> Result<String, String> {
        let mut out = String::with_capacity(text.len());
        self.append(text, is_attribute, 0, &mut out).map(|()| out)
    }

    fn append(
        &mut self,
        mut text: &str,
        is_attribute: bool,
        depth: usize,
        out: &mut String,
    ) -> Result<(), String> {
        while let Some(at) = text.bytes().position(|byte| matches!(byte, b'&' | b'\r' | b'\n' | b'\t')) {
            let (special, rest) = (text.as_bytes()[at], &text[at + 1..]);
            out.push_str(&text[..at]);
            text = rest;
            match special {
                b'&' => {
                    let ends = rest.split_once(';').filter(|(name, _)| !name.contains(char::is_whitespace));
                    let name;
                    (name, text) = ends.ok_or("malformed XML: a `&` starts no reference; write `&amp;`")?;
                    self.reference(name, is_attribute, depth, out)?;
                }
                b'\r' if rest.starts_with('\n') => {}
                _ if is_attribute => out.push(' '),
                b'\t' => out.push('\t'),
                _ => out.push('\n'),
            }
        }
        out.push_str(text);
        Ok(())
    }

    fn reference(
        &mut self,
        name: &str,
        is_attribute: bool,
        depth: usize,
        out: &mut String,
    ) -> Result<(), String> {
        if let Some(text) = resolve_xml_entity(name) {
            out.push_str(text);
            return Ok(());
        }
        let character = BytesRef::new(name).resolve_char_ref();
        if let Some(character) = character.map_err(|cause| format!("malformed XML: {cause}"))? {
            out.push(character);
            return Ok(());
        }
        let Some(&text) = self.declared.get(name) else {
            return Err(format!(
                "the entity `&{name};` is not declared in this file, and external ones are never read"
            ));
        };
        if text.contains('<') {
            return Err(format!("the entity `&{name};` holds markup, and only text is supported"));
        }
        self.spent += text.len() + 1;
        if self.spent > EXPANSION || depth >= NESTING {
            return Err(format!(
                "entities expand beyond the limit of {EXPANSION} bytes and {NESTING} levels"
            ));
        }
        self.append(text, is_attribute, depth + 1, out)
    }
}

/// Appends text for an attribute or an element. Says whether only XML 1.1 can hold it, and fails
/// on a character that no XML can.
#[inline]
pub(in crate::file) fn escape(text: &str, out: &mut String) -> Result<bool, char> {
    const PLAIN: [bool; 256] = {
        let mut plain = [false; 256];
        let mut byte = b' ';
        while byte < 0x7f {
            plain[byte as usize] = !matches!(byte, b'&' | b'<' | b'>' | b'"');
            byte += 1;
        }
        plain
    };
    if text.bytes().all(|byte| PLAIN[byte as usize]) {
        out.push_str(text);
        return Ok(false);
    }
    escape_each(text, out)
}

fn escape_each(text: &str, out: &mut String) -> Result<bool, char> {
    let mut needs_1_1 = false;
    for character in text.chars() {
        match character {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            '\0' | '\u{fffe}' | '\u{ffff}' => return Err(character),
            '\u{1}'..'\u{20}' | '\u{7f}'..='\u{9f}' | '\u{2028}' => {
                needs_1_1 |= character < ' ' && !matches!(character, '\t' | '\n' | '\r');
                let _ = write!(out, "&#x{:X};", character as u32);
            }
            _ => out.push(character),
        }
    }
    Ok(needs_1_1)
}
