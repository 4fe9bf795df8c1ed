//! A port that faces the clients, in place of `zeromq`'s own.
//!
//! `zeromq` reserves whatever length a frame declares, and queues 100,000 messages for a client
//! that does not read. So we accept each connection ourselves, and carry its bytes to and from a
//! private connection to the `zeromq` socket, holding a message back until all of it has come.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bytes::BytesMut;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, split};
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use zeromq::{Endpoint, Socket};

use crate::framing::Framing;

/// On one port. Further callers wait until one of these leaves.
const MOST_CONNECTIONS: usize = 256;
/// A port takes only a few messages of over this size at one time.
const LARGE_BYTES: usize = 1 << 20;
const MOST_LARGE_MESSAGES: usize = 4;
/// A client that leaves this much unread is not listened to until it reads again.
const MOST_UNREAD_BYTES: usize = 8 << 20;
const READ_BYTES: usize = 16 << 10;
const ACCEPT_AGAIN: Duration = Duration::from_millis(100);
const LONGEST_JOIN: Duration = Duration::from_secs(5);

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

enum Listener {
    Tcp(TcpListener),
    Ipc(UnixListener, String),
}

pub struct Gate {
    listener: Listener,
    most_message_bytes: usize,
    connections: Arc<Semaphore>,
    large_messages: Arc<Semaphore>,
}

/// A connection that is not yet joined to a socket.
pub struct Caller {
    stream: Box<dyn Stream>,
    framing: Framing,
    large_messages: Arc<Semaphore>,
    _place: OwnedSemaphorePermit,
}

impl Gate {
    pub async fn bind(address: &str, most_message_bytes: usize) -> Result<Self> {
        Ok(Self {
            listener: listen(address)
                .await
                .with_context(|| format!("cannot listen on {address}"))?,
            most_message_bytes,
            connections: Arc::new(Semaphore::new(MOST_CONNECTIONS)),
            large_messages: Arc::new(Semaphore::new(MOST_LARGE_MESSAGES)),
        })
    }

    /// It may be cancelled.
    pub async fn accept(&self) -> Caller {
        loop {
            match self.try_accept().await {
                Ok(caller) => return caller,
                // Such as while a cell holds every file handle.
                Err(_) => sleep(ACCEPT_AGAIN).await,
            }
        }
    }

    async fn try_accept(&self) -> Result<Caller> {
        let place = self.connections.clone().acquire_owned().await?;
        let stream: Box<dyn Stream> = match &self.listener {
            Listener::Tcp(listener) => undelayed(listener.accept().await?.0)?,
            Listener::Ipc(listener, _) => Box::new(listener.accept().await?.0),
        };
        let framing = Framing::new(self.most_message_bytes);
        Ok(Caller { stream, framing, large_messages: self.large_messages.clone(), _place: place })
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        if let Listener::Ipc(_, path) = &self.listener {
            let _ = fs::remove_file(path);
        }
    }
}

async fn listen(address: &str) -> Result<Listener> {
    let Some(path) = address.strip_prefix("ipc://") else {
        let place = address.strip_prefix("tcp://").and_then(|place| place.rsplit_once(':'));
        let (host, port) = place.context("it is neither a tcp nor an ipc address")?;
        let place = (host.trim_matches(['[', ']']), port.parse::<u16>()?);
        return Ok(Listener::Tcp(TcpListener::bind(place).await?));
    };
    // A kernel that was killed leaves its socket's file, and a restart uses the same name.
    if fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket()) {
        let _ = fs::remove_file(path);
    }
    Ok(Listener::Ipc(UnixListener::bind(path)?, path.to_owned()))
}

fn undelayed(stream: TcpStream) -> Result<Box<dyn Stream>> {
    stream.set_nodelay(true)?;
    Ok(Box::new(stream))
}

impl Caller {
    /// The task lasts as long as the connection. After a failure, ZeroMQ's client calls again.
    pub async fn join(self, socket: &mut impl Socket) -> Result<JoinHandle<()>> {
        let opened = timeout(LONGEST_JOIN, open(socket)).await;
        socket.unbind_all().await;
        let (inner, greeting) = opened??;
        Ok(tokio::spawn(async move {
            if let Err(cause) = self.carry(inner, greeting).await
                && !cause.is::<io::Error>()
            {
                // `eprintln!` would panic if Jupyter's log were closed.
                let line = format!("pigbook: closed a connection because {cause}\n");
                let _ = io::stderr().write_all(line.as_bytes());
            }
        }))
    }

    async fn carry(mut self, inner: Box<dyn Stream>, greeting: BytesMut) -> Result<()> {
        let (mut from_client, mut to_client) = split(self.stream);
        let (mut from_socket, mut to_socket) = split(inner);
        // On the way in: `held`, then `whole`. On the way out: `unread`, then `leaving`.
        let (mut held, mut whole) = (BytesMut::new(), BytesMut::new());
        let (mut unread, mut leaving) = (BytesMut::new(), greeting);
        let mut turn = None;
        loop {
            let has_room = unread.len() + leaving.len() < MOST_UNREAD_BYTES;
            held.reserve(READ_BYTES);
            unread.reserve(READ_BYTES);
            let moved = tokio::select! {
                moved = from_client.read_buf(&mut held), if has_room && whole.is_empty() => moved,
                moved = to_socket.write_buf(&mut whole), if !whole.is_empty() => moved,
                moved = from_socket.read_buf(&mut unread), if has_room => moved,
                moved = to_client.write_buf(&mut leaving), if !leaving.is_empty() => moved,
            };
            if moved? == 0 {
                return Ok(());
            }
            if leaving.is_empty() {
                leaving = unread.split();
            }
            if whole.is_empty() {
                whole = self.framing.take_whole(&mut held)?;
            }
            match (held.len() + whole.len() > LARGE_BYTES, &turn) {
                (true, None) => {
                    let free = self.large_messages.clone().try_acquire_owned().ok();
                    turn = Some(free.context("too many large messages are on their way")?);
                }
                // Copies, so that the large buffer is freed.
                (false, Some(_)) => (held, whole, turn) = (held[..].into(), whole[..].into(), None),
                _ => {}
            }
        }
    }
}

/// A private connection to the socket, and the first bytes that it sent. They prove that it has
/// accepted the connection, and so can stop listening.
async fn open(socket: &mut impl Socket) -> Result<(Box<dyn Stream>, BytesMut)> {
    let mut stream = match open_by_file(socket).await {
        Ok(stream) => stream,
        // A full disk must not shut the user out.
        Err(_) => match socket.bind("tcp://127.0.0.1:0").await? {
            Endpoint::Tcp(_, port) => undelayed(TcpStream::connect(("127.0.0.1", port)).await?)?,
            other => bail!("{other} is not a port"),
        },
    };
    let mut greeting = BytesMut::new();
    stream.read_buf(&mut greeting).await?;
    Ok((stream, greeting))
}

async fn open_by_file(socket: &mut impl Socket) -> Result<Box<dyn Stream>> {
    let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?;
    let path = folder.path().join("socket");
    socket.bind(&format!("ipc://{}", path.display())).await?;
    Ok(Box::new(UnixStream::connect(path).await?))
}
