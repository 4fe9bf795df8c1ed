//! The storage layer, driven as the executor drives it, on generated files.

mod commands;
mod listing;
mod properties;
mod sandbox;
mod store;
mod text;
mod warnings;
