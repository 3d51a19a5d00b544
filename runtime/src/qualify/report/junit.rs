//! A report as JUnit XML.

use super::{Report, Status, escaped};

/// A test case's name, and the element and the text that it holds unless it passes.
type Case = (String, Option<(&'static str, String)>);

fn suite(name: &str, cases: Vec<Case>) -> String {
    let count = |element| {
        cases.iter().filter(|(_, verdict)| verdict.as_ref().is_some_and(|(own, _)| *own == element)).count()
    };
    let name = escaped(name);
    let mut xml = format!(
        "  <testsuite name=\"{name}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
        cases.len(),
        count("failure"),
        count("error"),
        count("skipped")
    );
    for (case, verdict) in &cases {
        let inner = verdict.iter().map(|(element, text)| {
            format!(
                "<{element} message=\"{}\">{}</{element}>",
                escaped(text.lines().next().unwrap_or_default()),
                escaped(text)
            )
        });
        xml += &format!(
            "    <testcase classname=\"{name}\" name=\"{}\">{}</testcase>\n",
            escaped(case),
            String::from_iter(inner)
        );
    }
    xml + "  </testsuite>\n"
}

fn goal(id: String, description: &str, status: &Status) -> Case {
    let skipped =
        if let Status::Undecided(reason) = status { Some(("skipped", reason.clone())) } else { None };
    (format!("{id} {description}"), skipped)
}

impl Report {
    /// The text of `junit.xml`: a case for each test, requirement and mutant. What is undecided is skipped.
    pub fn to_junit(&self) -> String {
        let tests = self.tests.iter().map(|test| {
            let problems: Vec<String> =
                test.problems.iter().map(|each| format!("{}: {}", each.oracle, each.message)).collect();
            (test.name.clone(), (!problems.is_empty()).then(|| ("failure", problems.join("\n"))))
        });
        let rejected =
            self.rejected.iter().map(|each| (each.name.clone(), Some(("error", each.reason.clone()))));
        let empty =
            self.emptiness.iter().map(|why| ("the rules have inputs".into(), Some(("error", why.clone()))));
        let oracles = self.oracles.iter().map(|oracle| {
            let failing =
                self.tests.iter().filter(|test| test.problems.iter().any(|each| each.oracle == *oracle));
            let failing = Vec::from_iter(failing.map(|test| &*test.name));
            (
                oracle.clone(),
                (!failing.is_empty()).then(|| ("failure", format!("it fails {}", failing.join(", ")))),
            )
        });
        let requirements = (1..)
            .zip(&self.requirements)
            .map(|(id, each)| goal(format!("R{id}"), &each.description, &each.status));
        let mutants = (1..)
            .zip(&self.mutants)
            .map(|(id, each)| goal(format!("M{id}"), &each.description, &each.status));
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{}{}{}{}</testsuites>\n",
            suite("tests", tests.chain(rejected).chain(empty).collect()),
            if self.oracles.is_empty() { String::new() } else { suite("oracles", oracles.collect()) },
            suite("requirements", requirements.collect()),
            suite("mutants", mutants.collect())
        )
    }
}
