//! Builds the error for a missing path, with a hint about what the user may have meant.

use pigbook_data::{Error, Result};
use pigbook_syntax::secrets::mask;

use super::location::LocationEntry;
use super::resolve::DefaultScheme;
use super::{FileSystem, ResolvedPath};
use crate::remote::RemoteProtocol;

impl FileSystem {
    pub(super) fn existing(&self, written: &str, scheme: DefaultScheme) -> Result<ResolvedPath> {
        let place = self.resolve_path(written, scheme)?;
        place.lookup()?.ok_or_else(|| self.missing_error(written, &place))
    }

    pub(super) fn no_match_error(&self, entry: &LocationEntry) -> Error {
        let Some(pattern) = entry.patterns.first() else {
            return self.missing_error(&entry.written, &entry.literal);
        };
        let (written, tried) = (&entry.written, &entry.literal);
        let error = Error::io(format!("no file matches '{written}' (tried {tried})"));
        let glob = pattern.base.with_path(pattern.base.path.join(pattern.levels.join("/")));
        error.hint(self.missing_hint(written, &glob))
    }

    pub(super) fn missing_error(&self, written: &str, place: &ResolvedPath) -> Error {
        let written = mask(written);
        if place.kind() == Some(RemoteProtocol::Https) {
            return Error::io(format!("'{written}' does not exist"));
        }
        if self.sandbox.is_some() {
            let hint = "a test reads local files and no remote ones; %%override replaces a LOAD";
            return Error::io(format!("'{written}' does not exist")).hint(hint);
        }
        let is_same = place.to_string() == written;
        let tried = if is_same { String::new() } else { format!(" (tried {place})") };
        Error::io(format!("'{written}' does not exist{tried}"))
            .hint(self.missing_hint(&written, place))
    }

    /// Returns a hint for a missing path: a similar name, a mount, or the contents of the nearest
    /// folder.
    fn missing_hint(&self, written: &str, place: &ResolvedPath) -> String {
        if written.starts_with('~') {
            return "Pig does not expand ~; write the home folder's path in full".into();
        }
        let path = &place.path;
        let folder =
            path.ancestors().map(|it| place.with_path(it)).find(|it| it.is_folder() == Ok(true));
        let folder = folder.unwrap_or_else(|| place.with_path("/"));
        let mut rest = path.strip_prefix(&folder.path).unwrap_or(path).iter();
        let wanted = rest.next().unwrap_or_default().to_string_lossy();
        let siblings = folder.children().unwrap_or_default();
        let names: Vec<_> =
            siblings.iter().filter(|it| !it.is_hidden()).map(ResolvedPath::name).collect();
        let stem = |name: &str| name.trim().split('.').next().unwrap_or_default().to_lowercase();
        let similar = pigbook_syntax::suggest(&wanted, &names)
            .into_iter()
            .chain(names.iter().filter(|name| stem(name) == stem(&wanted)).take(8))
            .map(|name| folder.join(&**name).join(rest.as_path()));
        let here = ResolvedPath::local(self.working_folder.join(&*place.name()));
        if let Some(meant) = similar.chain([here]).find(|meant| meant.status().is_ok()) {
            let is_elsewhere = !meant.is_in_store_of(place);
            let meant = if is_elsewhere { meant.url() } else { self.display_path(&meant) };
            return format!("did you mean '{meant}'?");
        }
        let is_absolute = written.starts_with('/') && place.remote.is_none();
        if let Some(parent) = path.parent().filter(|it| *it != folder.path && is_absolute) {
            let parent = parent.display();
            return format!(
                "to read a cluster's path from a folder, SET pigbook.mount '{parent}=./data'"
            );
        }
        match names.len() {
            0 => format!("'{folder}' holds no files"),
            1..=8 => format!("'{folder}' holds {}", names.join(", ")),
            n => format!("'{folder}' holds {} and {} more", names[..6].join(", "), n - 6),
        }
    }
}
