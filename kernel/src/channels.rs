//! The kernel's five sockets.

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use jupyter_protocol::ConnectionInfo;
use serde_json::{Value, json};
use zeromq::{RouterSocket, Socket, SocketRecv, SocketSend};

use crate::iopub::IoPub;
use crate::wire::{Channel, Request, Wire};

/// `zeromq` does not flush as it closes, so the last messages are given this long to leave.
const LINGER: Duration = Duration::from_millis(50);

pub struct Channels {
    wire: Wire,
    shell: RouterSocket,
    control: RouterSocket,
    /// No statement asks the user for input, but front ends expect to connect.
    stdin: RouterSocket,
    iopub: IoPub,
}

impl Channels {
    pub async fn bind(connection: &ConnectionInfo) -> Result<Self> {
        let wire = Wire::new(&connection.signature_scheme, &connection.key)?;
        tokio::spawn(echo(bind(&connection.hb_url()).await?));
        Ok(Self {
            wire,
            iopub: IoPub::bind(connection.iopub_url()).await?,
            stdin: bind(&connection.stdin_url()).await?,
            control: bind(&connection.control_url()).await?,
            shell: bind(&connection.shell_url()).await?,
        })
    }

    /// Waits for an authentic request, and greets new subscribers meanwhile. It may be cancelled.
    pub async fn receive(&mut self) -> Result<Request> {
        loop {
            let (channel, message) = tokio::select! {
                biased;
                message = self.control.recv() => (Channel::Control, message?),
                Some(topic) = self.iopub.subscribed() => {
                    self.welcome(topic);
                    continue;
                }
                message = self.shell.recv() => (Channel::Shell, message?),
                Ok(_) = self.stdin.recv() => continue,
            };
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
                Channel::Shell => &mut self.shell,
                Channel::Control => &mut self.control,
            };
            // The sender may have left or stopped reading, and nobody else should wait for it.
            let _ =
                tokio::time::timeout(LINGER, socket.send(self.wire.reply(request, reply))).await;
        }
        self.publish(request, "status", &json!({ "execution_state": "idle" }));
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

pub async fn bind<S: Socket>(address: &str) -> Result<S> {
    // A kernel that was killed leaves its socket's file, and a restart uses the same name.
    if let Some(path) = address.strip_prefix("ipc://")
        && fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket())
    {
        let _ = fs::remove_file(path);
    }
    let mut socket = S::new();
    socket.bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    Ok(socket)
}

async fn echo(mut heartbeat: RouterSocket) {
    while let Ok(beat) = heartbeat.recv().await {
        let _ = heartbeat.send(beat).await;
    }
}
