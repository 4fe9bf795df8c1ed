//! A function bound to the types of its arguments, ready to run on columns.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use pigbook_data::{Column, Error, Field, OpenSchemaFieldType, Result, RunContext, Type, Value};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::batch::ArgumentBatch;
use crate::body::{CallSite, FunctionBody};
use crate::{CallSeed, catalog, library, overload, star_call};

/// The size of the range of call numbers reserved for each partition. No partition uses all of it.
const MAX_CALLS_PER_PARTITION: u64 = 1_000_000_000_000;

/// The error for a call that cannot be bound: a message and an optional hint.
pub type BindError = Error;

/// What the planner knows about an argument: its name, its type and its value if it is constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArgumentInfo {
    pub field: Field,
    pub constant: Option<Value>,
}

/// A call of a built-in function, bound to its argument types. Equality and serialisation use the
/// inputs of the binding, and deserialising binds the call again.
#[derive(Clone)]
pub struct BoundBuiltin(Arc<BoundBuiltinInner>, Option<Arc<NondeterministicState>>);

/// The extra state of a nondeterministic function such as RANDOM.
struct NondeterministicState {
    seed_state: CallSeed,
    /// The number of the next call. If it is `None`, calls are numbered from zero in each batch.
    next_call: Option<AtomicU64>,
}

/// The result of binding a call, which all copies of a [`BoundBuiltin`] share.
struct BoundBuiltinInner {
    request: BuiltinBindRequest,
    body: FunctionBody,
    parameters: Vec<Type>,
    result: Field,
}

/// The inputs from which a call is bound.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct BuiltinBindRequest {
    name: String,
    constructor: Vec<String>,
    form: CallSyntax,
}

/// The syntax of a call: ordinary arguments, `f(*)` on rows with no schema, or MATCHES.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum CallSyntax {
    Call(Vec<ArgumentInfo>),
    Spliced(OpenSchemaFieldType),
    Matches(Vec<ArgumentInfo>),
}

impl BoundBuiltin {
    /// Binds a builtin by its short name, or any function by its full class name. `constructor`
    /// holds the arguments from its DEFINE.
    pub fn bind(
        name: &str,
        constructor: &[String],
        arguments: &[ArgumentInfo],
    ) -> Result<Self, BindError> {
        Self::of(name, constructor, CallSyntax::Call(arguments.to_vec()))
    }

    /// Binds `f(*)` on rows with no schema. [`BoundBuiltin::call`] then takes a single column, in
    /// which each row is a tuple of all the arguments.
    pub fn bind_star(
        name: &str,
        constructor: &[String],
        element: OpenSchemaFieldType,
    ) -> Result<Self, BindError> {
        Self::of(name, constructor, CallSyntax::Spliced(element))
    }

    /// Binds the MATCHES operator to its text and its pattern.
    pub fn matches(arguments: &[ArgumentInfo]) -> Result<Self, BindError> {
        Self::of("MATCHES", &[], CallSyntax::Matches(arguments.to_vec()))
    }

    fn of(name: &str, constructor: &[String], form: CallSyntax) -> Result<Self> {
        let (name, constructor) = (name.to_owned(), constructor.to_vec());
        Self::from_request(BuiltinBindRequest { name, constructor, form })
    }

    fn from_request(request: BuiltinBindRequest) -> Result<Self> {
        let BuiltinBindRequest { name, constructor, form } = &request;
        let (body, parameters, result) = match form {
            CallSyntax::Call(arguments) => {
                bind_class(catalog::find(name)?, constructor, arguments)?
            }
            CallSyntax::Matches(arguments) => {
                bind_class(library::matches_operator(), constructor, arguments)?
            }
            CallSyntax::Spliced(element) => star_call::bind(name, constructor, *element)?,
        };
        Ok(Self(Arc::new(BoundBuiltinInner { request, body, parameters, result }), None))
    }

    /// Attaches a seed state if the function is nondeterministic. The closure gets its name.
    pub fn with_seed_state(self, draw: impl FnOnce(&str) -> CallSeed) -> Self {
        if self.is_deterministic() {
            return self;
        }
        let state = NondeterministicState { seed_state: draw(self.name()), next_call: None };
        Self(self.0, Some(Arc::new(state)))
    }

    /// Returns whether a row's result depends on how many rows came before it. Such a function must
    /// receive the same rows in the same order in every run.
    pub fn counts_calls(&self) -> bool {
        self.0.body.counts_calls
    }

