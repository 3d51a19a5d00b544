//! The text of a metamodel of many classes, and of two rules for each.

pub fn classes(prefix: &str, count: usize) -> String {
    let class = |index| {
        let next = (index + 1) % count;
        format!(
            "class {prefix}{index} {{ name: String, size: Integer, next: {prefix}{next}[0..1], contains parts: {prefix}{next}[*] }}\n"
        )
    };
    (0..count).map(class).collect()
}

/// `edit` is a number in the first rule.
pub fn rules(count: usize, edit: usize) -> String {
    let pair = |index| {
        let factor = if index == 0 { edit } else { 2 };
        format!(
            "rule Small{index} {{ from s: Source{index} (s.size < 5)
                to t: Target{index} (name <- s.name + s.size.toString(), size <- s.size * {factor}, next <- s.next) }}
            rule Large{index} {{ from s: Source{index} (s.size >= 5)
                to t: Target{index} (name <- s.name, size <- s.parts->size(), parts <- s.parts->select(p | p.size > 1)) }}\n"
        )
    };
    (0..count).map(pair).collect()
}
