//! The XML beneath XMI: encodings, entities, namespaces and escaping.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use hashbrown::HashMap;
use quick_xml::events::attributes::{Attribute, Attributes};
use quick_xml::events::{BytesRef, Event};
use quick_xml::{Reader, XmlVersion};

use super::build::newlines;
use super::{Fault, FileError};

pub(super) const XMI_URI: &str = "http://www.omg.org/XMI";
pub(super) const XSI_URI: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// Entities may add this many bytes to a document, in all.
const EXPANSION: usize = 1 << 22;

/// Whether a namespace is that of some version of XMI.
pub(super) fn is_xmi(namespace: &str) -> bool {
    namespace == XMI_URI
        || namespace.contains("omg.org/spec/XMI")
        || namespace.starts_with("http://www.omg.org/XMI/")
}

fn encoding(bytes: &[u8]) -> Result<&'static Encoding, String> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let Ok(Event::Decl(declaration)) = Reader::from_str(&start).read_event() else { return Ok(UTF_8) };
    let Some(Ok(label)) = declaration.encoding() else { return Ok(UTF_8) };
    Encoding::for_label(label.as_bytes())
        .map(Encoding::output_encoding)
        .ok_or_else(|| format!("unknown encoding `{label}`"))
}

/// The text of a file, by its byte order mark or its declaration.
pub(super) fn decode<'b>(path: &Path, bytes: &'b [u8]) -> Result<Cow<'b, str>, FileError> {
    let fail = |line, cause| FileError { line: Some(line), ..FileError::new(path, cause) };
    let (text, used, malformed) = encoding(bytes).map_err(|cause| fail(1, cause))?.decode(bytes);
    match malformed.then(|| text.find('\u{fffd}')).flatten() {
        Some(offset) => {
            Err(fail(1 + newlines(&text[..offset]), format!("these bytes are not {}", used.name())))
        }
        None => Ok(text),
    }
}

/// The attributes of a file's first element, if it has one.
pub(super) fn root_attributes(path: &Path) -> Result<Vec<(String, String)>, FileError> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut bytes));
    read.map_err(|cause| FileError::new(path, format!("cannot read: {cause}")))?;
    let text = encoding(&bytes).unwrap_or(UTF_8).decode(&bytes).0;
    let mut xml = Xml::new(&text);
    loop {
        match xml.next() {
            Ok(Node::Start(_)) => break,
            Ok(Node::Text(_)) => {}
            _ => return Ok(Vec::new()),
        }
    }
    let declared = xml.namespaces.iter().map(|(prefix, uri, _)| (format!("xmlns:{prefix}"), uri.to_string()));
    Ok(declared
        .chain(xml.attributes.iter().map(|(name, value)| (name.to_string(), value.to_string())))
        .collect())
}

/// What a document consists of. An empty element gives a start and an end.
pub(super) enum Node<'t> {
    /// Its attributes are in [`Xml::attributes`].
    Start(&'t str),
    Text(Cow<'t, str>),
    End,
    Done,
}

/// Reads well-formed XML, with its namespaces and internal entities.
pub(super) struct Xml<'t> {
    text: &'t str,
    reader: Reader<&'t [u8]>,
    version: XmlVersion,
    /// Those of the last start tag, but for namespace declarations.
    pub attributes: Vec<(&'t str, Cow<'t, str>)>,
    /// Each prefix in scope, with its namespace and the depth of its declaration.
    pub namespaces: Vec<(&'t str, Cow<'t, str>, usize)>,
    /// Grows whenever the namespaces in scope change.
    pub scope: usize,
    /// Where the last node began.
    pub offset: usize,
    depth: usize,
    is_empty: bool,
    entities: HashMap<String, String>,
    expanded: usize,
}

impl<'t> Xml<'t> {
    pub fn new(text: &'t str) -> Self {
        let reader = Reader::from_str(text);
        let (attributes, namespaces, entities) = Default::default();
        Self {
            text,
            reader,
            version: XmlVersion::Implicit1_0,
            attributes,
            namespaces,
            entities,
            scope: 0,
            offset: 0,
            depth: 0,
            is_empty: false,
            expanded: 0,
        }
    }

    pub fn fault(&self, cause: impl ToString) -> Fault {
        Fault(self.offset, cause.to_string())
    }

    /// Where the last node ended.
    pub fn end(&self) -> usize {
        self.reader.buffer_position() as usize
    }

    /// The namespace of a prefix; empty if it has none.
    pub fn namespace(&self, prefix: &str) -> &str {
        self.namespaces.iter().rev().find(|(known, ..)| *known == prefix).map_or("", |(_, uri, _)| uri)
    }

