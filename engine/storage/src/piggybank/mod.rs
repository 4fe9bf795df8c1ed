//! Piggybank's loaders of lines and XML, and its MultiStorage.

mod fixed_width;
mod multi;
mod regex;
mod xml;

pub use fixed_width::FixedWidth;
pub use multi::MultiStorage;
pub use regex::RegexLoader;
pub use xml::XmlLoader;
