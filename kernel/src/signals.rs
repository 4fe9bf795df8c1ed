//! What the operating system asks of the kernel.

use std::io;
use std::os::unix::process::parent_id;
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{Interval, MissedTickBehavior, interval};

const LOOK_FOR_PARENT_EVERY: Duration = Duration::from_millis(500);
const INIT: u32 = 1;

pub enum Order {
    Interrupt,
    Exit,
}

pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
    /// The process to end with. A kernel that was started by hand has none.
    parent: Option<u32>,
    clock: Interval,
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        let named = std::env::var("JPY_PARENT_PID").ok().and_then(|id| id.parse().ok());
        // A launcher may stand between Jupyter and us, and Jupyter may be gone already.
        let parent = named.map(|named| if parent_id() == INIT { named } else { parent_id() });
        let mut clock = interval(LOOK_FOR_PARENT_EVERY);
        clock.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (interrupt, terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        Ok(Self { interrupt, terminate, parent, clock })
    }

    pub async fn next(&mut self) -> Order {
        loop {
            tokio::select! {
                _ = self.interrupt.recv() => return Order::Interrupt,
                _ = self.terminate.recv() => return Order::Exit,
                _ = self.clock.tick(), if self.parent.is_some() => {
                    if self.parent != Some(parent_id()) {
                        return Order::Exit;
                    }
                }
            }
        }
    }
}
