//! The threads on which remote calls run. Their callers are plain threads, or the workers of a
//! runtime that has no IO driver.

use std::fmt;
use std::fs::File;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared, ready};
use pigbook_data::{Env, Error, Result};
use tokio::runtime::{Builder, Handle, Runtime};

/// A call that is under way, whose answer any number may wait for.
pub type Pending<T> = Shared<BoxFuture<'static, Result<T>>>;

/// Goes with a value without being part of it: it is not compared, hashed or shown.
#[derive(Clone, Default)]
pub struct Aside<T>(pub T);

/// The flag of the run that is waiting. The default is never raised.
pub type Interrupt = Aside<Arc<AtomicBool>>;

pub fn handle() -> Result<&'static Handle> {
    static RUNTIME: LazyLock<Result<Runtime>> = LazyLock::new(|| {
        // Encryption and checksums take a fraction of the time that parsing does.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads((cores / 4).max(2)).thread_name("pigbook-remote").enable_all();
        // The HDFS client's writer is large, and an unoptimised build copies it many times.
        builder.thread_stack_size(16 << 20);
        builder.build().map_err(|error| Error::new(format!("cannot start a thread: {error}")))
    });
    RUNTIME.as_ref().map(Runtime::handle).map_err(Error::clone)
}

/// Starts a call, which is given up when the last clone of the result is dropped.
pub fn start<T: Clone + Send + Sync + 'static>(
    call: impl Future<Output = Result<T>> + Send + 'static,
) -> Pending<T> {
    let (task, answer) = contained(call).remote_handle();
    match handle() {
        Ok(handle) => drop(handle.spawn(task)),
        Err(error) => return ready(Err(error)).boxed().shared(),
    }
    answer.boxed().shared()
}

/// Starts a call that runs to its end.
pub fn detach(call: impl Future<Output = Result<()>> + Send + 'static) -> Pending<()> {
    let pending = start(call);
    drop(handle().map(|handle| handle.spawn(pending.clone())));
    pending
}

/// Gives up on a server that takes a call and says nothing.
pub async fn within<T>(patience: Duration, call: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(patience, call).await.unwrap_or_else(|_| {
        Err(Error::new(format!("the server gave no answer in {} seconds", patience.as_secs()))
            .hint("check its address and port, and that it can be reached from here"))
    })
}

/// Makes a call up to three times, for the failures that the clients do not retry themselves.
pub async fn persist<T, E, F: Future<Output = Result<T, E>>>(
    call: impl Fn() -> F,
    is_passing: impl Fn(&E) -> bool,
) -> Result<T, E> {
    for pause in [200, 1000] {
        match call().await {
            Err(error) if is_passing(&error) => {}
            answer => return answer,
        }
        tokio::time::sleep(Duration::from_millis(pause)).await;
    }
    call().await
}

/// Reads part of a local file without holding up other calls.
pub async fn read_local(file: Arc<File>, range: Range<u64>) -> Result<Bytes> {
    let read = move || {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        file.read_exact_at(&mut bytes, range.start).map(|()| bytes.into())
    };
    let bytes = tokio::task::spawn_blocking(read).await.map_err(Error::bug)?;
    bytes.map_err(|error| Error::new(format!("cannot read a local file: {error}")))
}

/// The clients panic on some replies that they do not expect.
async fn contained<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    let answer = AssertUnwindSafe(call).catch_unwind().await;
    answer.unwrap_or_else(|_| Err(Error::new("a remote store's answer could not be understood")))
}

impl Interrupt {
    pub fn of(env: &Env) -> Self {
        Self(env.interrupted.clone())
    }

    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::new("interrupted")) } else { Ok(()) }
    }

    /// Runs a call and blocks until it ends. An interrupt gives it up.
    pub fn wait<T: Send + 'static>(
        &self,
        call: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        const GLANCE: Duration = Duration::from_millis(20);
        self.check()?;
        let (sender, receiver) = mpsc::channel();
        let task = handle()?.spawn(async move { drop(sender.send(contained(call).await)) });
        loop {
            match receiver.recv_timeout(GLANCE) {
                Ok(answer) => return answer,
                Err(RecvTimeoutError::Timeout) => self.check().inspect_err(|_| task.abort())?,
                Err(lost) => return Err(Error::bug(lost)),
            }
        }
    }
}

impl<T> PartialEq for Aside<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Aside<T> {}

impl<T> Hash for Aside<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl<T> fmt::Debug for Aside<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