    #[inline]
    pub fn next(&mut self) -> Result<Node<'t>, Fault> {
        if std::mem::take(&mut self.is_empty) {
            return Ok(self.close());
        }
        loop {
            self.offset = self.end();
            let event = self.reader.read_event();
            let event = event.map_err(|cause| {
                Fault(self.reader.error_position() as usize, format!("malformed XML: {cause}"))
            })?;
            return Ok(match event {
                Event::Start(ref tag) | Event::Empty(ref tag) => {
                    self.is_empty = matches!(event, Event::Empty(_));
                    Node::Start(self.open(&self.text[self.offset + 1..][..tag.len()], tag.name().0.len())?)
                }
                Event::End(_) => self.close(),
                Event::Text(text) if !text.contains('\r') => Node::Text(text.into_inner()),
                Event::Text(text) => Node::Text(text.xml_content(self.version)),
                Event::CData(text) => Node::Text(text.xml_content(self.version)),
                Event::GeneralRef(reference) => Node::Text(self.entity(&reference)?.into()),
                Event::Eof if self.depth > 0 => {
                    return Err(self.fault("the file ends before its elements are closed"));
                }
                Event::Eof => Node::Done,
                Event::Decl(declaration) => {
                    self.version = declaration.xml_version().map_err(|cause| self.fault(cause))?;
                    continue;
                }
                Event::DocType(declarations) => {
                    self.declare(&declarations)?;
                    continue;
                }
                Event::Comment(_) | Event::PI(_) => continue,
            });
        }
    }

    #[inline]
    fn open(&mut self, tag: &'t str, name: usize) -> Result<&'t str, Fault> {
        self.depth += 1;
        self.attributes.clear();
        let mut attributes = Attributes::new(tag, name);
        for attribute in attributes.with_checks(false) {
            let attribute = attribute.map_err(|cause| self.fault(format!("malformed XML: {cause}")))?;
            let name = attribute.key.0;
            let value = if attribute.value.bytes().all(|byte| byte >= b' ' && byte != b'&') {
                attribute.value
            } else {
                self.normalized(&attribute)?
            };
            match name.strip_prefix("xmlns").filter(|rest| rest.is_empty() || rest.starts_with(':')) {
                Some(prefix) => {
                    self.namespaces.push((prefix.trim_start_matches(':'), value, self.depth));
                    self.scope += 1;
                }
                None => self.attributes.push((name, value)),
            }
        }
        Ok(&tag[..name])
    }

    fn normalized(&mut self, attribute: &Attribute<'t>) -> Result<Cow<'t, str>, Fault> {
        let entities = &self.entities;
        let names = attribute.value.split('&').filter_map(|rest| entities.get(rest.split(';').next()?));
        self.expanded += names.map(String::len).sum::<usize>();
        self.check_expansion()?;
        let resolve = |name: &str| {
            quick_xml::escape::resolve_xml_entity(name).or_else(|| Some(entities.get(name)?.as_str()))
        };
        attribute.normalized_value_with(self.version, 2, resolve).map_err(|cause| self.fault(cause))
    }

    #[inline]
    fn close(&mut self) -> Node<'t> {
        while self.namespaces.pop_if(|(.., depth)| *depth == self.depth).is_some() {
            self.scope += 1;
        }
        self.depth -= 1;
        Node::End
    }

    fn entity(&mut self, reference: &BytesRef<'_>) -> Result<String, Fault> {
        if let Some(character) = reference.resolve_char_ref().map_err(|cause| self.fault(cause))? {
            return Ok(character.into());
        }
        if let Some(text) = quick_xml::escape::resolve_xml_entity(reference) {
            return Ok(text.into());
        }
        let unknown = || {
            self.fault(format!(
                "the entity `&{};` is not declared in this file, and external ones are never read",
                &**reference
            ))
        };
        let text = self.entities.get(&**reference).ok_or_else(unknown)?;
        self.expanded += text.len();
        self.check_expansion()?;
        Ok(quick_xml::escape::unescape(text).map_err(|cause| self.fault(cause))?.into_owned())
    }

    fn check_expansion(&self) -> Result<(), Fault> {
        if self.expanded > EXPANSION {
            return Err(
                self.fault(format!("entities expand to more than {EXPANSION} bytes, which is the limit"))
            );
        }
        Ok(())
    }

    /// Takes in the internal entities of a document type, each expanded but for XML's own.
    fn declare(&mut self, declarations: &str) -> Result<(), Fault> {
        for declaration in declarations.split("<!ENTITY").skip(1) {
            let Some((name, rest)) = declaration.trim_start().split_once(char::is_whitespace) else {
                continue;
            };
            let mut rest = rest.trim_start().chars();
            let Some(quote @ ('"' | '\'')) = rest.next() else { continue };
            let mut pieces = rest.as_str().split(quote).next().unwrap_or_default().split('&');
            let mut value = pieces.next().unwrap_or_default().to_owned();
            for piece in pieces {
                match piece.split_once(';').and_then(|(name, rest)| Some((self.entities.get(name)?, rest))) {
                    Some((known, rest)) => {
                        self.expanded += known.len();
                        value.extend([known, rest]);
                    }
                    None => value.extend(["&", piece]),
                }
                self.check_expansion()?;
            }
            self.entities.entry(name.into()).or_insert(value);
        }
        Ok(())
    }

    /// Reads to the end of the element that has just started, and says how many elements that is.
    pub fn skip(&mut self) -> Result<usize, Fault> {
        let (depth, mut count) = (self.depth, 1);
        while self.depth >= depth {
            count += usize::from(matches!(self.next()?, Node::Start(_)));
        }
        Ok(count)
    }

    /// The text of the element that has just started.
    pub fn content(&mut self) -> Result<Cow<'t, str>, Fault> {
        let mut content = Cow::Borrowed("");
        loop {
            match self.next()? {
                Node::Text(text) => content += text,
                Node::Start(name) => {
                    return Err(self.fault(format!("`{name}` is inside an element that holds only text")));
                }
                Node::End | Node::Done => return Ok(content),
            }
        }
    }
}

/// Appends text for an attribute or an element. Says whether only XML 1.1 can hold it, and fails
/// on a character that no XML can.
#[inline]
pub(super) fn escape(text: &str, out: &mut String) -> Result<bool, char> {
    const PLAIN: [bool; 256] = {
        let mut plain = [false; 256];
        let mut byte = b' ';
        while byte < 0x7f {
            plain[byte as usize] = !matches!(byte, b'&' | b'<' | b'>' | b'"');
            byte += 1;
        }
        plain
    };
    if text.bytes().fold(true, |plain, byte| plain & PLAIN[byte as usize]) {
        out.push_str(text);
        return Ok(false);
    }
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
                out.push_str(&format!("&#x{:X};", character as u32));
            }
            _ => out.push(character),
        }
    }
    Ok(needs_1_1)
}