    /// Returns a copy whose call counter starts at the beginning of this partition's range.
    pub fn for_partition(&self, partition: usize) -> Self {
        let next_call = Some(AtomicU64::new(partition as u64 * MAX_CALLS_PER_PARTITION));
        let state =
            NondeterministicState { seed_state: self.seed_state().unwrap_or_default(), next_call };
        Self(self.0.clone(), Some(Arc::new(state)))
    }

    fn seed_state(&self) -> Option<CallSeed> {
        self.1.as_ref().map(|state| state.seed_state)
    }

    /// Returns the function's name without its package.
    pub fn name(&self) -> &str {
        catalog::simple_name(&self.0.request.name)
    }

    /// Returns the arguments from the function's DEFINE.
    pub fn constructor(&self) -> &[String] {
        &self.0.request.constructor
    }

    /// Returns what was known of the arguments when the call was bound. For `f(*)` on rows with no
    /// schema, whose one argument is the whole row, it is `None`.
    pub fn arguments(&self) -> Option<&[ArgumentInfo]> {
        match &self.0.request.form {
            CallSyntax::Call(arguments) | CallSyntax::Matches(arguments) => Some(arguments),
            CallSyntax::Spliced(_) => None,
        }
    }

    /// Returns the types that the caller must cast the arguments to.
    pub fn parameter_types(&self) -> &[Type] {
        &self.0.parameters
    }

    pub fn result(&self) -> &Field {
        &self.0.result
    }

    /// Returns whether equal arguments always give equal results, in this run and in any other.
    pub fn is_deterministic(&self) -> bool {
        self.0.body.is_deterministic
    }

    /// Returns the paths of the files and folders that the function reads, as written in the
    /// script.
    pub fn side_files(&self) -> &[String] {
        &self.0.body.side_files
    }

    /// Returns whether any input can make [`BoundBuiltin::call`] return an error.
    pub fn can_fail(&self) -> bool {
        self.0.body.can_fail
    }

    /// Computes `rows` results from one column for each parameter.
    pub fn call(&self, arguments: &[Column], rows: usize, env: &RunContext) -> Result<Column> {
        let draw =
            self.seed_state().unwrap_or(CallSeed { time: env.started, ..CallSeed::default() });
        let next_call = self.1.as_ref().and_then(|state| state.next_call.as_ref());
        let first_call = next_call.map_or(0, |next| next.fetch_add(rows as u64, Ordering::Relaxed));
        let (name, result) = (self.name(), &self.0.result.ty);
        self.run(&ArgumentBatch {
            columns: arguments,
            rows,
            env,
            name,
            result,
            seed_state: draw,
            first_call,
        })
    }

    pub(crate) fn run(&self, batch: &ArgumentBatch) -> Result<Column> {
        (self.0.body.run)(batch).map_err(|error| prefix_with_name(self.name(), error))
    }
}

fn bind_class(
    class: &catalog::BuiltinClassEntry,
    constructor: &[String],
    arguments: &[ArgumentInfo],
) -> Result<(FunctionBody, Vec<Type>, Field)> {
    let name = catalog::simple_name(&class.name);
    class.declaration.check_constructor(name, constructor)?;
    let signature = overload::choose(name, &class.signatures, arguments)?;
    let parameters = signature.parameter_types(arguments);
    let call = CallSite { constructor, arguments, parameters, result: &signature.result };
    let mut body =
        (class.declaration.bind)(&call).map_err(|error| prefix_with_name(name, error))?;
    let result = Field::maybe_named(
        body.naming.apply(&class.implementation(signature), arguments),
        body.result.take().unwrap_or_else(|| signature.result.clone()),
    );
    let parameters = body.parameters.take().unwrap_or(call.parameters);
    Ok((body, parameters, result))
}

fn prefix_with_name(name: &str, error: Error) -> Error {
    match error.message.starts_with(name) {
        true => error,
        false => Error { message: format!("{name}: {}", error.message), ..error },
    }
}

impl fmt::Debug for BoundBuiltin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.request.fmt(f)
    }
}

impl PartialEq for BoundBuiltin {
    fn eq(&self, other: &Self) -> bool {
        self.0.request == other.0.request && self.seed_state() == other.seed_state()
    }
}

impl Serialize for BoundBuiltin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.0.request, self.seed_state()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for BoundBuiltin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (request, draw) = <(BuiltinBindRequest, Option<CallSeed>)>::deserialize(deserializer)?;
        let function = Self::from_request(request).map_err(de::Error::custom)?;
        Ok(draw.into_iter().fold(function, |function, draw| function.with_seed_state(|_| draw)))
    }
}
