//! Pig's builtin, piggybank and tutorial functions, native and vectorised.
//!
//! Each function is one declaration in `library`: its names, signatures, help text and body.
//! [`BoundBuiltin::bind`] finds the declaration, picks an overload as Pig would, and returns a call
//! that runs on whole columns. [`declarations`] lists the functions for the manual and help.

pub mod aggregate;
mod batch;
mod body;
mod catalog;
mod compiled;
mod declaration;
mod function;
mod java;
mod joda;
mod library;
mod output;
mod overload;
mod reference;
mod seed_state;
mod signature;
mod star_call;

pub use catalog::{is_extension, is_known};
pub use function::{ArgumentInfo, BindError, BoundBuiltin};
pub use joda::Period;
pub use reference::{FunctionDoc, declarations};
pub use seed_state::CallSeed;
