//! The channel on which every front end sees every output.
//!
//! `zeromq`'s PUB socket does not tell of a new subscriber, and its XPUB waits for the slowest one.
//! So each subscriber gets an XPUB and a queue of its own: the socket that accepts a connection
//! keeps it, and a new socket takes over the port.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use futures::StreamExt;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc};
use tokio::task::AbortHandle;
use zeromq::{Socket, SocketEvent, SocketRecv, SocketSend, XPubSocket, ZmqMessage};

use crate::channels::bind;

/// A subscriber that falls further behind loses its oldest messages.
const QUEUED_MESSAGES: usize = 4096;
/// An XPUB does not tell when its subscriber has left, so past this number the oldest is closed.
/// If it is still in use, ZeroMQ connects it again.
const MOST_SUBSCRIBERS: usize = 256;
const REBIND_EVERY: Duration = Duration::from_millis(100);
const SUBSCRIBE: u8 = 1;

pub struct IoPub {
    messages: broadcast::Sender<ZmqMessage>,
    topics: mpsc::Receiver<Bytes>,
}

impl IoPub {
    pub async fn bind(address: String) -> Result<Self> {
        let socket = bind(&address).await?;
        let messages = broadcast::Sender::new(QUEUED_MESSAGES);
        let (new_topics, topics) = mpsc::channel(1);
        tokio::spawn(accept(socket, address, messages.clone(), new_topics));
        Ok(Self { messages, topics })
    }

    pub fn publish(&self, message: ZmqMessage) {
        // This fails only where nobody is listening.
        let _ = self.messages.send(message);
    }

    /// The topic of the next subscription, which is already in force.
    pub async fn subscribed(&mut self) -> Option<Bytes> {
        self.topics.recv().await
    }
}

async fn accept(
    mut socket: XPubSocket,
    address: String,
    messages: broadcast::Sender<ZmqMessage>,
    topics: mpsc::Sender<Bytes>,
) {
    let mut subscribers: VecDeque<AbortHandle> = VecDeque::new();
    loop {
        socket.monitor().any(async |event| matches!(event, SocketEvent::Accepted(..))).await;
        socket.unbind_all().await;
        subscribers.push_back(
            tokio::spawn(relay(socket, messages.subscribe(), topics.clone())).abort_handle(),
        );
        if subscribers.len() > MOST_SUBSCRIBERS {
            subscribers.pop_front().iter().for_each(AbortHandle::abort);
        }
        socket = loop {
            match bind(&address).await {
                Ok(socket) => break socket,
                // Such as while a cell holds every file handle.
                Err(_) => tokio::time::sleep(REBIND_EVERY).await,
            }
        };
    }
}

async fn relay(
    mut socket: XPubSocket,
    mut messages: broadcast::Receiver<ZmqMessage>,
    topics: mpsc::Sender<Bytes>,
) {
    loop {
        tokio::select! {
            // A subscription counts only once it is read, so it goes before any message.
            biased;
            received = socket.recv() => {
                let frame = received.ok().and_then(|message| message.get(0).cloned());
                if let Some(frame) = frame.filter(|frame| frame.first() == Some(&SUBSCRIBE)) {
                    let _ = topics.send(frame.slice(1..)).await;
                }
            }
            message = messages.recv() => match message {
                Ok(message) => _ = socket.send(message).await,
                Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return,
            },
        }
    }
}
