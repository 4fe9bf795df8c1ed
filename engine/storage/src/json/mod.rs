//! JSON: its tokens, JsonLoader, and the writing of JSON Lines.

mod loader;
pub mod tokens;
mod write;

pub use loader::JsonLoader;
pub use write::JsonRows;
