//! The arena that holds a model's strings.

use std::ops::Range;
use std::sync::Arc;

const LENGTH_BITS: u32 = 20;
const CHUNK_SHIFT: u32 = LENGTH_BITS + 32;
/// The chunk number of a span whose place does not fit in its bits, and is listed instead.
const LISTED: u64 = (1 << (64 - CHUNK_SHIFT)) - 1;

/// A string in one model's arena.
// From the top: the chunk's number plus one, the start, the length. So a span is never zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span(pub(super) u64);

/// A buffer that a model has [adopted](super::Model::raw_adopt).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffer(usize);

/// Strings end to end in chunks, which clones of a model share.
#[derive(Clone, Default)]
pub(super) struct Text {
    chunks: Vec<Arc<String>>,
    listed: Vec<(Buffer, Range<usize>)>,
}

impl Text {
    pub fn adopt(&mut self, buffer: String) -> Buffer {
        self.chunks.push(Arc::new(buffer));
        Buffer(self.chunks.len() - 1)
    }

    #[inline(always)]
    pub fn span(&mut self, buffer: Buffer, range: Range<usize>) -> Span {
        let (chunk, start) = (buffer.0 as u64 + 1, range.start as u64);
        let length = range.len() as u64;
        if chunk < LISTED && start >> 32 == 0 && length >> LENGTH_BITS == 0 {
            return Span(chunk << CHUNK_SHIFT | start << LENGTH_BITS | length);
        }
        self.listed.push((buffer, range));
        Span(LISTED << CHUNK_SHIFT | (self.listed.len() as u64 - 1))
    }

    #[inline]
    pub fn push(&mut self, text: &str) -> Span {
        let Some(chunk) = self.chunks.last_mut().and_then(super::column::exclusive) else {
            let buffer = self.adopt(text.to_owned());
            return self.span(buffer, 0..text.len());
        };
        let start = chunk.len();
        chunk.push_str(text);
        self.span(Buffer(self.chunks.len() - 1), start..start + text.len())
    }

    #[inline(always)]
    fn place(&self, Span(bits): Span) -> (Buffer, Range<usize>) {
        let chunk = bits >> CHUNK_SHIFT;
        if chunk == LISTED {
            return self.listed[(bits & !(LISTED << CHUNK_SHIFT)) as usize].clone();
        }
        let start = (bits >> LENGTH_BITS) as u32 as usize;
        let length = (bits & ((1 << LENGTH_BITS) - 1)) as usize;
        (Buffer(chunk as usize - 1), start..start + length)
    }

    #[inline(always)]
    pub fn get(&self, span: Span) -> &str {
        let (buffer, range) = self.place(span);
        &self.chunks[buffer.0][range]
    }

    /// Shares another arena's chunks, and returns what [`Text::imported`] needs to find them.
    pub fn import(&mut self, other: &Text) -> Buffer {
        self.chunks.extend(other.chunks.iter().cloned());
        Buffer(self.chunks.len() - other.chunks.len())
    }

    /// A span of the other arena, as one of this.
    pub fn imported(&mut self, other: &Text, first: Buffer, span: Span) -> Span {
        let (buffer, range) = other.place(span);
        self.span(Buffer(first.0 + buffer.0), range)
    }
}
