//! The kernel's five sockets.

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
}

impl Channels {
    pub async fn bind(connection: &ConnectionInfo) -> Result<Self> {
        let wire = Wire::new(&connection.signature_scheme, &connection.key)?;
        tokio::spawn(echo(Router::bind(&connection.hb_url(), MOST_OTHER_BYTES).await?));
        Ok(Self {
            wire,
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
                return Ok(request);
            }
        }
    }

    /// Opens the answer to a request.
    pub fn begin(&self, request: &Request) {
        self.publish(request, "status", &json!({ "execution_state": "busy" }));
    }

    pub fn publish(&self, cause: &Request, kind: &str, content: &Value) {
        let topic = Bytes::copy_from_slice(kind.as_bytes());
        self.iopub.publish(self.wire.broadcast(topic, kind, Some(cause), content));
    }

    /// Closes the answer to a request, with a reply where it expects one.
    pub async fn end(&mut self, request: &Request, reply: &Value) {
        if request.kind.ends_with("_request") {
            let socket = match request.channel {
                Channel::Shell => &self.shell,
                Channel::Control => &self.control,
            };
            socket.send(self.wire.reply(request, reply));
        }
        self.publish(request, "status", &json!({ "execution_state": "idle" }));
        // Aborting thousands of cells at a stretch would overrun the subscribers' queues.
        tokio::task::yield_now().await;
    }

    pub async fn close(self) {
        tokio::time::sleep(LINGER).await;
    }

    fn welcome(&self, topic: Bytes) {
        let Ok(subscription) = str::from_utf8(&topic) else { return };
        let content = json!({ "subscription": subscription });
        self.iopub.publish(self.wire.broadcast(topic, "iopub_welcome", None, &content));
    }
}

async fn echo(mut heartbeat: Router) {
    while let Some(beat) = heartbeat.receive().await {
        heartbeat.send(beat);
    }
}
