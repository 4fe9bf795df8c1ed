//! Keeps a fault in Pigbook from taking the session down with it.

use pigbook_data::Error;

use crate::Result;
use crate::message::diagnostic;

/// Trees and plans are walked by recursion. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 256 << 20;

/// Does `work` on a thread with a large stack, and turns a panic into an error.
pub(crate) fn guarded<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let builder =
            std::thread::Builder::new().name("pigbook-session".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, work);
        let thread = thread
            .map_err(|error| diagnostic(Error::new(format!("cannot start a thread: {error}"))))?;
        thread.join().unwrap_or_else(|panic| {
            let cause = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref().copied());
            Err(diagnostic(Error::bug(cause.unwrap_or("a panic"))))
        })
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_an_error_that_calls_itself_a_bug() {
        let error = super::guarded::<()>(|| panic!("index {} is out of range", 7)).unwrap_err();
        assert_eq!(error.message, "internal error: index 7 is out of range");
        assert!(error.hint.unwrap().contains("bug in Pigbook"));
    }
}
