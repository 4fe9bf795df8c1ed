//! The channel on which every front end sees every output.
//!
//! `zeromq`'s PUB socket does not tell of a new subscriber, and its XPUB waits for the slowest one.
//! So each subscriber gets an XPUB and a queue of its own.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use anyhow::Result;
use bytes::Bytes;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc};
use zeromq::{Socket, SocketRecv, SocketSend, XPubSocket, ZmqMessage};

use crate::gate::Gate;
use crate::wire::MOST_CONTENT_BYTES;

/// A subscriber that falls further behind loses its oldest messages.
const QUEUED_MESSAGES: usize = 4096;
/// The same, in bytes. It leaves room for the largest cell, which is published as it starts.
const QUEUED_BYTES: usize = 2 * MOST_CONTENT_BYTES;
/// `zeromq` keeps every subscription, repeats included. A front end makes one.
const MOST_SUBSCRIPTIONS: usize = 100;
const SUBSCRIBE: u8 = 1;

/// Weak, since the channel can drop its oldest messages only by their number, and not their size.
type Queued = Weak<ZmqMessage>;

pub struct IoPub {
    messages: broadcast::Sender<Queued>,
    /// The messages that a subscriber has yet to take, oldest first, and their bytes in all.
    kept: VecDeque<Arc<ZmqMessage>>,
    kept_bytes: usize,
    topics: mpsc::Receiver<Bytes>,
}

impl IoPub {
    pub async fn bind(address: &str, most_message_bytes: usize) -> Result<Self> {
        let gate = Gate::bind(address, most_message_bytes).await?;
        let messages = broadcast::Sender::new(QUEUED_MESSAGES);
        let (new_topics, topics) = mpsc::channel(1);
        tokio::spawn(accept(gate, messages.clone(), new_topics));
        Ok(Self { messages, kept: VecDeque::new(), kept_bytes: 0, topics })
    }

    pub fn publish(&mut self, frames: Vec<Bytes>) {
        let Ok(message) = frames.try_into().map(Arc::new) else { return };
        // This fails only where nobody is listening.
        let _ = self.messages.send(Arc::downgrade(&message));
        self.kept_bytes += size(&message);
        self.kept.push_back(message);
        let untaken = self.messages.len();
        while (self.kept.len() > untaken || (self.kept_bytes > QUEUED_BYTES && self.kept.len() > 1))
            && let Some(oldest) = self.kept.pop_front()
        {
            self.kept_bytes -= size(&oldest);
        }
    }

    /// The topic of the next subscription, which is already in force.
    pub async fn subscribed(&mut self) -> Option<Bytes> {
        self.topics.recv().await
    }
}

fn size(message: &ZmqMessage) -> usize {
    message.iter().map(Bytes::len).sum()
}

async fn accept(gate: Gate, messages: broadcast::Sender<Queued>, topics: mpsc::Sender<Bytes>) {
    loop {
        let mut socket = XPubSocket::new();
        let Ok(mut connection) = gate.accept().await.join(&mut socket).await else { continue };
        let relay = relay(socket, messages.subscribe(), topics.clone());
        tokio::spawn(async move {
            tokio::select! {
                () = relay => connection.abort(),
                _ = &mut connection => {}
            }
        });
    }
}

async fn relay(
    mut socket: XPubSocket,
    mut messages: broadcast::Receiver<Queued>,
    topics: mpsc::Sender<Bytes>,
) {
    let mut subscriptions = 0;
    loop {
        tokio::select! {
            // A subscription counts only once it is read, so it goes before any message.
            biased;
            received = socket.recv() => {
                let Ok(message) = received else { return };
                if let Some(frame) = message.get(0).filter(|it| it.first() == Some(&SUBSCRIBE)) {
                    subscriptions += 1;
                    if subscriptions > MOST_SUBSCRIPTIONS {
                        return;
                    }
                    let _ = topics.send(frame.slice(1..)).await;
                }
            }
            message = messages.recv() => match message.map(|queued| queued.upgrade()) {
                Ok(Some(message)) => _ = socket.send(Arc::unwrap_or_clone(message)).await,
                Ok(None) | Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return,
            },
        }
    }
}
