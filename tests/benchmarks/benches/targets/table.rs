//! The rows of the table.

/// A measured figure.
#[derive(Clone, Copy)]
pub enum Figure {
    Seconds(f64),
    Bytes(f64),
    Nodes(f64),
}

/// What is asked of a figure, against another.
#[derive(Clone, Copy)]
pub enum Target {
    /// The other is at least so many times as large.
    Beats(f64),
    /// It is at most so many times as large as the other.
    Within(f64),
}

impl Figure {
    fn value(self) -> f64 {
        let (Figure::Seconds(value) | Figure::Bytes(value) | Figure::Nodes(value)) = self;
        value
    }
}

impl std::fmt::Display for Figure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (value, unit) = match *self {
            Figure::Nodes(nodes) => (nodes, "nodes"),
            Figure::Bytes(bytes) => (bytes / 1e6, "MB"),
            Figure::Seconds(seconds @ ..1e-3) => (seconds * 1e6, "µs"),
            Figure::Seconds(seconds @ ..1.0) => (seconds * 1e3, "ms"),
            Figure::Seconds(seconds) => (seconds, "s"),
        };
        write!(f, "{value:.*} {unit}", usize::from(value < 100.0) + usize::from(value < 10.0))
    }
}

pub fn heading() {
    println!("| case | measured | against | ratio | target | met |\n|---|--:|---|--:|---|---|");
}

pub fn section(name: &str) {
    println!("| **{name}** | | | | | |");
}

/// A result that is no figure, with whether it is the one that is wanted.
pub fn stated(case: &str, result: &str, wanted: Option<(&str, bool)>) {
    let (wanted, met) = wanted.map_or(("", ""), |(wanted, is_met)| (wanted, verdict(is_met)));
    println!("| {case} | {result} | | | {wanted} | {met} |");
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "yes" } else { "**no**" }
}

/// A figure beside another. The target says which way the ratio goes, and is judged if it `applies`.
pub fn compared(case: &str, ours: Figure, (name, theirs): (&str, Figure), target: Target, applies: bool) {
    let ratio = ours.value() / theirs.value();
    let (shown, wanted, is_met) = match target {
        Target::Beats(least) => {
            let shown =
                if ratio > 1.0 { format!("{ratio:.1}x more") } else { format!("{:.1}x less", 1.0 / ratio) };
            (shown, format!("≥ {least}x less"), 1.0 / ratio >= least)
        }
        Target::Within(most) => (format!("{ratio:.2}x"), format!("≤ {most}x"), ratio <= most),
    };
    let (wanted, met) = if applies { (&*wanted, verdict(is_met)) } else { ("", "") };
    println!("| {case} | {ours} | {name}: {theirs} | {shown} | {wanted} | {met} |");
}

/// A time, with the limit that it must be under, if it has one.
pub fn timed(case: &str, seconds: f64, limit: Option<f64>) {
    let wanted = limit.map(|limit| (format!("< {}", Figure::Seconds(limit)), seconds < limit));
    let wanted = wanted.as_ref().map(|(text, is_met)| (&**text, *is_met));
    stated(case, &Figure::Seconds(seconds).to_string(), wanted);
}
