//! Functions that are called for an effect, or whose answers depend on earlier calls.

use parking_lot::Mutex;
use pigbook_data::{Column, Env, Error, Result};

use crate::batch::Batch;
use crate::body::{Body, Call};
use crate::declaration::{Declaration, function};
use crate::java::math::Random;

pub(super) static FUNCTIONS: &[Declaration] = &[
    function(&["Assert"], &["(condition: boolean) -> boolean", "(condition: boolean, message: any) -> boolean"])
        .help("True if the condition holds. Otherwise the run fails with the message.")
        .example("org.apache.pig.builtin.Assert(true, 'never shown')")
        .body(|_| Ok(Body::fallible(assert))),
    function(&["RANDOM", "piggybank.math.RANDOM"], &["(ignored: any...) -> double"])
        .constructor(&["seed"])
        .help("A random number from 0 up to but not including 1. With a seed, the numbers are those of Java's generator.")
        .example("RANDOM()")
        .body(random),
    function(&["UniqueID"], &["() -> chararray"])
        .help("A different text for each row, such as `0-17`.")
        .example("UniqueID()")
        .body(|_| Ok(unique_id())),
];

/// State that all threads of a run share, and that the next run begins afresh.
struct PerRun<T> {
    initial: T,
    /// When the run began, and its state.
    current: Mutex<(i64, T)>,
}

impl<T: Copy> PerRun<T> {
    fn new(initial: T) -> Self {
        Self { initial, current: Mutex::new((0, initial)) }
    }

    fn with<R>(&self, env: &Env, step: impl FnOnce(&mut T) -> R) -> R {
        let mut current = self.current.lock();
        if current.0 != env.started {
            *current = (env.started, self.initial);
        }
        step(&mut current.1)
    }
}

fn assert(batch: &Batch) -> Result<Column> {
    let conditions = &batch.columns[0];
    let Some(row) = conditions.booleans().iter().position(|holds| holds != Some(true)) else {
        return Ok(conditions.clone());
    };
    let message = batch.columns.get(1).map(|messages| format!(": {}", messages.value(row)));
    Err(Error::new(format!("Assertion violated{}", message.unwrap_or_default())))
}

fn random(call: &Call) -> Result<Body> {
    let body = match call.constructor.first() {
        None => Body::total(|batch| batch.with_columns(&[]).each(|_| rand::random::<f64>())),
        Some(seed) => {
            let seed = seed
                .parse()
                .map_err(|_| Error::new(format!("the seed '{seed}' is not a whole number")))?;
            let generator = PerRun::new(Random::new(seed));
            Body::total(move |batch| {
                generator.with(batch.env, |generator| {
                    batch.with_columns(&[]).each(|_| generator.next_double())
                })
            })
        }
    };
    Ok(body.nondeterministic().with_generated_name())
}

fn unique_id() -> Body {
    let issued = PerRun::new(0);
    let body = Body::total(move |batch| {
        let first =
            issued.with(batch.env, |issued| std::mem::replace(issued, *issued + batch.rows));
        batch.write_each(|row, out| {
            out.push_str(itoa::Buffer::new().format(batch.env.task));
            out.push('-');
            out.push_str(itoa::Buffer::new().format(first + row));
            Ok(true)
        })
    });
    body.nondeterministic().named("uniqueid")
}
