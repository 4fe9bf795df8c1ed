//! Arguments that are programs: regular expressions, date patterns and the like.

use std::collections::HashMap;
use std::hash::Hash;

use arrow::array::LargeStringArray;
use pigbook_data::{Error, Result};

use crate::batch::Batch;
use crate::body::Call;

/// Bounds the memory of a column in which every row has a pattern of its own.
const MOST_CACHED: usize = 256;

/// The compiled form of a chararray argument. A constant is compiled once, when it is bound.
pub(crate) struct Compiled<T> {
    position: usize,
    compile: Box<Compile<T>>,
    constant: Option<Result<T, String>>,
}

type Compile<T> = dyn Fn(&str) -> Result<T, String> + Send + Sync;

impl<T: Clone> Compiled<T> {
    /// For a function that fails on a malformed argument, and so may as well fail at once.
    pub fn checked(
        call: &Call,
        position: usize,
        compile: impl Fn(&str) -> Result<T, String> + Send + Sync + 'static,
    ) -> Result<Self> {
        let compiled = Self::new(call, position, compile);
        match &compiled.constant {
            Some(Err(reason)) => Err(Error::new(reason)),
            _ => Ok(compiled),
        }
    }

    pub fn new(
        call: &Call,
        position: usize,
        compile: impl Fn(&str) -> Result<T, String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            position,
            constant: call.constant_text(position).map(&compile),
            compile: Box::new(compile),
        }
    }

    /// The argument, if it is a constant and well formed.
    pub fn constant(&self) -> Option<&T> {
        self.constant.as_ref()?.as_ref().ok()
    }

    /// Supplies the text of an argument that the call left out.
    pub fn or(mut self, call: &Call, default: &str) -> Self {
        if self.position >= call.arguments.len() {
            self.constant = Some((self.compile)(default));
        }
        self
    }

    pub fn on<'a>(&'a self, batch: &Batch<'a>) -> Lookup<'a, T> {
        match &self.constant {
            Some(constant) => Lookup::Constant(constant.clone()),
            None => Lookup::PerRow {
                sources: batch.texts(self.position),
                compile: &*self.compile,
                cache: Cache::default(),
            },
        }
    }
}

/// The compiled argument of each row of one batch.
pub(crate) enum Lookup<'a, T> {
    Constant(Result<T, String>),
    PerRow { sources: &'a LargeStringArray, compile: &'a Compile<T>, cache: Cache<&'a str, T> },
}

impl<T> Lookup<'_, T> {
    #[inline]
    pub fn get(&mut self, row: usize) -> Result<&mut T> {
        let compiled = match self {
            Self::Constant(constant) => constant,
            Self::PerRow { sources, compile, cache } => cache.get(sources.value(row), compile),
        };
        compiled.as_mut().map_err(|reason| Error::new(reason.as_str()))
    }
}

/// What some texts compiled to.
pub(crate) struct Cache<K, T>(HashMap<K, Result<T, String>, foldhash::fast::RandomState>);

impl<K, T> Default for Cache<K, T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: AsRef<str> + Hash + Eq, T> Cache<K, T> {
    pub fn get(
        &mut self,
        source: K,
        compile: impl FnOnce(&str) -> Result<T, String>,
    ) -> &mut Result<T, String> {
        if self.0.len() > MOST_CACHED {
            self.0.clear();
        }
        self.0.entry(source).or_insert_with_key(|source| compile(source.as_ref()))
    }
}
