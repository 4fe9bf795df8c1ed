//! Opens a local file. A pipe or a terminal may never answer, so a wait for one can be interrupted.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::path::Path;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use pigbook_data::Result;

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
