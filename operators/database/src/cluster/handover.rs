//! What a deposed primary leaves to its successor, as far as its disk can still be read.
//!
//! A client that cancels a commit while it waits for a standby is told of success, and no setting changes that. Such
//! a commit is in the old primary's log, so the successor gets the end of that log before it is promoted.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::Cluster;
use crate::error::Result;
use crate::host::files;
use crate::record::Id;
use crate::wal::{self, Lsn, SEGMENT_BYTES, Segment};

/// Where the header of a page of the log has that page's position.
const PAGE_ADDRESS_OFFSET: u64 = 8;

impl Cluster<'_> {
    /// Appends to the log of `heir`, which ends at `end`, and returns the files that were written.
    ///
    /// Nothing that `heir` has is overwritten, and it checks each record, so a damaged disk can do it no harm.
    pub(super) async fn pass_on_log(&self, heir: Id, end: Lsn) -> Result<Vec<PathBuf>> {
        let mut written = Vec::new();
        for (segment, source) in log_from(&self.primary().data.join("pg_wal"), end / SEGMENT_BYTES)? {
            let target = self.instance(heir).data.join("pg_wal").join(files::name(&source));
            let offset = end.saturating_sub(segment * SEGMENT_BYTES);
            let mut copy = self.host.tool("dd");
            copy.args([format!("if={}", source.display()), format!("of={}", target.display())]);
            copy.args([format!("skip={offset}"), format!("seek={offset}")]);
            self.workspace
                .run(copy.args(["bs=1M", "iflag=skip_bytes", "oflag=seek_bytes", "conv=notrunc,fsync"]))
                .await?;
            written.push(target);
        }
        Ok(written)
    }

    /// By itself, a standby archives only the files that it has received.
    pub(super) async fn have_archived(&self, log: &[PathBuf]) -> Result<()> {
        for file in log {
            let mark = file.with_file_name("archive_status").join(files::name(file)).with_extension("ready");
            self.workspace.run(self.host.tool("touch").arg(mark)).await?;
        }
        Ok(())
    }

    /// What a superuser set with `ALTER SYSTEM` is not in the log.
    pub(super) async fn pass_on_settings(&self) -> Result<()> {
        let source = self.primary().data.join("postgresql.auto.conf");
        for id in self.record.voters().filter(|_| source.exists()) {
            self.workspace.run(self.host.tool("cp").arg(&source).arg(self.instance(id).data)).await?;
            self.instance(id).configure().await?;
        }
        Ok(())
    }
}

/// The files of the latest timeline from `first` on, without the old ones that wait under new names to be reused.
fn log_from(folder: &Path, first: Segment) -> Result<Vec<(Segment, PathBuf)>> {
    let parse = |path: PathBuf| Some((wal::parse_file_name(files::name(&path))?, path));
    let all: Vec<_> = files::list(folder)?.into_iter().filter_map(parse).collect();
    let latest = all.last().map(|((timeline, _), _)| *timeline);
    let is_written = |segment: Segment, path: &Path| {
        let mut address = [0; 8];
        File::open(path).and_then(|file| file.read_exact_at(&mut address, PAGE_ADDRESS_OFFSET)).is_ok()
            && Lsn::from_ne_bytes(address) == segment * SEGMENT_BYTES
    };
    let later = all.into_iter().filter(|((timeline, segment), _)| Some(*timeline) == latest && *segment >= first);
    let unbroken = (first..).zip(later).take_while(|(expected, (_, path))| is_written(*expected, path));
    Ok(unbroken.map(|(segment, (_, path))| (segment, path)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_written_end_of_the_latest_timeline_is_passed_on() {
        let folder = tempfile::tempdir().unwrap();
        for (timeline, segment, holds) in [(1, 3, 3), (2, 2, 2), (2, 3, 3), (2, 4, 4), (2, 5, 1)] {
            let header = [0, holds * SEGMENT_BYTES].map(u64::to_ne_bytes).concat();
            std::fs::write(folder.path().join(format!("{timeline:08X}{segment:016X}")), header).unwrap();
        }
        let log = log_from(folder.path(), 3).unwrap();
        let names: Vec<_> = log.iter().map(|(_, path)| files::name(path)).collect();
        assert_eq!(names, ["000000020000000000000003", "000000020000000000000004"]);
        assert_eq!(log_from(folder.path(), 1).unwrap(), []);
    }
}
