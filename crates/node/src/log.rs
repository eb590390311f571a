//! What one run of a container has written.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use crdplane_controllers::LogLine;
use crdplane_object::time::Timestamp;
use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::watch;

const KEPT_BYTES: usize = 4 * 1024 * 1024;
/// A longer line is kept in pieces.
const LINE_BYTES: u64 = 64 * 1024;

#[derive(Default)]
struct Lines {
    kept: VecDeque<LogLine>,
    bytes: usize,
    /// How many were dropped from the front.
    dropped: usize,
}

#[derive(Clone)]
pub struct Log(watch::Receiver<Lines>);

impl Log {
    /// The log, and the work that fills it until `output` ends. That also shows each line in `file`, or on standard error.
    pub fn record(
        output: impl AsyncRead + Unpin,
        prefix: String,
        file: Option<Arc<File>>,
    ) -> (Self, impl Future<Output = ()>) {
        let (sender, receiver) = watch::channel(Lines::default());
        let work = async move {
            let (mut output, mut text, mut terminal) = (BufReader::new(output), Vec::new(), tokio::io::stderr());
            while let Ok(1..) = (&mut output).take(LINE_BYTES).read_until(b'\n', &mut text).await {
                let line = LogLine { time: Timestamp::now(), text: Arc::from(&*text) };
                sender.send_modify(|lines| lines.push(line));
                let shown = [prefix.as_bytes(), text.strip_suffix(b"\n").unwrap_or(&text), b"\n"].concat();
                let _ = match file.as_deref() {
                    Some(mut file) => file.write_all(&shown),
                    None => terminal.write_all(&shown).await,
                };
                text.clear();
            }
            let _ = terminal.flush().await;
        };
        (Self(receiver), work)
    }

    /// The lines so far, and those to come.
    pub fn read(&self) -> (Vec<LogLine>, BoxStream<'static, LogLine>) {
        let lines = self.0.borrow();
        let later =
            stream::unfold((self.0.clone(), lines.dropped + lines.kept.len()), |(mut receiver, next)| async move {
                let (line, at) = {
                    let lines = receiver.wait_for(|lines| lines.dropped + lines.kept.len() > next).await.ok()?;
                    let at = next.max(lines.dropped);
                    (lines.kept.get(at - lines.dropped)?.clone(), at)
                };
                Some((line, (receiver, at + 1)))
            });
        (lines.kept.iter().cloned().collect(), later.boxed())
    }
}

impl Lines {
    fn push(&mut self, line: LogLine) {
        let size = |line: &LogLine| line.text.len() + size_of::<LogLine>();
        self.bytes += size(&line);
        self.kept.push_back(line);
        while self.bytes > KEPT_BYTES
            && let Some(oldest) = self.kept.pop_front()
        {
            self.bytes -= size(&oldest);
            self.dropped += 1;
        }
    }
}
