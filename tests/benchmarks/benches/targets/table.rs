//! The rows of the table.

/// A measured figure.
#[derive(Clone, Copy)]
pub enum Figure {
    Seconds(f64),
    Bytes(f64),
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
        let (Figure::Seconds(value) | Figure::Bytes(value)) = self;
        value
    }
}

impl std::fmt::Display for Figure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (value, unit) = match *self {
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

fn verdict(is_met: bool) -> &'static str {
    if is_met { "yes" } else { "**no**" }
}

/// A figure beside another. The target says which way the ratio goes, and is judged if it `applies`.
pub fn compared(case: &str, ours: Figure, (name, theirs): (&str, Figure), target: Target, applies: bool) {
    let ratio = ours.value() / theirs.value();
    let (shown, wanted, is_met) = match target {
        Target::Beats(least) => {
            (format!("{:.1}x less", 1.0 / ratio), format!("≥ {least}x less"), 1.0 / ratio >= least)
        }
        Target::Within(most) => (format!("{ratio:.2}x"), format!("≤ {most}x"), ratio <= most),
    };
    let (wanted, met) = if applies { (&*wanted, verdict(is_met)) } else { ("", "") };
    println!("| {case} | {ours} | {name}: {theirs} | {shown} | {wanted} | {met} |");
}

/// A time, with the limit that it must be under, if it has one.
pub fn timed(case: &str, seconds: f64, limit: Option<f64>) {
    let [ratio, wanted, met] = limit.map_or_else(Default::default, |limit| {
        [
            format!("{:.2}x", seconds / limit),
            format!("< {}", Figure::Seconds(limit)),
            verdict(seconds < limit).into(),
        ]
    });
    println!("| {case} | {} | | {ratio} | {wanted} | {met} |", Figure::Seconds(seconds));
}
