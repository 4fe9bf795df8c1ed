//! Runs the command of an `sh` statement or of a parameter in backticks.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use pigbook_data::{Error, Result, RunContext};

/// The reason why a command does not run in a session that lacks the permission.
pub(crate) const NOT_ALLOWED: &str = "shell commands run only with `--allow-shell`";

const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StdStream {
    Stdout,
    Stderr,
}

/// Runs a command and streams its output to `printed`. An interrupt, or an error from `printed`,
/// kills the command's whole process group.
pub(crate) fn run(
    shell: &str,
    line: &str,
    folder: &Path,
    env: &RunContext,
    printed: &mut dyn FnMut(StdStream, Vec<u8>) -> Result<()>,
) -> Result<ExitStatus> {
    let mut command = Command::new(shell);
    command.args(["-c", line]).current_dir(folder).process_group(0);
    let spawned =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child =
        spawned.map_err(|error| Error::new(format!("cannot start {shell}: {error}")))?;
    forward_output(&mut child, env, printed).inspect_err(|_| {
        // These calls fail only if the command has already exited.
        let _ = killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL);
        let _ = child.wait();
    })
}

fn forward_output(
    child: &mut Child,
    env: &RunContext,
    printed: &mut dyn FnMut(StdStream, Vec<u8>) -> Result<()>,
) -> Result<ExitStatus> {
    let broken = |error| Error::new(format!("cannot follow the command: {error}"));
    let (sender, pieces) = mpsc::sync_channel(4);
    relay(child.stdout.take(), StdStream::Stdout, sender.clone()).map_err(broken)?;
    relay(child.stderr.take(), StdStream::Stderr, sender).map_err(broken)?;
    loop {
        env.check_interrupt()?;
        match pieces.recv_timeout(POLL_INTERVAL) {
            Ok((channel, bytes)) => printed(channel, bytes)?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => match child.try_wait().map_err(broken)? {
                Some(status) => return Ok(status),
                None => thread::sleep(POLL_INTERVAL / 20),
            },
        }
    }
}

fn relay(
    pipe: Option<impl Read + Send + 'static>,
    channel: StdStream,
    sender: SyncSender<(StdStream, Vec<u8>)>,
) -> std::io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let copy = move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(count @ 1..) = pipe.read(&mut buffer)
            && sender.send((channel, buffer[..count].to_vec())).is_ok()
        {}
    };
    thread::Builder::new().spawn(copy).map(drop)
}
