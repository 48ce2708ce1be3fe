//! The sizes past which input is refused. Each is set above what users bring.

pub const MAX_RECORD_BYTES: usize = 64 << 20;
pub const MAX_NESTING: usize = 128;
/// In a record that is built in full, where a value of two bytes takes a hundred.
pub const MAX_VALUES_IN_RECORD: usize = 4_000_000;
pub const MAX_ROLLOUTS: usize = 5_000_000;
/// The components and metrics of all rollouts.
pub const MAX_NUMBERS: usize = 100_000_000;
/// What stays in memory beside rollouts and their numbers. A browser gives the whole engine 4 GiB.
pub const MAX_HELD_BYTES: usize = 1 << 30;
pub const MAX_SKIPPED_IN_FILE: usize = 5_000_000;
pub const MAX_COLUMNS: usize = 20_000;
pub const MAX_FILES: usize = 100_000;
/// Separate runs, once each has been given the files that are plainly its own. Each is compared with every other.
pub const MAX_BUNDLES: usize = 5000;
pub const MAX_UNPACKED_BYTES: u64 = 16 << 30;
pub const MAX_NAMES: usize = 10_000;
pub const MAX_RUNS_IN_FILE: usize = 1000;
pub const MAX_CONTAINER_DEPTH: usize = 4;
pub const MAX_DATABASE_BYTES: usize = 1 << 30;

/// The limit that was passed, in words that follow "Cannot open FILE: ".
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("one record is larger than the limit of 64 MiB")]
    RecordSize,
    #[error("it holds more than the limit of 5 million rollouts")]
    Rollouts,
    #[error("its rollouts have more than the limit of 100 million components and metrics in all")]
    Numbers,
    #[error("its prompts, tags, curves, logs and details need more than the limit of 1 GiB of memory")]
    Memory,
    #[error("more than the limit of 5 million of its records cannot be read")]
    Skipped,
    #[error("it has more than the limit of 20,000 columns")]
    Columns,
    #[error("there are more than the limit of 100,000 files")]
    Files,
    #[error("it is among more than the limit of 5,000 separate runs")]
    Bundles,
    #[error("it unpacks to more than the limit of 16 GiB")]
    UnpackedSize,
    #[error("it has more than the limit of 10,000 distinct component, metric or scalar names")]
    Names,
    #[error("it holds more than the limit of 1,000 runs or baselines in one file")]
    Runs,
    #[error("it is packed more than the limit of 4 levels deep")]
    ContainerDepth,
    #[error("it is larger than the limit of 1 GiB for one SQLite database")]
    DatabaseSize,
}
