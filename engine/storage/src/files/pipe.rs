//! Opens a local file. A pipe or a terminal may never answer, so a wait for one can be interrupted.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use parking_lot::Mutex;
use pigbook_data::{Error, Result};

use super::{Source, disk};
use crate::remote::Interrupt;

const GLANCE_MILLISECONDS: u8 = 20;

pub fn open_at(path: &Path, offset: u64, interrupt: &Interrupt) -> Result<Box<dyn Source>> {
    let file = disk::open_at(path, offset)?;
    if file.metadata().map_err(disk::failure("read", path))?.is_file() {
        return Ok(Box::new(file));
    }
    Ok(Box::new(Pipe { file, interrupt: interrupt.clone() }))
}

/// A pipe gives each byte once, so a LOAD that opened it again would lose rows unseen. `run` is
/// when the reading run started, and is absent for a look at the file's start.
pub fn claim(path: &Path, run: Option<i64>) -> Result<()> {
    /// The last run to read each pipe, by device and inode.
    static READ: Mutex<BTreeMap<(u64, u64), i64>> = Mutex::new(BTreeMap::new());
    let Some(pipe) = path.metadata().ok().filter(|it| it.file_type().is_fifo()) else {
        return Ok(());
    };
    // One with a name of its own can get a new writer for each run.
    let is_named = path.canonicalize().is_ok_and(|real| real.exists());
    let is_fresh = run.is_some_and(|run| {
        let last = READ.lock().insert((pipe.dev(), pipe.ino()), run);
        last.is_none_or(|last| is_named && last != run)
    });
    let refusal = format!("cannot read '{}' twice, since it is a pipe", path.display());
    let hint = "this script or its loader needs to; `cp` it to a file, and load that";
    if is_fresh { Ok(()) } else { Err(Error::new(refusal).hint(hint)) }
}

struct Pipe {
    file: File,
    interrupt: Interrupt,
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            self.interrupt.check().map_err(io::Error::other)?;
            // A read would take a pipe that has had no writer yet for an empty one.
            let mut wanted = [PollFd::new(self.file.as_fd(), PollFlags::POLLIN)];
            if let Ok(0) | Err(Errno::EINTR) = poll(&mut wanted, GLANCE_MILLISECONDS) {
                continue;
            }
            match self.file.read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
        }
    }
}

impl Seek for Pipe {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.file.seek(place)
    }
}
