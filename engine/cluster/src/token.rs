//! The shared secret.

use std::{env, fs};

use pigbook_data::{Error, Result};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tonic::service::Interceptor;
use tonic::{Request, Status};

pub(crate) const VARIABLE: &str = "PIGBOOK_CLUSTER_TOKEN";
const FILE_VARIABLE: &str = "PIGBOOK_CLUSTER_TOKEN_FILE";

/// A digest of the secret, so that any text will do for one. It travels as the user agent, which
/// is the one header that Ballista's clients let us set.
#[derive(Clone)]
pub(crate) struct Token(Option<String>);

impl Token {
    pub fn from_environment() -> Result<Self> {
        let given = |name| env::var_os(name).filter(|value| !value.is_empty());
        let secret = match (given(VARIABLE), given(FILE_VARIABLE)) {
            (Some(secret), _) => secret.into_encoded_bytes(),
            (None, Some(path)) => fs::read(&path).map_err(|error| {
                Error::new(format!("cannot read the token in '{}': {error}", path.display()))
            })?,
            (None, None) => return Ok(Self(None)),
        };
        match secret.trim_ascii() {
            [] => Err(Error::new("the cluster's token is blank")),
            secret => Ok(Self(Some(hex::encode(Sha256::digest(secret))))),
        }
    }

    pub fn is_set(&self) -> bool {
        self.0.is_some()
    }

    pub fn user_agent(&self) -> &str {
        self.0.as_deref().unwrap_or("pigbook")
    }

    pub fn missing(need: &str) -> Error {
        Error::new(format!("{need} needs a token, since whoever can submit a job can run code"))
            .hint(format!("put one secret in {VARIABLE}, or in a file that {FILE_VARIABLE} names"))
    }
}

impl Interceptor for Token {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        let Some(digest) = &self.0 else { return Ok(request) };
        let agent = request.metadata().get("user-agent").map_or(&[][..], |it| it.as_bytes());
        let shown = agent.split(|&byte| byte == b' ').next().unwrap_or_default();
        match shown.ct_eq(digest.as_bytes()).into() {
            true => Ok(request),
            false => Err(Status::unauthenticated("the token is wrong or missing")),
        }
    }
}
