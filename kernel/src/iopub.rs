//! The channel on which every front end sees every output.
//!
//! `zeromq`'s PUB socket does not tell of a new subscriber, and its XPUB waits for the slowest one.
//! So each subscriber gets an XPUB and a queue of its own.

use anyhow::Result;
use bytes::Bytes;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc};
use zeromq::{Socket, SocketRecv, SocketSend, XPubSocket, ZmqMessage};

use crate::gate::Gate;

/// A subscriber that falls further behind loses its oldest messages.
const QUEUED_MESSAGES: usize = 4096;
/// `zeromq` keeps every subscription, repeats included. A front end makes one.
const MOST_SUBSCRIPTIONS: usize = 100;
const SUBSCRIBE: u8 = 1;

pub struct IoPub {
    messages: broadcast::Sender<ZmqMessage>,
    topics: mpsc::Receiver<Bytes>,
}

impl IoPub {
    pub async fn bind(address: &str, most_message_bytes: usize) -> Result<Self> {
        let gate = Gate::bind(address, most_message_bytes).await?;
        let messages = broadcast::Sender::new(QUEUED_MESSAGES);
        let (new_topics, topics) = mpsc::channel(1);
        tokio::spawn(accept(gate, messages.clone(), new_topics));
        Ok(Self { messages, topics })
    }

    pub fn publish(&self, frames: Vec<Bytes>) {
        if let Ok(message) = frames.try_into() {
            // This fails only where nobody is listening.
            let _ = self.messages.send(message);
        }
    }

    /// The topic of the next subscription, which is already in force.
    pub async fn subscribed(&mut self) -> Option<Bytes> {
        self.topics.recv().await
    }
}

async fn accept(gate: Gate, messages: broadcast::Sender<ZmqMessage>, topics: mpsc::Sender<Bytes>) {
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
    mut messages: broadcast::Receiver<ZmqMessage>,
    topics: mpsc::Sender<Bytes>,
) {
    let mut subscriptions = 0;
    while subscriptions <= MOST_SUBSCRIPTIONS {
        tokio::select! {
            // A subscription counts only once it is read, so it goes before any message.
            biased;
            received = socket.recv() => {
                let Ok(message) = received else { return };
                if let Some(frame) = message.get(0).filter(|it| it.first() == Some(&SUBSCRIBE)) {
                    subscriptions += 1;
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
