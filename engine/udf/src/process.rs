//! A child process that can neither block us nor outlive us.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use pigbook_data::{Env, Error, Result};

const TICK_MILLISECONDS: u8 = 20;
/// The most that is read from a pipe in one turn, so that an endless writer cannot hold us.
const MOST_READ: u64 = 1 << 20;
/// How much of the end of standard error an error quotes.
const LAST_WORDS: usize = 2000;

/// Dropping it kills the process and all that it has started.
pub(crate) struct Process {
    child: Child,
    /// A shell that leads the process group, and kills it when its input ends, as it does if we die.
    guard: Child,
    /// What has come from standard output and standard error, for the owner to take.
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
    last_words: Vec<u8>,
}

impl Process {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", "read _; kill -s KILL 0"]).process_group(0).stdin(Stdio::piped());
        let mut guard = guard.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // What users' code prints ends up in notebooks.
        command.env_remove("PIGBOOK_CLUSTER_TOKEN");
        let spawned = command.process_group(guard.id().cast_signed()).spawn();
        // Waiting for the guard closes its input, which ends it.
        let child = spawned.inspect_err(|_| drop(guard.wait()))?;
        let (output, errors, last_words) = Default::default();
        let process = Self { child, guard, output, errors, last_words };
        for pipe in process.pipes(true) {
            fcntl(pipe.as_fd(), FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        }
        Ok(process)
    }

    /// Waits up to a tick, and moves whatever can move: from the start of `input`, and into
    /// `output` and `errors`. Input that the process no longer takes is thrown away.
    pub fn turn(&mut self, input: &mut &[u8], env: &Env) -> Result<()> {
        env.check_interrupt()?;
        if env.feedback.is_closed() {
            return Err(Error::new("the run is over"));
        }
        let mut pipes = self.pipes(!input.is_empty());
        // With no pipe left, only the exit is awaited. A signal just ends the wait early.
        let patience = if pipes.is_empty() { 1 } else { TICK_MILLISECONDS };
        let _ = poll(&mut pipes, patience);
        if !input.is_empty() {
            match self.child.stdin.as_mut().map(|pipe| pipe.write(input)) {
                Some(Ok(count)) => *input = &input[count..],
                Some(Err(error)) if is_passing(&error) => {}
                _ => (self.child.stdin, *input) = (None, &[]),
            }
        }
        // Output first: all that was printed before it is then in the other pipe.
        drain(&mut self.child.stdout, &mut self.output);
        let known = self.errors.len();
        drain(&mut self.child.stderr, &mut self.errors);
        self.last_words.extend_from_slice(&self.errors[known..]);
        self.last_words.drain(..self.last_words.len().saturating_sub(LAST_WORDS));
        Ok(())
    }

    pub fn close_input(&mut self) {
        self.child.stdin = None;
    }

    /// Present once it has ended. What it wrote last may need further turns.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Such as "ended with exit status: 1", and the end of its standard error.
    pub fn obituary(&self, status: ExitStatus) -> String {
        match String::from_utf8_lossy(&self.last_words).trim() {
            "" => format!("ended with {status}"),
            words => format!("ended with {status}; the end of its standard error was\n{words}"),
        }
    }

    fn pipes(&self, with_input: bool) -> Vec<PollFd<'_>> {
        let Child { stdin, stdout, stderr, .. } = &self.child;
        let input = stdin.as_ref().filter(|_| with_input);
        let input = input.map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLOUT));
        let outputs = [stdout.as_ref().map(AsFd::as_fd), stderr.as_ref().map(AsFd::as_fd)];
        let outputs = outputs.into_iter().flatten().map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        outputs.chain(input).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Each fails only if its process has gone already.
        let _ = killpg(Pid::from_raw(self.guard.id().cast_signed()), Signal::SIGKILL);
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = self.guard.wait();
    }
}

/// Reads what is there, and closes a pipe that has ended.
fn drain(pipe: &mut Option<impl Read>, into: &mut Vec<u8>) {
    match pipe.as_mut().map(|open| open.take(MOST_READ).read_to_end(into)) {
        Some(Ok(count)) if count as u64 == MOST_READ => {}
        Some(Err(error)) if is_passing(&error) => {}
        _ => *pipe = None,
    }
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
