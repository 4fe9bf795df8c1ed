//! The message loop.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use jupyter_protocol::ConnectionInfo;
use pigbook_session::{Handle, Session};
use serde_json::{Value, json};
use tokio::task::{JoinHandle, spawn_blocking};

use crate::cells::Cells;
use crate::channels::Channels;
use crate::errors::{failed, refusal};
use crate::queries;
use crate::signals::{Order, Signals};
use crate::wire::Request;
use crate::worker::Worker;

struct Server {
    channels: Channels,
    cells: Cells,
    session: Handle,
    /// In no order, so that one client's slow completion does not hold up another's.
    queries: FuturesUnordered<JoinHandle<(Request, Result<Value>)>>,
}

pub async fn run(connection: &ConnectionInfo, session: Session) -> Result<()> {
    let signals = Signals::listen()?;
    let mut server = Server {
        channels: Channels::bind(connection).await?,
        session: session.handle(),
        cells: Cells::new(Worker::start(session)?),
        queries: FuturesUnordered::new(),
    };
    let outcome = server.serve(signals).await;
    tokio::join!(server.cells.close(), server.channels.close());
    outcome
}

impl Server {
    async fn serve(&mut self, mut signals: Signals) -> Result<()> {
        loop {
            tokio::select! {
                request = self.channels.receive() => {
                    if self.dispatch(request?).await.is_break() {
                        return Ok(());
                    }
                }
                wakeup = self.cells.wakeup() => self.cells.attend(wakeup?, &mut self.channels).await,
                Some(Ok((request, reply))) = self.queries.next() => {
                    self.channels.begin(&request);
                    self.end(&request, reply).await;
                }
                order = signals.next() => match order {
                    Order::Interrupt => self.cells.interrupt(),
                    Order::Exit => return Ok(()),
                },
            }
        }
    }

    async fn dispatch(&mut self, request: Request) -> ControlFlow<()> {
        match request.kind.as_str() {
            "execute_request" => self.cells.enqueue(request, &mut self.channels).await,
            "interrupt_request" => {
                self.channels.begin(&request);
                self.cells.interrupt();
                self.end(&request, Ok(json!({ "status": "ok" }))).await;
            }
            "history_request" => {
                self.channels.begin(&request);
                let reply = request.content().and_then(|query| self.cells.history.answer(query));
                self.end(&request, reply).await;
            }
            "comm_open" => {
                // There are no comm targets, which the protocol has us say at once.
                self.channels.begin(&request);
                let close = json!({ "comm_id": field(&request, "comm_id"), "data": {} });
                self.channels.publish(&request, "comm_close", &close);
                self.end(&request, Ok(Value::Null)).await;
            }
            "shutdown_request" => {
                self.channels.begin(&request);
                let reply =
                    json!({ "status": "ok", "restart": field(&request, "restart") == true });
                self.channels.publish(&request, "shutdown_reply", &reply);
                self.channels.end(&request, &reply).await;
                return ControlFlow::Break(());
            }
            "complete_request" | "inspect_request" | "is_complete_request" => {
                self.start_query(request)
            }
            _ => {
                self.channels.begin(&request);
                self.end(&request, queries::answer(&request, &self.session)).await;
            }
        }
        ControlFlow::Continue(())
    }

    fn start_query(&mut self, request: Request) {
        let session = self.session.clone();
        self.queries.push(spawn_blocking(move || {
            let reply = catch_unwind(AssertUnwindSafe(|| queries::answer(&request, &session)));
            (request, reply.unwrap_or_else(|_| Err(anyhow!("the request failed; this is a bug"))))
        }));
    }

    async fn end(&mut self, request: &Request, reply: Result<Value>) {
        self.channels.end(request, &reply.unwrap_or_else(|error| failed(refusal(&error)))).await;
        // Front ends show the latest status, whichever request it belongs to.
        if let Some(cell) = self.cells.running() {
            self.channels.begin(cell);
        }
    }
}

/// Null where the content has no such field, or is malformed.
fn field(request: &Request, name: &str) -> Value {
    request.content::<Value>().unwrap_or_default()[name].clone()
}
