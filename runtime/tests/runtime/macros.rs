//! The macros: where they can stand, what they include, and that their code gives what the interpreter does.

use crate::fixtures::{boxes, file, forest, trees, value};
use backchain::dynamic::Chain;
use backchain::prelude::*;
use backchain::{FailureKind, Result, Value};

/// The output of a compiled transformation, which the interpreter must give too.
pub fn run_both<T: Transformation<Target: TypedModel>>(input: &T::Source) -> Result<T::Target> {
    let compiled = T::run(input)?.model;
    let interpreted =
        Chain::from(T::chain().steps()[0].transformation().clone()).run(&input.to_dynamic())?.model;
    assert_model_eq!(compiled, interpreted);
    Ok(compiled)
}

mod elsewhere {
    use crate::fixtures::{boxes as parcels, trees as plants};

    backchain::transformation! {
        /// Under other names, and with no prelude.
        pub Renamed: plants -> parcels {
            rule Leaves { from l: plants!Leaf to b: parcels!Box (label <- l.name) }
        }
    }
}

#[test]
fn macros_work_across_modules_and_under_renames() -> Result<()> {
    let output = run_both::<elsewhere::Renamed>(&forest())?;
    assert!(ocl!(crate::fixtures::boxes: Box.allInstances().label = Bag{"bud", "rose"}).holds(&output));
    Ok(())
}

#[test]
fn macros_work_inside_a_function() -> Result<()> {
    metamodel!(pub mod counts { class Count { value: Integer } });
    transformation!(Tally: trees -> counts {
        rule Woods { from f: Forest to c: Count (value <- f.trees.size->sum()) }
    });
    transformation!(Double: refining counts {
        rule Counts { from c: Count to t: Count (value <- 2 * c.value) }
    });
    chain!(Both = Tally >> Double >> Double);
    let output = Both::run(&forest())?.model;
    assert_eq!(ocl!(counts: Count.allInstances().value->sum()).evaluate(&output)?, Value::Integer(200));
    Ok(())
}

#[test]
fn another_macro_can_write_the_call() {
    macro_rules! larger_than {
        ($metamodel:ident, $class:ident, $size:expr) => {
            ocl!($metamodel: $class.allInstances()->exists(n | n.size > 2 * $size))
        };
    }
    assert!(larger_than!(trees, Node, 14).holds(&forest()));
    assert!(!larger_than!(trees, Node, 14 + 1).holds(&forest()));
    assert!(larger_than!(trees, Leaf, -1).holds(&forest()));
}

