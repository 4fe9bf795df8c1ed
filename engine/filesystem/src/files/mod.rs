//! Paths, listings and file commands, for both the local disk and remote stores.
//!
//! The methods of [`FileSystem`] are spread over these modules by topic.

mod checksum;
mod commands;
mod decompress;
mod download;
mod fetch;
mod file_system;
mod grunt;
mod guard;
mod hadoop;
mod hadoop_paths;
mod in_place;
mod input;
mod list;
mod locate;
mod location;
mod missing;
mod mounts;
mod report;
mod resolve;
mod resolved_path;
mod sandbox;
mod schema_cache;
mod settings;
mod staging_dir;
mod transfer;
mod trash;
mod zip_member;

pub use decompress::{BytesReadCounter, open_decompressed, read_decompressed_prefix, read_failure};
pub use download::download;
pub use file_system::{FileSystem, SavedWorkingFolder};
pub use guard::check_writable;
pub use hadoop_paths::HadoopPaths;
pub use in_place::InPlaceOutput;
pub use input::InputFile;
pub use location::Location;
pub use mounts::TableMount;
pub use resolved_path::ResolvedPath;
pub use schema_cache::{SchemaCache, SchemaCacheKey};
pub use staging_dir::{PathToPublish, RemoteStagingDir};
pub use transfer::move_path;
pub use zip_member::ZipMember;
