//! The kernel's five sockets.

use std::mem;
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use jupyter_protocol::ConnectionInfo;
use serde_json::{Value, json};

use crate::iopub::IoPub;
use crate::router::Router;
use crate::wire::{Channel, MOST_CONTENT_BYTES, Request, Wire};

/// `zeromq` does not flush as it closes, so the last messages are given this long to leave.
const LINGER: Duration = Duration::from_millis(50);
/// Well above the limit on content, so that a request which passes that one can still be answered.
const MOST_REQUEST_BYTES: usize = 2 * MOST_CONTENT_BYTES;
/// For a heartbeat or a subscription, and on the socket for input, which we never ask for.
const MOST_OTHER_BYTES: usize = 4 << 10;

pub struct Channels {
    wire: Wire,
    shell: Router,
    control: Router,
    /// No statement asks the user for input, but front ends expect to connect.
    stdin: Router,
    iopub: IoPub,
    /// Until the first subscriber or request. Before that, nobody could hear of the start.
    is_starting: bool,
}

impl Channels {
    pub async fn bind(connection: &ConnectionInfo) -> Result<Self> {
        let wire = Wire::new(&connection.signature_scheme, &connection.key)?;
        tokio::spawn(echo(Router::bind(&connection.hb_url(), MOST_OTHER_BYTES).await?));
        Ok(Self {
            wire,
            is_starting: true,
            iopub: IoPub::bind(&connection.iopub_url(), MOST_OTHER_BYTES).await?,
            stdin: Router::bind(&connection.stdin_url(), MOST_OTHER_BYTES).await?,
            control: Router::bind(&connection.control_url(), MOST_REQUEST_BYTES).await?,
            shell: Router::bind(&connection.shell_url(), MOST_REQUEST_BYTES).await?,
        })
    }

    /// Waits for an authentic request, and greets new subscribers meanwhile. It may be cancelled.
    pub async fn receive(&mut self) -> Result<Request> {
        loop {
            let (channel, message) = tokio::select! {
                biased;
                message = self.control.receive() => (Channel::Control, message),
                Some(topic) = self.iopub.subscribed() => {
                    self.welcome(topic);
                    continue;
                }
                message = self.shell.receive() => (Channel::Shell, message),
                Some(_) = self.stdin.receive() => continue,
            };
            let message = message.context("a socket has closed; this is a bug")?;
            if let Some(request) = self.wire.read(channel, message) {
                self.is_starting = false;
                return Ok(request);
            }
        }
    }

    /// Opens the answer to a request.
    pub fn begin(&mut self, request: &Request) {
        self.status(Some(request), "busy");
    }

    pub fn publish(&mut self, cause: &Request, kind: &'static str, content: &Value) {
        self.iopub.publish(self.wire.broadcast(kind.into(), kind, Some(cause), content));
    }

    /// Closes the answer to a message that gets no reply.
    pub fn idle(&mut self, request: &Request) {
        self.status(Some(request), "idle");
    }

    /// Closes the answer to a request.
    pub async fn end(&mut self, request: &Request, reply: &Value) {
        let socket = match request.channel {
            Channel::Shell => &self.shell,
            Channel::Control => &self.control,
        };
        socket.send(self.wire.reply(request, reply));
        self.idle(request);
        // Aborting thousands of cells at a stretch would overrun the subscribers' queues.
        tokio::task::yield_now().await;
    }

    pub async fn close(self) {
        tokio::time::sleep(LINGER).await;
    }

    fn status(&mut self, cause: Option<&Request>, state: &str) {
        let content = json!({ "execution_state": state });
        self.iopub.publish(self.wire.broadcast("status".into(), "status", cause, &content));
    }

    fn welcome(&mut self, topic: Bytes) {
        let Ok(subscription) = str::from_utf8(&topic) else { return };
        let content = json!({ "subscription": subscription });
        self.iopub.publish(self.wire.broadcast(topic, "iopub_welcome", None, &content));
        if mem::take(&mut self.is_starting) {
            self.status(None, "starting");
        }
    }
}

async fn echo(mut heartbeat: Router) {
    while let Some(beat) = heartbeat.receive().await {
        heartbeat.send(beat);
    }
}