#[test]
fn rust_tokens_read_as_ocl() -> Result<()> {
    let term = ocl!(trees: Sequence{1..3, 1_000, 0x10, 2.5e1, 7.abs(), 1.5.floor(), 'c', r"a\b", "$x", 1<-1, #green});
    let expected = r"Sequence{1, 2, 3, 1000, 16, 25.0, 7, 1, 'c', 'a\\b', '$x', false, #green}";
    assert_eq!(term.evaluate(&forest())?.to_string(), expected);
    Ok(())
}

transformation! {
    Whole(prefix: String, least: Integer = 2): trees -> boxes {
        def Node::label: String = prefix + self.name;
        abstract rule Any { from n: Node (n.size >= least) to b: Box (label <- n.label, link <- Ring(n)) }
        rule Inner extends Any {
            from n: Node (n.children->notEmpty())
            using { kinds: Set(String) = n.tags->asSet(); }
            to b: Box (items <- Sequence{n.children, tags}),
               tags: distinct Box foreach (tag at i in kinds) (label <- tag, count <- i)
        }
        rule Flowers extends Any { from n: Flower to b: Crate (lid <- Lid(n.scent)) }
        lazy rule Lid { from text: String to b: Box (label <- text.toUpperCase()) }
        unique lazy rule Ring {
            from n: Node (n <> null) to b: Box (label <- "(" + n.name + ")", link <- Ring(n.next))
        }
    }
}

#[test]
fn parameters_are_given_by_name() -> Result<()> {
    let output = Whole::with("prefix", "1")?.run(&forest())?;
    assert_eq!(
        value(&output.model, "Box.allInstances().label"),
        "Bag{'1oak', '1rose', 'ROSE', 'old', 'tall', '(oak)', '(elm)', '(bud)', '(rose)'}"
    );
    assert_eq!(output.trace.unresolved().count(), 1);
    let fewer = Whole::with("prefix", "")?.with("least", 3)?.run(&forest())?.model;
    assert_eq!(boxes::Crate::all(&fewer).len(), 0);
    let message = |result: Result<_>| result.err().unwrap().to_string();
    assert_eq!(message(Whole::run(&forest()).map(drop)), "`Whole` needs a value for its parameter `prefix`");
    assert_eq!(message(Whole::with("suffix", "").map(drop)), "no step has a parameter `suffix`");
    assert_eq!(
        message(Whole::with("least", "x").map(drop)),
        "the parameter `least` takes a value of type `Integer`"
    );
    Ok(())
}

transformation!(Pack: trees -> boxes = include "tests/runtime/files/Pack.atl");
transformation!(Seal: refining boxes = include "tests/runtime/files/Seal.atl");
transformation!(Split: (trees, trees) -> (boxes, boxes) = include "$CARGO_MANIFEST_DIR/tests/runtime/files/Split.atl");
chain!(Ship = Pack >> Seal);

#[test]
fn atl_files_are_included_with_their_libraries() -> Result<()> {
    let input = forest();
    run_both::<Seal>(&run_both::<Pack>(&input)?)?;
    let output = Ship::run(&input)?;
    assert_eq!(
        value(&output.model, "Box.allInstances().label"),
        "Bag{'oak', 'bud', 'rose', 'lid', 'elm', 'lid'}"
    );
    let elm = trees::Node::all(&input).next_back().unwrap();
    let made =
        output.trace.targets_of(elm).into_iter().filter_map(|id| boxes::Box::from_id(&output.model, id));
    assert_eq!(made.filter_map(|each| each.label(&output.model)).collect::<Vec<_>>(), ["elm", "lid"]);
    Ok(())
}

transformation! {
    Sort: (old: trees, new: trees) -> (boxes, trees) {
        rule Fresh {
            from n: Node in new (not Node.allInstancesFrom("old")->exists(o | o.name = n.name))
            to b: Box (label <- n.name), t: Leaf (name <- n.name)
        }
    }
}

#[test]
fn several_models_go_in_and_out() -> Result<()> {
    let mut grown = trees::Model::load(file("files/forest.xmi"))?;
    trees::Node::new(&mut grown).set_name(&mut grown, "ash");
    let (old, new) = Split::run(&(forest(), grown.clone()))?.model;
    let shown = "Box.allInstances()->collect(Sequence{oclTypeName(), count})";
    assert_eq!([value(&old, shown), value(&new, shown)], ["Bag{'Box', 5}", "Bag{'Crate', 9}"]);
    let (packed, planted) = Sort::run(&(forest(), grown))?.model;
    assert_eq!(value(&packed, "Box.allInstances().label"), "Bag{'ash'}");
    assert_eq!(value(&planted, "Named.allInstances().name"), "Bag{'ash'}");
    Ok(())
}

transformation! {
    Native: trees -> boxes {
        extern def shout(text: String, times: Integer): String;
        extern def spread(sizes: Sequence(Integer)): Real;
        rule Nodes { from n: Node to b: Box (label <- shout(n.name, n.children->size()), ratio <- spread(n.children.size)) }
    }
}

#[test]
fn rust_helpers_are_called_by_name() -> Result<()> {
    backchain::register("shout", |text: String, times: i64| text + &"!".repeat(times as usize));
    backchain::register("spread", |sizes: Vec<i64>| Some((sizes.iter().max()? - sizes.iter().min()?) as f64));
    let output = run_both::<Native>(&forest())?;
    assert_eq!(value(&output, "Box.allInstances().label"), "Bag{'oak!!', 'bud', 'rose', 'elm'}");
    assert_eq!(value(&output, "Box.allInstances().ratio"), "Bag{1.0, 0.0, 0.0, 0.0}");
    assert_eq!(value(&output, "extern def shout(a: String, b: Integer): Integer; shout('', 1)"), "invalid");
    let mut nameless = trees::Model::new();
    trees::Node::new(&mut nameless);
    let Err(backchain::Error::Run(failure)) = Native::run(&nameless) else { panic!("`shout` takes no null") };
    assert_eq!((failure.kind, failure.binding.as_deref()), (FailureKind::Invalid, Some("label")));
    assert!(failure.place.as_ref().unwrap().file.ends_with("macros.rs"));
    Ok(())
}

#[test]
fn constraints_combine_and_relate_both_sides() -> Result<()> {
    let (input, broken) = (forest(), ocl!(trees: Node.allInstances()->forAll(n | n.parent.size > 0)));
    let small = Constraint::<trees::Model>::parse("Leaf.allInstances()->forAll(size < 3)")?;
    let verdicts =
        [broken.clone(), broken.not(), broken.or(&small), broken.and(&small), broken.implies(&small.not())];
    assert_eq!(verdicts.map(|each| each.holds(&input)), [false, true, true, false, true]);
    let faithful = ocl!(trees -> boxes:
        Node.allInstances()->forAll(n | Box.allInstances()->one(b | b.oclSources()->includes(n) and b.count = n.size)));
    assert!(faithful.holds(&input, &Pack::run(&input)?));
    Ok(())
}

#[test]
fn a_long_chain_of_comparisons_takes_the_first_that_holds() -> Result<()> {
    metamodel!(mod words { class Word { text: String[0..1], rank: Integer } });
    transformation!(Rank: words -> words {
        def rank(t: Tuple(tag: String)): Integer =
            if t.tag = "b" then 1 elseif t.tag = "aa" or t.tag = "" then 2 elseif t.tag = "b" then 3
            elseif t.tag = "a" then 4 elseif t.tag <> null and t.tag.size() = 3 then 5 else 6 endif;
        def guarded(t: Tuple(tag: String)): Integer =
            if t <> null and (t.tag = "a" or t.tag = "b" or t.tag = "c") then 10
            elseif t <> null and t.tag = "aa" then 20 else 30 endif;
        rule R {
            from w: Word
            to   r: Word (rank <- rank(Tuple{tag = w.text}) + guarded(if w.text = "" then null else Tuple{tag = w.text} endif))
        }
    });
    let mut input = words::Model::new();
    for text in ["b", "aa", "", "a", "abc", "c"] {
        words::Word::new(&mut input).set_text(&mut input, text);
    }
    words::Word::new(&mut input);
    let output = run_both::<Rank>(&input)?;
    assert_eq!(
        Vec::from_iter(words::Word::all(&output).map(|word| word.rank(&output))),
        [11, 22, 32, 14, 35, 16, 36]
    );
    Ok(())
}
