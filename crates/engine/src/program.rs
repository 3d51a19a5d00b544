//! Queries that are ready to evaluate.

use crate::evaluate::{Code, Compiled, Cx, Shared};
use crate::limits::Limits;
use crate::{Failure, FailureKind, Output, Value};
use backchain_lang::core::{Expr, Op, Query, Variable};
use backchain_lang::plan::{Cause, Outline, Plan};
use backchain_model::{Model, ObjId, Package, Schema};
use std::sync::{Arc, LazyLock};

/// A planned query, or several expressions that share its definitions.
#[derive(Clone)]
pub struct Program {
    code: Arc<Code>,
    source: Arc<Schema>,
    target: Option<Arc<Schema>>,
    limits: Limits,
}

/// Refuses a model that is not of a schema.
pub(crate) fn expect_schema(model: &Model, schema: &Schema) -> Result<(), Failure> {
    if model.schema().has_same_models(schema) {
        return Ok(());
    }
    let (found, wanted) = (model.schema().name(), schema.name());
    let found = if found == wanted { "another metamodel of that name".into() } else { format!("`{found}`") };
    Err(Failure::new(FailureKind::Setup, format!("expected a model of `{wanted}`, found one of {found}")))
}

impl Program {
    /// Plans a query for the interpreter.
    pub fn new(query: &Query) -> Program {
        Program::of(query, Code::interpreted(Plan::of_query(query, false)))
    }

    /// Plans expressions that call a query's definitions, each with its free variables, for
    /// [`Program::with`]. Those of one session share what they have worked out.
    pub fn several(query: &Query, bodies: &[(Vec<Variable>, Expr)]) -> Program {
        Program::of(query, Code::interpreted(Plan::of_expressions(query, bodies, false)))
    }

    /// Like [`Program::several`], but slower, so that [`Evaluator::cause`] has an answer.
    pub fn watched(query: &Query, bodies: &[(Vec<Variable>, Expr)]) -> Program {
        Program::of(query, Code::interpreted(Plan::of_expressions(query, bodies, true)))
    }

    #[doc(hidden)]
    pub fn compiled(query: &Query, outline: Outline, roots: &'static [Compiled]) -> Program {
        Program::of(query, Code::compiled(outline, roots))
    }

    fn of(query: &Query, code: Code) -> Program {
        Program {
            code: Arc::new(code),
            source: query.source.clone(),
            target: query.target.clone(),
            limits: Limits::default(),
        }
    }

    /// The same, within other limits.
    pub fn limited(self, limits: Limits) -> Program {
        Program { limits, ..self }
    }

    /// Its value on a model.
    pub fn evaluate(&self, model: &Model) -> Result<Value, Failure> {
        self.with(model, None, |evaluator| evaluator.value(0, &[]))?
    }

    /// Its value on the input and the output of a run.
    pub fn evaluate_run(&self, input: &Model, output: &Output) -> Result<Value, Failure> {
        self.with(input, Some(output), |evaluator| evaluator.value(0, &[]))?
    }

    /// Whether it is `true` on a model.
    pub fn holds(&self, model: &Model) -> Result<bool, Failure> {
        Ok(self.evaluate(model)?.is_true())
    }

    /// Lets a function evaluate its expressions on a model, or on a run.
    pub fn with<T>(
        &self,
        model: &Model,
        output: Option<&Output>,
        session: impl FnOnce(&mut Evaluator<'_, '_>) -> T,
    ) -> Result<T, Failure> {
        expect_schema(model, &self.source)?;
        let target = output.map(|output| &output.model);
        match (&self.target, target) {
            (Some(schema), Some(target)) => expect_schema(target, schema)?,
            (Some(_), None) => {
                return Err(Failure::new(
                    FailureKind::Setup,
                    "this query speaks of a source and a target, and was given one model",
                ));
            }
            (None, _) => {}
        }
        let spellings = Some(model.spellings()).filter(|all| target.is_none() && !all.is_empty());
        let mut shared = Shared::new(&self.code, [model, target.unwrap_or(model)], self.limits);
        shared.spellings = spellings.as_ref();
        shared.trace = output.map(|output| &output.trace);
        let cx = Cx::new(&shared);
        Ok(session(&mut Evaluator { region: cx.region(), cx: &cx, failure: None }))
    }

    /// The same on a model that is being edited, which must be of its schema, within some limits.
    #[doc(hidden)]
    pub fn observed<T>(
        &self,
        model: &Model,
        observer: &dyn crate::Observer,
        limits: Limits,
        session: impl FnOnce(&mut Evaluator<'_, '_>) -> T,
    ) -> T {
        assert!(model.schema().has_same_models(&self.source), "the model is of another schema");
        let shared = Shared::new(&self.code, [model, model], limits);
        let cx = Cx::new(&shared).observed(observer);
        session(&mut Evaluator { region: cx.region(), cx: &cx, failure: None })
    }
}

/// A [`Program`] on one model.
pub struct Evaluator<'c, 'a> {
    cx: &'c Cx<'a>,
    region: crate::evaluate::Region,
    failure: Option<Failure>,
}

impl Evaluator<'_, '_> {
    /// The value of one of the expressions, given those of its variables. After a failure, every
    /// later call fails too.
    pub fn value(&mut self, index: usize, arguments: &[Value]) -> Result<Value, Failure> {
        let cx = self.cx;
        cx.cause.set(None);
        cx.refuel();
        let arguments: smallvec::SmallVec<[_; 4]> =
            arguments.iter().map(|argument| cx.borrowed(argument)).collect();
        let value = cx.owned(cx.deep(&|| cx.root(index, &arguments)));
        // SAFETY: `value` is a copy that owns its memory.
        unsafe { cx.sweep(&mut self.region, &mut []) };
        self.failure = self.failure.take().or(cx.outcome().err());
        self.failure.clone().map_or(Ok(value), Err)
    }

    /// The [work](Limits::work) that the last value took, or a little more if it failed.
    pub fn work(&self) -> u64 {
        self.cx.spent()
    }

    /// The value of the first expression, with the path and the text of each `writeTo` that it called.
    pub(crate) fn value_and_files(&mut self) -> Result<(Value, Vec<(String, String)>), Failure> {
        self.cx.files.replace(Some(Vec::new()));
        Ok((self.value(0, &[])?, self.cx.files.take().unwrap_or_default()))
    }

    /// The objects that were at hand at the [cause](Evaluator::cause).
    pub(crate) fn suspects(&self) -> Vec<ObjId> {
        let mut objects: Vec<ObjId> = self.cx.suspects.get().into_iter().flatten().collect();
        objects.dedup();
        objects
    }

    /// Why the last value was `invalid`, if the program is [watched](Program::watched).
    pub fn cause(&self) -> Option<Cause> {
        self.cx.cause.get().cloned()
    }
}

/// A strict operation on values that hold no object. `None` if the result would be very large.
pub fn fold(op: Op, operands: &[Value]) -> Option<Value> {
    static NOTHING: LazyLock<(Code, Model)> = LazyLock::new(|| {
        (Code::compiled(Outline::default(), &[]), Model::new(Arc::new(Schema::empty(Package::new("", None)))))
    });
    let (code, model) = &*NOTHING;
    let shared = Shared::new(code, [model, model], Limits::SMALL);
    let cx = Cx::new(&shared);
    let value =
        cx.owned(cx.apply(op, &operands.iter().map(|operand| cx.borrowed(operand)).collect::<Vec<_>>()));
    cx.outcome().ok().map(|()| value)
}
