//! The one place where a function's names, signatures, help text and body meet.

use pigbook_data::{Error, Result};

use crate::body::{Body, Call};

/// Makes the body for one call, once an overload has been chosen.
type Bind = fn(&Call) -> Result<Body>;

pub(crate) struct Declaration {
    /// `UPPER` is a builtin. `piggybank.string.UPPER` and `tutorial.ToLower` abbreviate classes.
    pub names: &'static [&'static str],
    /// In the notation of [`Signature`](crate::signature::Signature).
    pub signatures: &'static [&'static str],
    /// What the strings of a DEFINE stand for. A last name that ends in `...` may repeat.
    pub constructor: &'static [&'static str],
    pub help: &'static str,
    pub example: &'static str,
    pub bind: Bind,
}

/// A declaration that still lacks its body.
pub(crate) struct Draft {
    names: &'static [&'static str],
    signatures: &'static [&'static str],
    constructor: &'static [&'static str],
    help: &'static str,
    example: &'static str,
}

pub(crate) const fn function(
    names: &'static [&'static str],
    signatures: &'static [&'static str],
) -> Draft {
    Draft { names, signatures, constructor: &[], help: "", example: "" }
}

impl Draft {
    pub const fn constructor(self, constructor: &'static [&'static str]) -> Self {
        Self { constructor, ..self }
    }

    pub const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    pub const fn example(self, example: &'static str) -> Self {
        Self { example, ..self }
    }

    pub const fn body(self, bind: Bind) -> Declaration {
        let Self { names, signatures, constructor, help, example } = self;
        Declaration { names, signatures, constructor, help, example, bind }
    }
}

impl Declaration {
    pub fn check_constructor(&self, name: &str, given: &[String]) -> Result<()> {
        let repeats = self.constructor.last().is_some_and(|last| last.ends_with("..."));
        if repeats || given.len() <= self.constructor.len() {
            return Ok(());
        }
        let hint = match self.constructor {
            [] => format!("define it as {name}(), and give the arguments where it is called"),
            names => format!("it takes at most: {}", names.join(", ")),
        };
        Err(Error::new(format!("the DEFINE of {name} has too many arguments")).hint(hint))
    }
}
