//! Nothing passes for want of inputs.

use crate::case::Case;
use backchain::prelude::*;
use backchain::qualify::Campaign;

metamodel! {
    mod endless {
        class Folder { contains inner: Folder[*] opposite outer, outer: Folder opposite inner }
        class Disk {}
    }
}
metamodel!(mod rows { class Row {} });
transformation!(List: endless -> rows { rule F { from f: Folder to r: Row } rule D { from d: Disk to r: Row } });

#[test]
fn a_precondition_that_no_input_meets_shows_its_conflict() {
    let case = Case::new(&[
        "class A { n: Integer } inv A::small: self.n < 9;",
        "rule R { from a: A to b: B }",
        "class B {}",
    ]);
    let Verdict::Unknown(reason) = case.prove("A.allInstances()->exists(a | a.n > 9)", "false") else {
        panic!()
    };
    assert!(reason.contains("A::small") && reason.contains("a.n > 9"), "{reason}");
    // Random models do not meet this one, and the solver does.
    case.assert_proved("A.allInstances()->exists(a | a.n * 7 = -4711)", "B.allInstances()->notEmpty()");
}

#[test]
fn a_matched_class_with_no_object_fails_every_analysis() -> backchain::Result<()> {
    let Verdict::Unknown(reason) = List::prove(&contract!(endless -> rows { post { true } }))? else {
        panic!()
    };
    assert!(reason.contains("`Folder`") && reason.contains("`Folder.outer` is required"), "{reason}");
    assert!(!List::lint()?.is_clean());
    let report = Campaign::of::<List>().run()?;
    assert!(!report.passed() && !report.has_failures() && report.to_junit().contains("Folder"));
    Ok(())
}

#[test]
#[should_panic(expected = "has an object of the class `Folder`")]
fn an_assertion_fails_too() {
    assert_unreachable!(List, ocl!(rows: Row.allInstances()->size() < 0));
}
