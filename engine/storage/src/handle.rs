//! Makes a format's trait object comparable and serialisable.

use std::fmt;
use std::sync::Arc;

use pigbook_data::{Error, Result};
use pigbook_filesystem::EqIgnored;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::classes::{self, DynStorageFormat};
use crate::interface::SerializedLoadState;

/// Everything that determines a format's behaviour, like Pig's `FuncSpec` with its `UDFContext`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
struct FuncSpec {
    class: String,
    arguments: Vec<String>,
    state: Option<SerializedLoadState>,
}

/// An `InputFormat` or `OutputFormat` with its [`FuncSpec`]. Only the spec is compared and
/// serialised, and deserialising creates the format again from its declaration.
pub(crate) struct SerializableFormat<F: ?Sized> {
    spec: FuncSpec,
    pub format: Arc<F>,
}

impl<F: DynStorageFormat + ?Sized> SerializableFormat<F> {
    /// Creates a built-in format. `name` is the class name as the script wrote it.
    pub fn new(name: &str, arguments: &[String]) -> Result<Self> {
        let class = classes::find::<F>(name)?;
        if arguments.len() > class.max_arguments {
            let takes = match class.max_arguments {
                0 => "no arguments".to_owned(),
                1 => "at most one argument".to_owned(),
                limit => format!("at most {limit} arguments"),
            };
            let (name, given) = (class.name, arguments.len());
            return Err(Error::new(format!("{name} takes {takes}, but was given {given}")));
        }
        let format = (class.create)(&arguments.iter().map(String::as_str).collect::<Vec<_>>())?;
        let (class, arguments) = (class.name.to_owned(), arguments.to_vec());
        let spec = FuncSpec { class, arguments, state: None };
        Ok(Self { spec, format })
    }

    pub fn with_state(self, state: SerializedLoadState) -> Result<Self> {
        let format = F::restore(self.format, &state)?;
        Ok(Self { spec: FuncSpec { state: Some(state), ..self.spec }, format })
    }

    fn from_spec(spec: FuncSpec) -> Result<Self> {
        let handle = Self::new(&spec.class, &spec.arguments)?;
        spec.state.into_iter().try_fold(handle, Self::with_state)
    }
}

impl<F: ?Sized> Clone for SerializableFormat<F> {
    fn clone(&self) -> Self {
        Self { spec: self.spec.clone(), format: self.format.clone() }
    }
}

impl<F: ?Sized> PartialEq for SerializableFormat<F> {
    fn eq(&self, other: &Self) -> bool {
        self.spec == other.spec
    }
}

impl<F: ?Sized> Eq for SerializableFormat<F> {}

impl<F: ?Sized> Serialize for SerializableFormat<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.spec.serialize(serializer)
    }
}

impl<'de, F: DynStorageFormat + ?Sized> Deserialize<'de> for SerializableFormat<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_spec(FuncSpec::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// Shows the class without its package.
impl<F: ?Sized> fmt::Display for SerializableFormat<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.spec.class.rsplit('.').next().unwrap_or_default())
    }
}

/// The class of a LOAD or STORE: a built-in format `F`, or an external class `E`.
#[derive(Serialize, Deserialize)]
#[serde(bound(serialize = "", deserialize = "F: DynStorageFormat"))]
pub(crate) enum FormatHandle<F: ?Sized, E: ?Sized> {
    BuiltIn(SerializableFormat<F>),
    /// Only `name` and `state` are compared and serialised, so they must identify the class fully.
    External {
        name: String,
        state: SerializedLoadState,
        /// `None` after deserialisation, until the class is created again from its state.
        #[serde(skip)]
        class: EqIgnored<Option<Arc<E>>>,
    },
}

impl<F: ?Sized, E: ?Sized> FormatHandle<F, E> {
    pub fn external(name: &str, state: Vec<u8>, class: Arc<E>) -> Self {
        let (state, class) = (Arc::new(state.into()), EqIgnored(Some(class)));
        Self::External { name: name.to_owned(), state, class }
    }

    pub fn built_in(&self) -> Result<&F> {
        match self {
            Self::BuiltIn(handle) => Ok(&handle.format),
            Self::External { .. } => Err(Error::bug(format!("{self} is no built-in format"))),
        }
    }

    /// Returns the arguments of a built-in format, or `None` for an external class.
    pub fn arguments(&self) -> Option<Vec<&str>> {
        let Self::BuiltIn(handle) = self else { return None };
        Some(handle.spec.arguments.iter().map(String::as_str).collect())
    }

    pub fn external_class(&self) -> Result<&E> {
        match self {
            Self::External { class: EqIgnored(Some(class)), .. } => Ok(class),
            _ => Err(Error::bug(format!("{self} is not attached"))),
        }
    }

    pub fn external_state(&self) -> Option<&[u8]> {
        if let Self::External { state, .. } = self { Some(state) } else { None }
    }

    pub fn attach(&mut self, created: Arc<E>) {
        if let Self::External { class, .. } = self {
            class.0 = Some(created);
        }
    }
}

impl<F: ?Sized, E: ?Sized> Clone for FormatHandle<F, E> {
    fn clone(&self) -> Self {
        match self {
            Self::BuiltIn(handle) => Self::BuiltIn(handle.clone()),
            Self::External { name, state, class } => {
                Self::External { name: name.clone(), state: state.clone(), class: class.clone() }
            }
        }
    }
}

impl<F: ?Sized, E: ?Sized> PartialEq for FormatHandle<F, E> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::BuiltIn(one), Self::BuiltIn(other)) => one == other,
            _ => self.external_state() == other.external_state(),
        }
    }
}

impl<F: ?Sized, E: ?Sized> Eq for FormatHandle<F, E> {}

impl<F: ?Sized, E: ?Sized> fmt::Display for FormatHandle<F, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(handle) => fmt::Display::fmt(handle, f),
            Self::External { name, .. } => f.write_str(name),
        }
    }
}

/// Shows only the name, because the arguments and the state may contain credentials.
impl<F: ?Sized, E: ?Sized> fmt::Debug for FormatHandle<F, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
