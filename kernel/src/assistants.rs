//! Threads for the requests about what is being typed, which may be slow or never end.
//!
//! They are not tokio's blocking threads: `zeromq` needs one of those to take a new connection, and
//! the runtime would wait for them as it ends.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use pigbook_session::Handle;
use serde_json::{Value, json};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

use crate::typing;
use crate::wire::Request;

/// Further requests wait, instead of taking a stack each.
const MOST_THREADS: usize = 8;
/// Nobody is still waiting at the keyboard by then. The thread runs on, since it cannot be stopped.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub struct Assistants {
    session: Handle,
    threads: Arc<Semaphore>,
    /// In no order, so that one client's slow completion does not hold up another's.
    answers: FuturesUnordered<LocalBoxFuture<'static, (Request, Result<Value>)>>,
}

impl Assistants {
    pub fn new(session: Handle) -> Self {
        let threads = Arc::new(Semaphore::new(MOST_THREADS));
        Self { session, threads, answers: FuturesUnordered::new() }
    }

    pub fn start(&mut self, request: Request) {
        let work = answer(request.clone(), self.session.clone(), self.threads.clone());
        let answer = timeout(LONGEST_WAIT, work).map(|reply| {
            let reply = reply.unwrap_or_else(|_| give_up(&request));
            (request, reply)
        });
        self.answers.push(answer.boxed_local());
    }

    /// `None` at once where no request is open. It may be cancelled.
    pub async fn next(&mut self) -> Option<(Request, Result<Value>)> {
        self.answers.next().await
    }
}

async fn answer(request: Request, session: Handle, threads: Arc<Semaphore>) -> Result<Value> {
    let place = threads.acquire_owned().await?;
    let (sender, reply) = oneshot::channel();
    let work = move || {
        let _place = place;
        let _ = sender.send(typing::answer(&request, &session));
    };
    thread::Builder::new().name("typing".into()).spawn(work).context("cannot start a thread")?;
    reply.await.map_err(|_| anyhow!("the request failed; this is a bug"))?
}

fn give_up(request: &Request) -> Result<Value> {
    match request.kind.as_str() {
        "is_complete_request" => Ok(json!({ "status": "unknown" })),
        kind => Err(anyhow!("the {kind} took more than {} seconds", LONGEST_WAIT.as_secs())),
    }
}
