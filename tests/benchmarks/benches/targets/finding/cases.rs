//! The questions. Each problem is written twice in `problems/`: as a metamodel, and in Alloy.

pub struct Problem {
    pub name: &'static str,
    pub metamodel: &'static str,
    pub alloy: &'static str,
    /// The question for one model of so many objects.
    pub sized: fn(usize) -> Case,
}

/// One constraint in both languages.
pub struct Condition {
    pub ocl: &'static str,
    pub alloy: &'static str,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// Alloy takes at least so many times as long.
    Beats(f64),
    /// It takes less than so many seconds.
    Under(f64),
    None,
}

pub struct Case {
    pub name: String,
    pub problem: &'static Problem,
    /// The objects of each class: exactly so many, or at most so many if there is no model.
    pub scopes: Vec<(&'static str, usize)>,
    /// What Alloy needs besides: atoms for names, and the width of integers.
    pub alloy_scopes: Vec<String>,
    pub condition: Condition,
    /// How many models are asked for, which is 0 if there is none.
    pub models: usize,
    pub target: Target,
}

macro_rules! problem {
    ($name:literal, $file:literal, $sized:expr) => {
        Problem {
            name: $name,
            metamodel: include_str!(concat!("../../../problems/", $file, ".txt")),
            alloy: include_str!(concat!("../../../problems/", $file, ".als")),
            sized: $sized,
        }
    };
}

static BLOCKS: Problem = problem!("Blocks", "blocks", every_kind_of_block);
static FAMILIES: Problem = problem!("Families", "families", families);
static TIMETABLE: Problem = problem!("Timetable", "timetable", timetable);
static FOLDERS: Problem = problem!("Folders", "folders", folders);

impl Case {
    fn new(problem: &'static Problem, scopes: &[(&'static str, usize)]) -> Case {
        let case = Case {
            name: String::new(),
            problem,
            scopes: scopes.into(),
            alloy_scopes: Vec::new(),
            condition: Condition { ocl: "true", alloy: "" },
            models: 1,
            target: Target::None,
        };
        Case { name: format!("{}, {} objects", problem.name, case.objects()), ..case }
    }

    pub fn objects(&self) -> usize {
        self.scopes.iter().map(|(_, count)| count).sum()
    }

    fn unsatisfiable(self, condition: Condition, target: Target) -> Case {
        let name = format!("{}, unsatisfiable at scope 10", self.problem.name);
        Case { name, condition, models: 0, target, ..self }
    }

    fn hundred(self) -> Case {
        let name = format!("{}, 100 models of size {}", self.problem.name, self.objects());
        Case { name, models: 100, target: Target::Under(1.0), ..self }
    }
}

fn blocks([blocks, ins, outs]: [usize; 3]) -> Case {
    let scopes = [("System", 1), ("Block", blocks), ("InPort", ins), ("OutPort", outs), ("Signal", ins)];
    Case { alloy_scopes: vec![format!("exactly {blocks} Name")], ..Case::new(&BLOCKS, &scopes) }
}

fn every_kind_of_block(objects: usize) -> Case {
    let condition = Condition {
        ocl: "In.allInstances()->notEmpty() and Out.allInstances()->notEmpty() and \
              Sum.allInstances()->notEmpty() and Gain.allInstances()->notEmpty() and \
              Delay.allInstances()->notEmpty()",
        alloy: "some In and some Out and some Sum and some Gain and some Delay",
    };
    let counts = match objects {
        30 => [8, 7, 7],
        100 => [25, 26, 22],
        200 => [50, 52, 45],
        _ => [objects / 4, objects * 26 / 100, objects * 23 / 100 - 1],
    };
    Case { condition, ..blocks(counts) }
}

fn families(objects: usize) -> Case {
    Case::new(&FAMILIES, &[("Family", objects / 5), ("Member", objects * 4 / 5)])
}

fn timetable(objects: usize) -> Case {
    let tenth = objects / 10;
    Case::new(
        &TIMETABLE,
        &[("Period", 2 * tenth), ("Room", tenth), ("Teacher", 2 * tenth), ("Lecture", 5 * tenth)],
    )
}

fn folders(objects: usize) -> Case {
    let tenth = objects / 10;
    Case::new(&FOLDERS, &[("Folder", 3 * tenth), ("File", 5 * tenth), ("Link", 2 * tenth)])
}

/// Timetable has no containment and Folders is one recursive tree. They are there to show how the finder does
/// on problems that it was not tuned on.
pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for (problem, large, limit) in [(&BLOCKS, 500, 30.0), (&FAMILIES, 1000, 10.0)] {
        let targets = [Target::Beats(2.0), Target::Beats(4.0), Target::Beats(10.0), Target::Under(limit)];
        let sizes = [30, 100, 200, large].into_iter().zip(targets);
        cases.extend(sizes.map(|(objects, target)| Case { target, ..(problem.sized)(objects) }));
    }
    let no_source = Condition {
        ocl: "Block.allInstances()->notEmpty() and In.allInstances()->isEmpty() and Delay.allInstances()->isEmpty()",
        alloy: "some Block and no In and no Delay",
    };
    let too_few = Condition {
        ocl: "Member.allInstances()->size() < 2 * Family.allInstances()->size()",
        alloy: "#Member < plus[#Family, #Family]",
    };
    let ten_families = Case {
        alloy_scopes: vec!["6 Int".into()],
        ..Case::new(&FAMILIES, &[("Family", 10), ("Member", 10)])
    };
    cases.extend([
        blocks([10; 3]).unsatisfiable(no_source, Target::Beats(100.0)),
        ten_families.unsatisfiable(too_few, Target::None),
        blocks([4, 4, 3]).hundred(),
        families(15).hundred(),
    ]);
    cases.extend([&TIMETABLE, &FOLDERS].iter().flat_map(|problem| [30, 100, 200].map(problem.sized)));
    let large = [&BLOCKS, &FAMILIES, &TIMETABLE, &FOLDERS].map(|problem| (problem.sized)(10_000));
    cases.extend(large.map(|case| Case { target: Target::Under(60.0), ..case }));
    cases
}
