//! Turns a regular expression in Java's syntax, which OCL and ATL use, into that of the `regex` crate.

const LINE_ENDS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const VERTICAL_SPACES: &str = r"\n\x0B\f\r\x{85}\x{2028}\x{2029}";
const HORIZONTAL_SPACES: &str = r"\x20\t\xA0\x{1680}\x{180E}\x{2000}-\x{200A}\x{202F}\x{205F}\x{3000}";

/// The classes that are ASCII in Java.
const POSIX: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl",
    "XDigit", "Space",
];

/// The flags that change how a pattern is read.
#[derive(Clone, Copy, Default)]
struct Flags {
    dot_is_any: bool,
    has_comments: bool,
}

struct Reader<'p> {
    rest: &'p str,
    source: String,
    flags: Flags,
    /// Those outside each open group.
    outer: Vec<Flags>,
    /// How many character classes are open.
    classes: usize,
}

/// The same expression for the `regex` crate, or what it has that the crate would take in another sense.
pub fn regex_source(pattern: &str) -> Result<String, String> {
    let mut reader = Reader {
        rest: pattern,
        source: String::new(),
        flags: Flags::default(),
        outer: Vec::new(),
        classes: 0,
    };
    while let Some(character) = reader.next() {
        match character {
            '\\' => reader.escape(),
            '#' if reader.flags.has_comments => _ = reader.until("\n"),
            '[' => reader.open_class(),
            _ if reader.classes > 0 => reader.member(character),
            _ => reader.operator(character)?,
        }
    }
    Ok(reader.source)
}

impl<'p> Reader<'p> {
    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.rest.starts_with(wanted) && self.next().is_some()
    }

    /// Reads the text before a delimiter, and then that.
    fn until(&mut self, delimiter: &str) -> &'p str {
        let before;
        (before, self.rest) = self.rest.split_once(delimiter).unwrap_or((self.rest, ""));
        before
    }

    fn escape(&mut self) {
        let Some(letter) = self.next() else { return self.source.push('\\') };
        let not = if letter.is_ascii_uppercase() { "^" } else { "" };
        let written = match letter {
            'Q' => self.until("\\E").chars().map(|each| format!(r"\x{{{:X}}}", each as u32)).collect(),
            'd' | 'D' => format!("[[:{not}digit:]]"),
            'w' | 'W' => format!("[[:{not}word:]]"),
            's' | 'S' => format!("[[:{not}space:]]"),
            'h' | 'H' => format!("[{not}{HORIZONTAL_SPACES}]"),
            'v' | 'V' => format!("[{not}{VERTICAL_SPACES}]"),
            'R' if self.classes == 0 => format!(r"(?:\r\n|[{VERTICAL_SPACES}])"),
            '<' | '>' => letter.into(),
            'p' | 'P' | 'x' if self.rest.starts_with('{') && self.rest.contains('}') => {
                match &self.until("}")[1..] {
                    name if letter != 'x' && POSIX.contains(&name) => {
                        format!("[[:{not}{}:]]", name.to_lowercase())
                    }
                    name => format!(r"\{letter}{{{name}}}"),
                }
            }
            _ => format!(r"\{letter}"),
        };
        self.source += &written;
    }

    /// To Java, `[:alpha:]` is one more class, and a bracket at the start is a member.
    fn open_class(&mut self) {
        self.classes += 1;
        let opening = if self.eat('^') { "[^" } else { "[" };
        self.source += opening;
        if let Some(first) = [':', ']'].into_iter().find(|&first| self.eat(first)) {
            self.source.extend(['\\', first]);
        }
    }

    /// To Java, `--` and `~~` are no operators.
    fn member(&mut self, character: char) {
        self.classes -= usize::from(character == ']');
        if character == '~' || character == '-' && self.source.ends_with('-') && !self.source.ends_with(r"\-")
        {
            self.source.push('\\');
        }
        self.source.push(character);
    }

    fn operator(&mut self, character: char) -> Result<(), String> {
        match character {
            '.' if !self.flags.dot_is_any => self.source += &format!("[^{LINE_ENDS}]"),
            '*' | '+' | '?' | '}' if self.rest.starts_with('+') => {
                return Err("a possessive quantifier is not supported".into());
            }
            '(' => return self.open_group(),
            ')' => {
                self.flags = self.outer.pop().unwrap_or_default();
                self.source.push(')');
            }
            _ => self.source.push(character),
        }
        Ok(())
    }

    fn open_group(&mut self) -> Result<(), String> {
        self.outer.push(self.flags);
        if !self.eat('?') {
            self.source.push('(');
            return Ok(());
        }
        self.source += "(?";
        let (letters, rest) =
            self.rest.split_at(self.rest.find(|c: char| !c.is_ascii_alphabetic() && c != '-').unwrap_or(0));
        let (mut is_on, mut has_lines) = (true, false);
        for letter in letters.chars() {
            match letter {
                '-' => is_on = false,
                's' => self.flags.dot_is_any = is_on,
                'x' => self.flags.has_comments = is_on,
                'm' => has_lines = is_on,
                'i' | 'u' => {}
                _ => return Err(format!("the flag `{letter}` is not supported")),
            }
        }
        // With `R`, a line ends in a carriage return too.
        self.source.extend([if has_lines { "R" } else { "" }, letters]);
        self.rest = rest;
        // Flags alone last to the end of the group that they are in.
        if self.eat(')') {
            self.outer.pop();
            self.source.push(')');
        }
        Ok(())
    }
}
