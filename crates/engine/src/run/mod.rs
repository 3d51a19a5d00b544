//! Runs one transformation, in the three phases that the core form states: match, bind and link.

mod linking;
mod matching;
mod refining;
mod schedule;

use crate::evaluate::record::Matches;
use crate::evaluate::{Code, Compiled, Shared, Val};
use crate::program::expect_schema;
use crate::rules::layout::RunLayout;
use crate::{Checker, Failure, FailureKind, Limits, Output};
use backchain_lang::core::{Expr, ExprKind, Literal, Metamodel, Name, RuleSet, Side, Type};
use backchain_lang::plan::{Outline, Plan};
use backchain_model::Model;
use std::sync::{Arc, OnceLock};

/// A transformation that is ready to run. Cloning is cheap.
#[derive(Clone)]
pub struct Step {
    prepared: Arc<Prepared>,
    /// By parameter, the value that it was given.
    arguments: Vec<Option<Literal>>,
    limits: Limits,
}

struct Prepared {
    transformation: RuleSet,
    layout: Arc<RunLayout>,
    code: Arc<Code>,
    /// For its source and its target, once they are needed.
    checkers: [OnceLock<Checker>; 2],
}

impl std::fmt::Debug for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Step").field(self.name()).finish()
    }
}

impl Step {
    /// Plans a transformation for the interpreter.
    pub fn new(transformation: RuleSet) -> Step {
        Step::of(Code::interpreted(Plan::of_transformation(&transformation, false)), transformation)
    }

    #[doc(hidden)]
    pub fn compiled(transformation: RuleSet, outline: Outline, roots: &'static [Compiled]) -> Step {
        Step::of(Code::compiled(outline, roots), transformation)
    }

    fn of(code: Code, transformation: RuleSet) -> Step {
        let (layout, arguments) =
            (RunLayout::new(&transformation).into(), vec![None; transformation.module.parameters.len()]);
        Step {
            prepared: Arc::new(Prepared {
                transformation,
                layout,
                code: code.into(),
                checkers: Default::default(),
            }),
            arguments,
            limits: Limits::default(),
        }
    }

    /// The same rules, compiled or not as before, between other metamodels. Those may differ from its own only in their
    /// OCL and their lower bounds.
    pub fn between(&self, source: Arc<Metamodel>, target: Arc<Metamodel>) -> Step {
        let Prepared { transformation, layout, code, .. } = &*self.prepared;
        let transformation = RuleSet { source, target, module: transformation.module.clone() };
        let prepared = Prepared {
            transformation,
            layout: layout.clone(),
            code: code.clone(),
            checkers: Default::default(),
        };
        Step { prepared: Arc::new(prepared), ..self.clone() }
    }

    /// The checker of its source or its target.
    pub(crate) fn checker(&self, side: Side) -> &Checker {
        let side = side as usize;
        let Prepared { transformation, checkers, .. } = &*self.prepared;
        checkers[side].get_or_init(|| Checker::new([&transformation.source, &transformation.target][side]))
    }

    /// Its name.
    pub fn name(&self) -> &Name {
        &self.transformation().module.name
    }

    /// Its core form.
    pub fn transformation(&self) -> &RuleSet {
        &self.prepared.transformation
    }

    /// Its core form, with each parameter replaced by its value.
    pub fn closed(&self) -> Result<RuleSet, Failure> {
        self.expect_arguments()?;
        let mut transformation = self.transformation().clone();
        let parameters = std::mem::take(&mut transformation.module.parameters);
        for (index, parameter) in parameters.iter().enumerate().rev() {
            let value = self.arguments[index]
                .clone()
                .map(Expr::from)
                .or(parameter.default.clone())
                .unwrap_or_else(Expr::invalid);
            let replace = &mut |node: Expr| {
                if *node.kind() == ExprKind::Parameter(index) { value.substitute([]) } else { node }
            };
            transformation.module.expressions_mut().for_each(|expr| *expr = expr.rewrite(replace));
        }
        Ok(transformation)
    }

    /// The same, within other limits.
    pub fn limited(self, limits: Limits) -> Step {
        Step { limits, ..self }
    }

    /// Gives a value to a parameter, and says whether there is one of this name.
    pub(crate) fn set(&mut self, name: &str, value: impl Fn(bool) -> Literal) -> Result<bool, Failure> {
        let parameters = &self.prepared.transformation.module.parameters;
        let Some(index) = parameters.iter().position(|parameter| &*parameter.name == name) else {
            return Ok(false);
        };
        let wanted = &parameters[index].ty;
        let value = value(*wanted == Type::String);
        if Expr::from(value.clone()).ty().join(wanted) != *wanted {
            return Err(Failure::new(
                FailureKind::Setup,
                format!("the parameter `{name}` takes a value of type `{wanted:?}`"),
            ));
        }
        self.arguments[index] = Some(value);
        Ok(true)
    }

    fn expect_arguments(&self) -> Result<(), Failure> {
        let mut parameters = self.transformation().module.parameters.iter().zip(&self.arguments);
        match parameters.find(|(parameter, given)| parameter.default.is_none() && given.is_none()) {
            Some((missing, _)) => Err(Failure::new(
                FailureKind::Setup,
                format!("`{}` needs a value for its parameter `{}`", self.name(), missing.name),
            )),
            None => Ok(()),
        }
    }

    /// Runs the rules alone, and checks neither the input nor the output.
    pub fn run_lenient(&self, input: &Model) -> Result<Output, Failure> {
        self.attempt(input).or_else(|failure| match failure.kind {
            FailureKind::Invalid => self
                .run_on(&Code::interpreted(Plan::of_transformation(self.transformation(), true)), input)
                .and(Err(failure)),
            _ => Err(failure),
        })
    }

    /// Like [`Step::run_lenient`], but quicker to fail, since it does not look for the [cause](crate::Details::cause).
    pub fn attempt(&self, input: &Model) -> Result<Output, Failure> {
        self.run_on(&self.prepared.code, input)
    }

    fn run_on(&self, code: &Code, input: &Model) -> Result<Output, Failure> {
        let Prepared { transformation, layout, .. } = &*self.prepared;
        expect_schema(input, &transformation.source.schema)?;
        self.expect_arguments()?;
        let has_decimals = input.schema().features().any(|id| matches!(&input.schema()[id].ty, backchain_model::FeatureType::Data(data) if data.is_decimal()));
        let spellings = (has_decimals || layout.columns.iter().any(|column| column.has_spellings))
            .then(|| input.spellings());
        let (ran, blocks) = {
            let mut shared = Shared::new(code, [input, input], self.limits);
            shared.schemas[1] = &transformation.target.schema;
            shared.spellings = spellings.as_ref();
            shared.parameters = self.arguments.iter().map(|given| given.as_ref().map(Val::of)).collect();
            let blocks = shared.matches.insert(Matches::new(&transformation.module, layout)).blocks.clone();
            (schedule::run(&shared, transformation), blocks)
        };
        let (model, record) = ran.map_err(|mut failure| {
            failure.step = Some((0, self.name().clone()));
            failure
        })?;
        let blocks = Arc::into_inner(blocks).into_iter().flatten().filter_map(OnceLock::into_inner);
        Ok(Output { model, trace: record.finish(blocks) })
    }
}
