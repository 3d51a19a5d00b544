//! Numbers of things, in words.

/// A number of things, as in `1 object` and `2 objects`.
pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
